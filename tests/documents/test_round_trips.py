import json
import math
import os
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gumption.core.errors import DefinitionError, Source, UsageError
from gumption.documents.read import parse_document
from gumption.documents.write import dump

AWKWARD = [
    "true",
    "1e3",
    "",
    "~",
    "<<",
    "min(a, b) > 1",
    "r[i]",
    "a:",
    "a #b",
    "- a",
    "...",
    "---",
    "\x85",
    "a(",
]
texts = st.sampled_from(AWKWARD) | st.text("ab1.:,-#[]{}()'\"\\ \t\n?&*!", max_size=6) | st.text(max_size=6)
scalars = st.booleans() | st.integers() | st.floats() | texts


def nested(leaves):
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
        max_leaves=10,
    )


def read(text, syntax):
    return parse_document(Source("test", text), syntax).plain()


@pytest.mark.parametrize("syntax", ["yaml", "json"])
@given(value=nested(scalars | st.none()))
@example(value={text: [text, {text: text}, [text]] for text in AWKWARD})
@example(value=[{"k" * 2000: {"k" * 2000: [math.inf, -math.inf]}}])
def test_what_is_written_reads_back_identically(syntax, value):
    assert repr(read(dump(value, syntax), syntax)) == repr(value)


def spell(value, joiner, nan):
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(spell(k, joiner, nan) + joiner + spell(v, joiner, nan) for k, v in value.items())
            + "}"
        )
    if isinstance(value, list):
        return "[ " + ",\n".join(spell(item, joiner, nan) for item in value) + "]"
    if isinstance(value, float):
        return repr(value).replace("nan", nan)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


@settings(max_examples=60)
@given(value=nested(scalars))
def test_text_from_other_writers_reads_back_identically(value):
    assert repr(read(json.dumps(value, indent="\t"), "json")) == repr(value)
    assert repr(read(spell(value, ": ", "NaN"), "ron")) == repr(value)
    assert repr(read("a = " + spell(value, " = ", "nan"), "toml")["a"]) == repr(value)


def test_short_leaf_collections_stay_on_one_line():
    value = {"home": [0, 1.5], "brain": [{"check": "min(a, b) > 1"}, {"set": {"hp": math.inf}}]}
    assert (
        dump(value, "yaml") == 'home: [0, 1.5]\nbrain:\n  - {check: "min(a, b) > 1"}\n  - set: {hp: .inf}\n'
    )
    assert '\n  "home": [0, 1.5],\n' in dump(value, "json")
    assert json.loads(dump(value, "json"), parse_constant=pytest.fail) == value
    with pytest.raises(UsageError, match="toml"):
        dump(value, "toml")


SEEDS = {
    "yaml": "%YAML 1.2\n---\na: &x {b: [1, 0x2, 'c'], d: f(e)}\n"
    'g:\n- <<: *x\n  ? h\n  : |\n    i\n- !!str "\\u00e9"\n',
    "json": '{"a": [1, -2.5e3, true, null], "b": {"c": "d\\u00e9\\n"}}',
    "toml": "a = [1, {b.c = 'd'}]\n[e.f]\n\"g\" = 1979-05-27 07:32:00\n"
    '[[h]]\ni = """j""" # k\n[[h]]\n[h.l]\n[e]\n',
    "ron": '#![enable(a)]\nA(b: Some([0x1u8, 2.5e3]), /* c */ r#d: {\'e\': (r#"f"#, b"\\x41\\u{e9}")})',
}
PIECES = [
    *"[]{}()'\"\\#:,.=-_&*!?|>%\n\t 019abehrux\0\x85\u2028\ufeff\ud800é٣²",
    "[[",
    "]]",
    '"""',
    "<<",
    "---",
]


@pytest.mark.parametrize("syntax", SEEDS)
def test_damaged_text_parses_or_gives_a_definition_error(syntax):
    assert read(SEEDS[syntax], syntax)
    rng = random.Random(1)
    for _ in range(int(os.environ.get("GUMPTION_FUZZ_CASES", "400"))):
        text = SEEDS[syntax]
        for _ in range(rng.randint(1, 3)):
            start, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
            piece = rng.choice(["", rng.choice(PIECES), rng.choice(PIECES), text[other : other + 8]])
            text = text[:start] + piece + text[start + rng.choice([0, 0, 1, 3, 99]) :]
        try:
            read(text, syntax)
        except DefinitionError as error:
            assert all(p.message and p.hint and p.line <= text.count("\n") + 1 for p in error.problems), text
