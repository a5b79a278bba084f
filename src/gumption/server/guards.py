"""Who may talk to a server: the token, and the headers that keep web pages out."""

from __future__ import annotations

import hmac
import ipaddress
import re
from collections.abc import Iterable

from gumption.core.errors import GumptionError

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[\w.:\[\]-]*", re.ASCII)


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


class Guards:
    """`name` is the host as the user gave it, and `address` is what that resolves to."""

    def __init__(
        self,
        name: str = "localhost",
        address: str = "127.0.0.1",
        token: str | None = None,
        origins: Iterable[str] = (),
    ) -> None:
        self._name, self._local = name.lower(), is_loopback(address)
        self._token = _bytes(token) if token else None
        self._origins = set(map(_canonical, origins))
        if not self._local and not token:
            raise GumptionError(
                f'other machines can reach "{name}", so a token is needed: give --token or set GUMPTION_TOKEN'
            )
        for origin in self._origins:
            # A browser always sends a scheme or "null", so a bare host admits only native clients.
            if not (_ORIGIN.fullmatch(origin) or _HOST.fullmatch(origin) or is_loopback(origin)):
                raise GumptionError(f'"{origin}" is not an origin, such as http://localhost:8000')

    @property
    def needs_token(self) -> bool:
        return self._token is not None

    def accepts_token(self, token: object) -> bool:
        if self._token is None:
            return True
        return isinstance(token, str) and hmac.compare_digest(_bytes(token), self._token)

    def accepts_bearer(self, authorization: str) -> bool:
        scheme, _, token = authorization.partition(" ")
        return self.accepts_token(token.strip() if scheme.lower() == "bearer" else None)

    def accepts_host(self, host: str | None) -> bool:
        """A page can point its own name at 127.0.0.1, but its requests still carry that name."""
        if host is None:  # HTTP/1.0, which no browser sends.
            return True
        if not (match := _HOST.fullmatch(host.lower())):
            return False
        name = match[1] or match[2]
        # Off loopback the server cannot know all of its names, and there the token keeps pages out.
        return not self._local or is_loopback(name) or name == self._name

    def accepts_origin(self, origin: str | None, host: str | None) -> bool:
        if origin is None or _canonical(origin) in self._origins:
            return True
        return host is not None and origin.lower() == f"http://{host.lower()}"


def _canonical(origin: str) -> str:
    return origin.lower() if origin.endswith("://") else origin.lower().removesuffix("/")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
