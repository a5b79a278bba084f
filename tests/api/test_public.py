import inspect
import re
import sys

from api.public_api import PINNED, exported, lines, members, own_bases

import gumption as gp


def test_public_names_and_signatures_are_as_pinned():
    assert list(lines()) == PINNED.read_text("utf-8").splitlines(), "See tests/api/public_api.py"


def results():
    """The annotation of all that a public call or attribute gives, with the module in which it is written."""
    for name, thing in exported():
        functions = [(name, thing)]
        if inspect.isclass(thing):
            functions = [(f"{name}.{member}", function) for member, function, _ in members(thing)]
            for base in own_bases(thing):
                for field, written in inspect.get_annotations(base).items():
                    if field[0] != "_":
                        yield f"{name}.{field}", str(written), base.__module__
        for where, function in functions:
            if inspect.isfunction(function):
                yield where, str(function.__annotations__.get("return")), function.__module__


def test_every_type_that_a_public_call_gives_has_a_public_name():
    named = [thing for _, thing in exported()] + list(vars(gp.build.types).values())
    nameless = [
        f"{where} gives {word}"
        for where, written, module in results()
        for word in re.findall(r"\w+", written)
        if inspect.isclass(cls := getattr(sys.modules[module], word, None))
        and own_bases(cls)
        and not any(cls is one for one in named)
    ]
    assert nameless == []
