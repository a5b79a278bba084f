import pytest

from gumption.core.errors import DefinitionError, Source
from gumption.documents.doc import MAX_DEPTH
from gumption.documents.read import parse_document


def problems(text, syntax):
    with pytest.raises(DefinitionError) as caught:
        parse_document(Source("test", text), syntax)
    return caught.value.problems


MISTAKES = {
    "yaml": [
        ("a:\xa01\nb: 2", "1:3", "U+00A0"),
        ("a:\n\xa0\xa0b: 2", "2:1", "U+00A0"),
        ("\n```yaml\na: 1\n```", "2:1", "Markdown"),
        ("a:\n\tb: 1", "2:1", "Indent with spaces"),
        ("a: 1\nb:2\nc: 3", "2:2", "Write b: 2"),
        ("a:1\nb: 2", "1:2", "Write a: 1"),
        ("{a:1, b: 2}", "1:2", "Write a: 1"),
        ("a: 1\nb\nc: 3", "2:1", "no colon"),
        ("a: 1\n  b: 2", "2:4", "indentation"),
        ("a:\n    b: 1\n  c: 2", "3:3", "indentation"),
        ("say: note: run", "1:10", '"note: run"'),
        ("check: 'a' == b", "1:12", "\"'a' == b\""),
        ("a: 'b\nc: 1", "1:4", "never closed"),
        ("a: [1, 2\n", "1:4", "never closed"),
        ("a: [1, 2}", "1:9", '"}" is not expected'),
        ('a: "C:\\maps"', "1:8", "backslash"),
        ('a: "\\UFFFFFFFF"', "1:7", "escape"),
        ("check: !alert", "1:8", '"not"'),
        ("check: ! alert", "1:8", '"not"'),
        ("a: !!python/object:os.system b", "1:4", "tag"),
        ("a: !!int b", "1:10", "does not fit"),
        ("a: 1\n---\nb: 2", "2:1", "more than one"),
        ("a: &base 1\nb: *bass", "2:4", 'Did you mean "base"'),
        ("&a [*a]", "1:5", "its own anchor"),
        ("<<: 1", "1:1", "mappings only"),
        ("a: {{b}}", "1:5", "cannot be a key"),
        ("a: \x07", "1:4", "U+0007"),
        ("%YAML 1.7\n---\na", "1:1", "1.2"),
        ("{check: min(a, b}", "1:9", "close its brackets"),
    ],
    "json": [
        ("[1,\n]", "1:3", "trailing comma"),
        ('{"a": 1,}', "1:8", "trailing comma"),
        ("[1, // why\n2]", "1:5", "comments"),
        ("{'a': 1}", "1:2", "double quotes"),
        ("{\u201ca\u201d: 1}", "1:2", "curly"),
        ("[\xa01]", "1:2", "U+00A0"),
        ("[True]", "1:2", "lower case"),
        ("[01]", "1:2", "not a JSON number"),
        ("[1\n 2]", "2:2", "comma"),
        ("[[1], ", "1:1", "never closed"),
        ('["a\\q"]', "1:4", "escape"),
        ('"\\ud800"', "1:1", "surrogate"),
        ("{} {}", "1:4", "end of the file"),
    ],
    "toml": [
        ("a = 1\nb = word", "2:5", "quotes"),
        ("a =\xa01", "1:4", "U+00A0"),
        ("wait = 2s", "1:9", "quotes"),
        ("a: 1", "1:2", "key = value"),
        ("a = [1", "1:7", "unclosed"),
    ],
    "ron": [
        ("(a: 1\n b: 2)", "2:2", "comma"),
        ("(a = 1)", "1:4", "name: 1"),
        ("(a: 1, 2)", "1:8", "field's name"),
        ("[1 /* /* */]", "1:4", "never closed"),
        ('r#"a"', "1:1", "never closed"),
        ("'ab'", "1:1", "one character"),
        ('"\\u{d800}"', "1:2", "escape"),
        ("256u8", "1:1", "0 to 255"),
        ("2s", "1:1", "not a number"),
        ("Some(1, 2)", "1:1", "exactly one"),
        ("# why\n1", "1:3", "//"),
    ],
}


