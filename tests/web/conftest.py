"""The folder that `make web` writes, served on loopback and opened in Chromium."""

import browsing
import pytest
from support import ROOT, unavailable

FOLDER = ROOT / "build/web"


@pytest.fixture(scope="module")
def site():
    """From below the host's root, as most static hosts serve a project."""
    if not (FOLDER / "runtime/contents.mjs").exists():
        unavailable("`make web` has not been run")
    with browsing.site(FOLDER.parent) as origin:
        yield f"{origin}/{FOLDER.name}"


@pytest.fixture(scope="module")
def chromium():
    with browsing.browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def page(chromium, site):
    """A module's tests share it, since Python takes seconds to start. It may ask no other address for anything."""
    with chromium.new_context(viewport={"width": 1366, "height": 768}) as context:
        page, faults = context.new_page(), []
        allowed = (f"{site}/", "blob:", "data:")
        context.on("request", lambda request: request.url.startswith(allowed) or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.set_default_timeout(120_000)
        yield page
        assert not faults
