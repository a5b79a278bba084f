"""Edits made in a document's text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gumption.core.errors import Source, UsageError
from gumption.documents.edits import Edit, edited, value_at
from gumption.documents.merging import encoded_like, merged, text_of
from gumption.documents.read import parse_document
from gumption.documents.splicing import spliced

YAML = """\
# The heading.
kind:   cat   # spaced
fields: {hp: 0x10, pos: [1,2], name: 'Tom'}
body:
about: |
  Two
  lines.

brain:
  select:
  # Flee first.
  - when: hp < 5  # hurt
    do: flee
  - - wait: 400ms
    - {do: "sit"}
  - utility:
      actions: [
        {name: eat},  # food
        {name: nap}
      ]
tags: []
# The end.
"""
TOML = """\
# The heading.
kind = "cat"   # spaced
fields = {hp = 0x10, pos = [1,2]}

[body]
speed = 2  # slow
radius = 1

[[brain.select]]
wait = '400ms'
"""


def read(text, syntax):
    return parse_document(Source("text", text), syntax).plain()


TEXTS = {"yaml": YAML, "json": json.dumps(read(YAML, "yaml"), indent=3), "toml": TOML}
KEYS = st.sampled_from(["a", "b c", "1", "x: y", "é"])
VALUES = st.recursive(
    st.sampled_from([None, True, 3, 0.5, "", "a, b", "f(x, y) > 1", "true", "a # b", "x\ny", "it's"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


def paths(value, path=()):
    yield list(path)
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from paths(value[step], (*path, step))


@st.composite
def edits(draw, value):
    every = list(paths(value))
    holder = draw(st.sampled_from([one for one in every if isinstance(value_at(value, one), dict | list)]))
    items = value_at(value, holder)
    new = [*holder, draw(KEYS if isinstance(items, dict) else st.integers(0, len(items)))]
    path, index = draw(st.sampled_from(every[1:] or [["a"]])), draw(st.none() | st.integers(0, 2))
    choices = [
        Edit("set", path, draw(VALUES)),
        Edit("insert", new, draw(VALUES), index=index),
        Edit("remove", path),
        Edit("move", path, to=new, index=index),
        Edit("wrap", path, {"sequence": [{"wait": 1}]}, at=["sequence", 0]),
        Edit("wrap", path, {"invert": None}, at=["invert"]),
        Edit("rename", path, key=draw(KEYS)),
    ]
    return draw(st.sampled_from(choices))


@pytest.mark.parametrize("syntax", TEXTS)
@settings(max_examples=120, deadline=None)
@given(data=st.data())
def test_the_saved_bytes_read_back_as_the_edited_document(syntax, data):
    text = TEXTS[syntax]
    original = ("\ufeff" + text.replace("\n", "\r\n")).encode(
        data.draw(st.sampled_from(["utf-8", "utf-16-be"]))
    )
    value = read(text, syntax)
    for _ in range(3):
        edit = data.draw(edits(value))
        try:
            wanted = edited(value, edit)
        except UsageError:
            continue
        if (after := spliced(text, syntax, edit)) is None and syntax == "toml":
            continue
        text, value = after, wanted
        saved = text_of(encoded_like(original, text))
        assert json.dumps(read(saved, syntax)) == json.dumps(value)
        assert syntax == "json" or saved.startswith("# The heading.\n")


SELECT = ["brain", "select"]
FLEE = "  # Flee first.\n  - when: hp < 5  # hurt\n    do: flee\n"
SIT = '  - - wait: 400ms\n    - {do: "sit"}\n'


@pytest.mark.parametrize(
    ("syntax", "edit", "old", "new"),
    [
        ("yaml", Edit("set", ["kind"], "dog"), "cat   #", "dog   #"),
        ("yaml", Edit("set", ["fields", "name"], "Bo"), "'Tom'", "'Bo'"),
        ("yaml", Edit("set", ["body", "speed"], 2), "body:\n", "body: {speed: 2}\n"),
        ("yaml", Edit("remove", ["fields", "pos"]), "pos: [1,2], ", ""),
        ("yaml", Edit("remove", [*SELECT, 0]), FLEE, ""),
        ("yaml", Edit("rename", [*SELECT, 0, "do"], key="emit"), "do: flee", "emit: flee"),
        ("yaml", Edit("insert", [*SELECT, 0], {"wait": 1}), FLEE, "  - {wait: 1}\n" + FLEE),
        ("yaml", Edit("move", [*SELECT, 0], to=[*SELECT, 2]), FLEE + SIT, SIT + FLEE),
        (
            "yaml",
            Edit("wrap", [*SELECT, 0], {"invert": None}, at=["invert"]),
            "- when: hp < 5  # hurt\n    do: flee",
            "- invert:\n      when: hp < 5  # hurt\n      do: flee",
        ),
        ("json", Edit("insert", ["fields", "age"], 1), '"Tom"\n', '"Tom",\n      "age": 1\n'),
        ("json", Edit("remove", ["fields", "name"]), ',\n      "name": "Tom"', ""),
        ("toml", Edit("set", [*SELECT, 0, "wait"], "1s"), "'400ms'", "'1s'"),
        ("toml", Edit("set", ["body", "mass"], 3), "radius = 1\n", "radius = 1\nmass = 3\n"),
        ("toml", Edit("remove", ["body", "speed"]), "speed = 2  # slow\n", ""),
    ],
)
def test_nothing_but_the_edit_changes(syntax, edit, old, new):
    assert spliced(TEXTS[syntax], syntax, edit) == TEXTS[syntax].replace(old, new)


@pytest.mark.parametrize("syntax", TEXTS)
def test_any_value_can_take_the_place_of_one_that_holds_it(syntax):
    value = read(TEXTS[syntax], syntax)
    for path in paths(value):
        for depth in range(1, len(path)):
            edit = Edit("unwrap", path[:depth], at=path[depth:])
            after = spliced(TEXTS[syntax], syntax, edit)
            assert (after is None and syntax == "toml") or read(after, syntax) == edited(value, edit)


@pytest.mark.parametrize(
    ("before", "path", "at", "after"),
    [
        ("b:\n  run: {wait: 1}  # c\n  repeat: 3  # w\nz: 1\n", ["b"], ["run"], "b: {wait: 1}  # c\nz: 1\n"),
        ("b:  # b\n  invert:  # c\n    wait: 1  # d\n", ["b"], ["invert"], "# b\n# c\nb:\n  wait: 1  # d\n"),
        ("- select:\n  # c\n  - wait: 1  # d\n", [0], ["select", 0], "# c\n- wait: 1  # d\n"),
        ("- [\n    {wait: 1},  # c\n  ]\n", [0], [0], "- {wait: 1}  # c\n"),
        ("- {invert: {do: 'a # b'}}  # c\n", [0], ["invert"], "- {do: 'a # b'}  # c\n"),
        ("# h\ninvert:\n  when: a  # c\n  wait: 1\n", [], ["invert"], "# h\nwhen: a  # c\nwait: 1\n"),
    ],
)
def test_unwrapping_keeps_the_childs_comments(before, path, at, after):
    assert spliced(before, "yaml", Edit("unwrap", path, at=at)) == after


def test_an_anchored_value_changes_wherever_it_is_used_and_cannot_be_removed():
    text = "a: &shared {x: 1}\nb: [*shared, 2]\n"
    assert spliced(text, "yaml", Edit("set", ["a", "x"], 5)) == text.replace("1", "5")
    assert spliced(text, "yaml", Edit("remove", ["b", 0])) == text.replace("*shared, ", "")
    assert spliced(text + "# Kept.\nc: 1", "yaml", Edit("remove", ["a"])) is None


def test_lines_that_were_not_edited_keep_their_bytes():
    original = "\ufeffa: 1\r\nb: e\u0301\nc: 3\r".encode()
    assert encoded_like(original, text_of(original).replace("1", "2")) == original.replace(b"1", b"2")


def test_changes_to_one_line_are_joined_unless_they_touch_the_same_word():
    assert merged("{a: 1, b: 2}\n", "{a: 5, b: 2}\n", "{a: 1, b: 7}\n") == ("{a: 5, b: 7}\n", [])
    assert merged("a: 1\n", "a: 5\n", "a: 7\n") == ("a: 7\n", ["a: 5"])


@settings(max_examples=200, deadline=None)
@given(edit=edits(read(YAML, "yaml")["brain"]))
def test_an_edit_keeps_the_text_round_it_and_every_comment_but_those_of_what_it_takes_out(edit):
    edit.path, edit.to = ["brain", *edit.path], edit.to and ["brain", *edit.to]
    try:
        after = spliced(YAML, "yaml", edit)
    except UsageError:
        return
    assert after.startswith(YAML[: YAML.index("brain:")])
    assert after.endswith("\ntags: []\n# The end.\n")
    owners = {
        "# hurt": [*SELECT, 0, "when"],
        "# Flee first.": [*SELECT, 0],
        "# food": [*SELECT, 2, "utility", "actions", 0],
    }
    for comment, owner in owners.items():
        is_inside = owner[: len(edit.path)] == edit.path
        assert comment in after or (is_inside and edit.op in ("set", "remove", "move"))
