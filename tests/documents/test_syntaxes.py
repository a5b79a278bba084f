import math

import pytest
from support import shared

from gumption.core.errors import Source
from gumption.documents.read import EXTENSIONS, parse_document, read_document


def parse(text, syntax):
    return parse_document(Source("test", text), syntax)


def spans(doc):
    """The text under every key and value, in order."""
    for at in filter(None, [doc.key_at, doc.at]):
        yield at.text[at.column - 1 : at.column - 1 + at.length]
    if isinstance(doc.value, dict | list):
        for item in doc.value.values() if isinstance(doc.value, dict) else doc.value:
            yield from spans(item)


VALUES = {
    "yaml": [
        (
            "[on, no, y, 2001-12-14, 1:30, 1_000, 0b1]",
            ["on", "no", "y", "2001-12-14", "1:30", "1_000", "0b1"],
        ),
        ("[1e3, .5, -.inf, 010, 0o10, 0xF, ~, TRUE]", [1000.0, 0.5, -math.inf, 10, 8, 15, None, True]),
        ("['1', !!str 2, !!float 3, !!int '4']", ["1", "2", 3.0, 4]),
        ("16: a\ntrue: b\n1.50: c\nnull:", {"16": "a", "true": "b", "1.50": "c", "null": None}),
        ("[it's, a :), rock 'n roll, 'b']", ["it's", "a :)", "rock 'n roll", "b"]),
        ("a: |\n  1\nb: >-\n  2", {"a": "1\n", "b": "2"}),
        ("a:\t1\t# why\n\t\nb: x\t\n", {"a": 1, "b": "x"}),
        ('"\\ud83d\\udc09"', "🐉"),
        ("%YAML 1.2\n---\na: min(b, c[0])\n...\n", {"a": "min(b, c[0])"}),
        ("{a: f(x), b: 'g(x, y)', c: say('(')}", {"a": "f(x)", "b": "g(x, y)", "c": "say('(')"}),
        (
            "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b], '<<': 4}",
            [{"x": 1, "y": 1}, {"y": 2, "z": 2}, {"x": 3, "y": 1, "z": 2, "<<": 4}],
        ),
        ("- &a {x: 1}\n- {<<: *a, x: 2}\n- *a", [{"x": 1}, {"x": 2}, {"x": 1}]),
    ],
    "json": [('[1, 1.0, 1e3, -Infinity, "\\ud83d\\udc09", {}]', [1, 1.0, 1000.0, -math.inf, "🐉", {}])],
    "toml": [
        ("a = 1979-05-27 07:32:00Z\nb = [07:32:00]", {"a": "1979-05-27 07:32:00Z", "b": ["07:32:00"]}),
        ("[a.b]\n[a]\nc = 1_0", {"a": {"b": {}, "c": 10}}),
        ("[[a]]\n[a.b]\n[[a]]\n[a.b]\n[[a.c]]", {"a": [{"b": {}}, {"b": {}, "c": [{}]}]}),
        ('a = """\n[x] "" # y""""\n"\\u0062" = \'\'\'z\'\'\'\'', {"a": '[x] "" # y"', "b": "z'"}),
    ],
    "ron": [
        ('#![enable(implicit_some, unwrap_newtypes,)]\n#![type = "A"] /* a /* b */ c */ 1 // d', 1),
        ("[1_000, -0xFF, 0o17, 0b11u8, 0x1f32, 007, +1]", [1000, -255, 15, 3, 0x1F32, 7, 1]),
        ("[1., .5, 1e3, 1_0.5f32, 2f64, -inf, info]", [1.0, 0.5, 1000.0, 10.5, 2.0, -math.inf, "info"]),
        (r"""['a', '\'', b'a', b"\xff", "\u{e9}\xc3\xa9\n"]""", ["a", "'", 97, "ÿ", "éé\n"]),
        (r"""[r"\n", r##"a"#b"##, br#"c"#]""", ["\\n", 'a"#b', "c"]),
        ("[(), (3), (1, 2,), Some(Some(4),), None, A()]", [[], [3], [1, 2], 4, None, []]),
        (
            '{16: a, true: b, "c": (r#d.e: 1), (1, 2): f}',
            {"16": "a", "true": "b", "c": {"d.e": 1}, "(1, 2)": "f"},
        ),
    ],
}


@pytest.mark.parametrize(("syntax", "text", "value"), [(s, *case) for s in VALUES for case in VALUES[s]])
def test_values_have_the_right_types_and_order(syntax, text, value):
    assert repr(parse(text, syntax).plain()) == repr(value)


def test_ron_names_become_tags():
    doc = parse("[A(a: 1), B (1), (1), C, r#None, None, Some(D), r#Some(1), r#true]", "ron")
    assert [item.tag for item in doc.value] == ["A", "B", None, "C", "None", None, "D", "Some", "true"]
    assert doc.plain() == [{"a": 1}, [1], [1], "C", "None", None, "D", [1], "true"]


@pytest.mark.parametrize(
    ("syntax", "text", "expected"),
    [
        ("yaml", "🐉: &x [1, 'b'] # c", ["🐉: &x [1, 'b']", "🐉", "[1, 'b']", "1", "'b'"]),
        ("yaml", "a:\n- b: 22 # c\nd:", ["a:", "a", "- b: 22", "b: 22", "b", "22", "d", "d"]),
        ("yaml", "a: &x\n  b: c\nd: *x", ["a: &x", "a", "b: c", "b", "c", "d", "b: c", "b", "c"]),
        ("json", '{\n\t"🐉": [1.5, "b"]}', ["{", '"🐉"', '[1.5, "b"]', "1.5", '"b"']),
        (
            "toml",
            "[[a]]\nb.'c' = {d = [10]}",
            ["[", "a", "[[a]]", "[[a]]", "b", "b", "'c'", "{d = [10]}", "d", "[10]", "10"],
        ),
        ("ron", "A(\n b: Some( 1u8 ), c: D /**/ )", ["A(", "b", "1u8", "c", "D"]),
    ],
)
def test_positions_cover_exactly_the_key_or_value(syntax, text, expected):
    assert list(spans(parse(text, syntax))) == expected


@pytest.mark.parametrize("folder", ["examples", "corpus/ron", "corpus/actionsets", "corpus/fsm"])
def test_real_files_parse(folder):
    paths = [path for path in shared(folder).rglob("*") if path.suffix in EXTENSIONS]
    assert paths
    for path in paths:
        assert read_document(path).plain()
