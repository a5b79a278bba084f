"""From a parameter's name to the value in a definition that it stands for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gumption.core.errors import UsageError, log, suggest
from gumption.documents.doc import Doc, wrap
from gumption.engine.definitions.reading import new_reading

Keys = tuple[str | int, ...]
IN_MEMORY = ""  # The file of a scenario that was given as a structure.
_NAMING_KEYS = ("name", "kind", "action_set")


class ParameterPath(NamedTuple):
    """With `file` None, the parameter is the count of the kind `keys[0]`."""

    file: str | None
    keys: Keys


def edited(doc: Doc, keys: Sequence[str | int], value: Any) -> Doc:
    """A copy, since a YAML anchor may share the original with other places."""
    if not keys:
        return replace(wrap(value, doc.at), key_at=doc.key_at)
    items, key = doc.value.copy(), keys[0]
    inner = items.get(key, doc) if isinstance(items, dict) else items[key]
    items[key] = edited(inner, keys[1:], value)
    return replace(doc, value=items)


@dataclass(frozen=True)
class _DocNode:
    docs: Mapping[str, Doc]
    doc: Doc
    file: str
    keys: Keys = ()

    def opened(self) -> _DocNode:
        """The top of the file that this value names, if it names one."""
        if isinstance(self.doc.value, str):
            file = new_reading().path_of(self.doc).as_posix()
            if file in self.docs:
                return _DocNode(self.docs, self.docs[file], file)
        return self

    def name(self) -> str | None:
        top = self.opened()
        if not isinstance(top.doc.value, dict):
            return None
        names = (top.doc.value[key].value for key in _NAMING_KEYS if key in top.doc.value)
        stem = None if top.keys else top.file.rpartition("/")[2].split(".")[0]
        return next((name for name in names if isinstance(name, str)), stem)

    def children(self) -> dict[str, _DocNode]:
        """An item of a list goes by its index, and by its name if no other has it."""
        top = self.opened()
        value = top.doc.value
        items = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        )
        found = {str(key): _DocNode(self.docs, doc, top.file, (*top.keys, key)) for key, doc in items}
        if isinstance(value, list):
            names = [place.name() for place in found.values()]
            pairs = list(zip(names, found.values(), strict=True))
            found |= {name: place for name, place in pairs if name and names.count(name) == 1}
        return found

    def under(self, key: str) -> dict[str, _DocNode]:
        return found.children() if (found := self.children().get(key)) else {}


class ParameterPaths:
    """`docs` has every file that the scenario read, and `root` is the scenario's own."""

    def __init__(self, docs: Mapping[str, Doc], root: str) -> None:
        self._root = _DocNode(docs, docs[root], root)
        kinds = self._root.under("kinds").values()
        self._kinds = {name: place for place in kinds if (name := place.name())}

    def of(self, name: str) -> ParameterPath:
        head, _, rest = name.partition(".")
        if head == "counts" and head not in self._kinds:
            if rest not in self._kinds:
                raise UsageError(
                    f'cannot vary {name}: there is no kind "{rest}". {suggest(rest, self._kinds)}'
                )
            return ParameterPath(None, (rest,))
        if name == "seed":
            raise UsageError("cannot vary seed: give the sweep its seeds instead")
        starts: dict[str, _DocNode] = self._root.children() | self._kinds
        if head == "globals":
            owners = self._root, *self._kinds.values()
            declared = {key: place for owner in owners for key, place in owner.under("globals").items()}
            place = _follow(name, declared, rest)
        elif head in self._kinds and rest:
            kind = self._kinds[head]
            place = _follow(name, kind.children() | kind.under("fields"), rest)
            if rest in kind.under("fields") and any(rest in one for one in self._spawned_fields(head)):
                log.warning("A spawn writes %s, so its default may make no difference.", name)
        else:
            place = _follow(name, starts, name, also=("counts", "globals"))
        is_field = place.keys[-2:-1] in (("fields",), ("globals",)) and place.keys[0] != "spawn"
        long_form = is_field and isinstance(place.doc.value, dict)
        return ParameterPath(place.file, (*place.keys, "default") if long_form else place.keys)

    def _spawned_fields(self, kind: str) -> Iterator[Mapping[str, _DocNode]]:
        return (spawn.under("fields") for spawn in self._root.under("spawn").values() if spawn.name() == kind)


def _follow(name: str, choices: Mapping[str, _DocNode], path: str, also: Sequence[str] = ()) -> _DocNode:
    # The longest key wins, since a key such as `target.hp` has dots of its own.
    fitting = [key for key in choices if path == key or path.startswith(f"{key}.")]
    if not fitting:
        step, before = path.split(".")[0], name.removesuffix(path).rstrip(".") or "the scenario"
        hint = suggest(step, [*choices, *also], "It has")
        raise UsageError(f'cannot vary {name}: no "{step}" is written in {before}. {hint}'.rstrip())
    key = max(fitting, key=len)
    return choices[key] if key == path else _follow(name, choices[key].children(), path[len(key) + 1 :])