@pytest.mark.parametrize(
    ("syntax", "text", "place", "words"), [(s, *m) for s in MISTAKES for m in MISTAKES[s]]
)
def test_a_mistake_gives_its_place_cause_and_remedy(syntax, text, place, words):
    (problem,) = problems(text, syntax)
    assert f"{problem.line}:{problem.column}" == place
    assert problem.hint
    assert words in f"{problem.message} {problem.hint}"


@pytest.mark.parametrize(
    "expression",
    [
        "min(a, b) > 1",
        "clamp(a, min(b, c), 1)",
        "route[i]",
        "f(route[i], 2) + x[0]",
        "near('a)', 2)",
        "f(a, *b)",
        "title == 'a, b'",
    ],
)
@pytest.mark.parametrize(
    "layout", ["- {check: %s}", "a: {check: %s , name: b}", "[x, %s]", "a: [\n  %s # why\n ]"]
)
def test_an_expression_that_yaml_would_split_is_shown_in_quotes(expression, layout):
    (problem,) = problems(layout % expression, "yaml")
    assert problem.hint == f'Put it in quotes: "{expression}"'
    assert problem.at.text[problem.column - 1 :][: problem.at.length] == expression
    assert expression in str(parse_document(Source("test", layout % f'"{expression}"'), "yaml").plain())


def test_every_split_expression_is_reported():
    assert [p.line for p in problems("- {a: f(x, y)}\n- {b: r[0]}\n- {c: g(x,\n   y)}", "yaml")] == [1, 2, 3]


@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        ("yaml", "16: 1\n'16': 2\nb:\n  c: 1\n  c: 2"),
        ("json", '{"a": 1,\n"\\u0061": 2,\n"b": {\n"c": 1,\n"c": 2}}'),
        ("toml", "a = 1\n'a' = 2\n\n[b]\n[b]"),
        ("toml", "a.b = 1\n[a]\n\nc = 1\nc = 2"),
        ("ron", '(a: 1,\nr#a: 2,\nb: {\nc: 1,\n"c": 2})'),
    ],
)
def test_all_duplicate_keys_are_reported_with_their_first_place(syntax, text):
    first, second = problems(text, syntax)
    assert (first.line, second.line) == (2, 5)
    assert "first stands at line 1" in first.message
    assert "first stands at line 4" in second.message


@pytest.mark.parametrize(
    ("syntax", "text"),
    [("yaml", "# a"), ("yaml", "---\n"), ("json", " \n"), ("toml", "# a"), ("ron", "// a")],
)
def test_a_file_without_a_value_is_empty(syntax, text):
    assert "empty" in problems(text, syntax)[0].message


@pytest.mark.parametrize(
    ("syntax", "nest"),
    [
        ("yaml", lambda n: "[" * n + "1" + "]" * n),
        ("yaml", lambda n: "- " * n + "1"),
        ("json", lambda n: '{"a":' * n + "1" + "}" * n),
        ("toml", lambda n: "a = " + "{a = " * (n - 1) + "1" + "}" * (n - 1)),
        ("toml", lambda n: ".".join("a" * n) + " = 1"),
        ("ron", lambda n: "A(a:" * n + "1" + ")" * n),
    ],
)
def test_nesting_is_allowed_up_to_the_limit(syntax, nest):
    assert parse_document(Source("test", nest(MAX_DEPTH)), syntax).plain()
    for depth in (MAX_DEPTH + 1, 20_000):
        assert "nests deeper" in problems(nest(depth), syntax)[0].message


@pytest.mark.parametrize(
    ("copies", "levels", "words"), [(9, 12, "expand"), (1, MAX_DEPTH + 1, "nests deeper")]
)
def test_aliases_cannot_get_round_the_limits(copies, levels, words):
    lines = [f"- &a{n + 1} [{', '.join([f'*a{n}'] * copies)}]" for n in range(levels)]
    assert words in problems("\n".join(["- &a0 x", *lines]), "yaml")[0].message


@pytest.mark.parametrize("syntax", ["yaml", "json", "toml", "ron"])
@pytest.mark.parametrize("digits", [400, 5000])
def test_integers_beyond_a_float_are_refused(syntax, digits):
    assert "too large" in problems(("a = " if syntax == "toml" else "") + "9" * digits, syntax)[0].message
