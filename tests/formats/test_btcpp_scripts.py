import html
import itertools
import operator
import random
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import shared

import gumption as gp
from gumption.core.errors import Source
from gumption.documents.doc import from_python
from gumption.documents.xml_reader import parse_xml
from gumption.engine.formats.btcpp.script import parse_script

START = {"x": 0.5, "y": -3.0, "i": 6, "j": -1, "p": True, "q": False, "s": "go"}
TYPES = {"x": "float", "y": "float", "i": "int", "j": "int", "p": "bool", "q": "bool", "s": "text"}


def script(text):
    return parse_script(from_python(text))


def inferred(*texts, **types):
    scripts = [script(text) for text in texts]
    for _ in range(50):
        if not [one for one in scripts if one.infer(types)]:
            return types
    raise AssertionError("inference does not settle")


def stepped(node, types, values):
    """An agent after one tick. Its field `passed` tells whether the node succeeded."""
    world = gp.World()
    fields = {name: {"type": str(type_)} for name, type_ in types.items()} | {"passed": False}
    kind = world.load({"kind": "bot", "fields": fields, "brain": [node, {"set": {"passed": True}}]})
    agent = world.spawn(kind, **values)
    world.step()
    return agent


def run(text, test=False):
    types = inferred(text, **TYPES)
    return stepped(script(text).as_node(str, types, test).plain(), types, START)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("r := 7/2", 3.5),
        ("r := s + '!' .. i .. p", "go!61"),
        ("r := s .. x .. (i + 1)", "go0.5000007.000000"),
        ("r := '6.0' == i && i > '-1' && p == 'true'", True),
        ("r := 0x1F + 010 + 1e+2 + 2.5E-1", 141.25),
        ("r := 10 - 4 - 3 * 2 / 4", 4.5),
        ("r := 1 | 2 ^ 3 & 5", 2),
        ("r := 6 & 3 == 2", True),
        ("r := 1 + 2 & 6", 2),
        ("r := ~i; r = r & -4", -8),
        ("r := 0x1FFFFFFFFFFFFF ^ j", -(2**53)),
        ("r := !q + 1", 2),
        ("r := p || q && q", True),
        ("r := 3 > 2 > 1", True),
        ("r := (3 > 2) > 1", False),
        ("r := q ? 1 : q ? 2 : 3", 3),
        ("r := x == 0.5000001", True),
        ("r := x == 0.5000002", False),
        ("r := x + 1/8388608 != x", False),
        ("r := p == 1 && q == 0.0", True),
        ("r := p + p", 2),
        ("r := false; r = 1", True),
        ("r := 1; r += 2; r *= 4; r /= 2; r -= 1;", 5),
        ("r := i := 2; r += i", 4),
        ("r := 'a' + 'b' .. 1 .. \"c\"", "ab1c"),
        ("n := 3; r := 'a'; r += '#\\'; r = r .. n", "a#\\3"),
        ("r := s == 'go' ? 'x + 1' : ''", "x + 1"),
        ("r := 'a' < 'b'", True),
    ],
)
def test_a_script_computes_what_the_original_does(text, value):
    agent = run(text)
    assert agent.passed
    assert agent.r == value


@pytest.mark.parametrize(
    ("text", "holds"),
    [("x", True), ("q", False), ("p; x - 0.5", False), ("i = 0", False), ("q = true", True)],
)
def test_a_tested_script_passes_by_its_last_value(text, holds):
    assert run(text, test=True).passed == holds
    assert run(text).passed


@pytest.mark.parametrize("text", ["i /= 4", "i = x", "i = x & 1", "i = ~x"])
def test_a_fraction_where_a_whole_number_is_needed_fails_and_is_not_cut(text):
    agent = run(text)
    assert (agent.passed, agent.i) == (False, 6)


@pytest.mark.parametrize(
    ("texts", "types"),
    [
        (["a := 1; b := 1.0; c := true; d := ''"], {"a": "int", "b": "float", "c": "bool", "d": "text"}),
        (["a > 0", "a := 1", "a += 1"], {"a": "int"}),
        (["a", "a == 1", "a = 2.5"], {"a": "float"}),
        (["a", "a == 2"], {"a": "int"}),
        (["a = 1", "a := 0.5"], {"a": "float"}),
        (["a := b", "b := c", "c == 'x'"], {"a": "text", "b": "text", "c": "text"}),
        (["!a || @b", "c & 1", "d < 1"], {"a": "bool", "@b": "bool", "c": "int", "d": "float"}),
        (["a == b"], {}),
    ],
)
def test_types_do_not_depend_on_the_order_of_scripts(texts, types):
    for order in itertools.permutations(texts):
        assert inferred(*order) == types


def test_a_declared_type_stays():
    assert inferred("a > 0.5; b := 1", a="int", b="float") == {"a": "int", "b": "float"}


def test_entries_are_listed_and_renamed():
    parsed = script("@a := b; not += true ? b : 1")
    assert (parsed.names(), parsed.assigned()) == ({"@a", "b", "not"}, {"@a", "not"})
    assert (
        script("@a && not").as_condition({"@a": "p", "not": "q"}.get, {"@a": "bool"}).value == "p and q != 0"
    )


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("§", "expected a value"),
        ("p && x < 1 &&\n  i §% 2", "no remainder"),
        ("abs§(x)", "no calls"),
        ("s == §'go", "Close the string"),
        ("(x + 1§", r'"\)"'),
        ("1 + §x²", "not a name"),
        ("§12ab", "not a number"),
        ("§1e999", "too large"),
        ("§0x20000000000001", r"2\*\*53"),
        ("x + 1 §= 2", "needs an entry"),
        ("a := 1; §a = 2.5", "its type is int"),
        ("a := 1; a §== 'x'", "cannot compare"),
        ("§p = 2", "its type is bool"),
        ("x = 1 + (i §:= 2)", "inside an expression"),
        ("s §< 'x'", "ordering strings"),
        ("'one' §== 1", "cannot compare"),
        ("p §? 1 : 'x'", "cannot choose"),
        ("p §&& 2", "neither true nor false"),
        ("1.5 §| 1", "whole number"),
        ("§s", "needs a number"),
    ],
)
def test_a_refusal_gives_the_line_and_column_in_the_xml(marked, message):
    xml = f'<Script\n  code="{html.escape(marked, quote=False)}"/>'
    before = xml[: xml.index("§")].split("\n")
    doc = parse_xml(Source("tree.xml", xml.replace("§", ""))).attributes["code"]
    with pytest.raises(gp.DefinitionError, match=message) as caught:
        parse_script(doc).infer(types := dict(TYPES))
        parse_script(doc).as_node(str, types, test=True)
    assert str(caught.value).startswith(f"tree.xml:{len(before)}:{len(before[-1]) + 1}: ")


@pytest.mark.parametrize(
    "text",
    [
        "(" * 4000 + "1" + ")" * 4000,
        "!" * 8000 + "p",
        "1" + "+1" * 4000,
        "x=" * 4000 + "1",
        "9" * 8000,
        "x;" * 5000,
        "0<(" * 30 + "x" + ")<1" * 30,
        "s='ab';" + "s+=s;" * 100,
    ],
    ids=lambda text: text[:8],
)
def test_a_huge_script_is_refused(text):
    with pytest.raises(gp.DefinitionError, match=r"deeper|longer|too large"):
        script(text).as_node(str, TYPES)


def test_random_text_is_refused_or_gives_a_node_that_loads():
    pick, loaded = random.Random(1), 0
    values = [*TYPES, "a", "b", "0", "1", "2.5", "0xF", "true", "'t'", "!a", "-b", "~i", "(a)"]
    signs = [*_LEVEL, ":=", "=", "+=", "/=", ";", "..", "? a :", "? 1 :"]
    for _ in range(1500):
        words = [pick.choice(signs if n % 2 else values) for n in range(pick.choice([1, 3, 5, 7]))]
        if pick.random() < 0.6:
            words.insert(pick.randrange(len(words)), pick.choice("()?:'\"\\@.\0é²{;"))
        try:
            types = {"a": "float", "b": "float"} | inferred(" ".join(words), **TYPES)
            node = script(" ".join(words)).as_node(str, types, test=True)
        except gp.DefinitionError:
            continue
        if loaded < 150 and not script(" ".join(words)).names() - types.keys():
            stepped(node.plain(), types, {})
            loaded += 1
    assert loaded == 150


def test_every_published_script_translates():
    attribute = re.compile(r'\s(?:code|_while|_skipIf|_successIf|_failureIf)="([^"]*)"')
    files = shared("corpus/btcpp").rglob("*.xml")
    texts = {html.unescape(text) for file in files for text in attribute.findall(file.read_text("utf-8"))}
    assert len(texts) > 40
    types = inferred(*sorted(texts))
    assert (types["decision"], types["control_state"], types["ball_out"]) == ("text", "int", "bool")
    stepped(
        [script(text).as_node(str, types, not script(text).assigned()).plain() for text in texts], types, {}
    )


_LOOSEST_FIRST = ["||", "&&", "== != < <= > >=", "| ^", "&", "+ -", "* /"]
_LEVEL = {sign: level for level, signs in enumerate(_LOOSEST_FIRST, 1) for sign in signs.split()}
_MEANING = {
    "||": lambda a, b: a != 0 or b != 0,
    "&&": lambda a, b: a != 0 and b != 0,
    "==": lambda a, b: abs(a - b) <= 2**-23,
    "!=": lambda a, b: not abs(a - b) <= 2**-23,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "|": lambda a, b: int(a) | int(b),
    "^": lambda a, b: int(a) ^ int(b),
    "&": lambda a, b: int(a) & int(b),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
}


def evaluate(tree, entries):
    match tree:
        case str():
            return float(entries[tree])
        case ("?", test, a, b):
            return evaluate(a if evaluate(test, entries) != 0 else b, entries)
        case ("chain", a, first, b, second, c):
            return float(evaluate((first, a, b), entries) and evaluate((second, b, c), entries))
        case (sign, a, b):
            return float(_MEANING[sign](evaluate(a, entries), evaluate(b, entries)))
        case (sign, a):
            value = evaluate(a, entries)
            return float(-value if sign == "-" else value == 0 if sign == "!" else ~int(value))
    return float(tree)


def written(tree, least=0):
    """With only the brackets that precedence needs."""
    match tree:
        case ("?", test, a, b):
            level, text = 0, f"{written(test, 1)} ? {written(a)} : {written(b)}"
        case ("chain", a, first, b, second, c):
            level, text = 3, f"{written(a, 4)} {first} {written(b, 4)} {second} {written(c, 4)}"
        case (sign, a, b):
            level = _LEVEL[sign]
            text = f"{written(a, level + (level == 3))} {sign} {written(b, level + 1)}"
        case (sign, a):
            level, text = 8, sign + written(a, 8)
        case _:
            level, text = 9, str(tree).lower()
    return text if level >= least else f"({text})"


def _operations(inner):
    comparison = st.sampled_from(_LOOSEST_FIRST[2].split())
    truth = st.sampled_from("pqxy") | st.tuples(comparison, inner, inner)
    return st.one_of(
        st.tuples(st.sampled_from("+-*/") | comparison, inner, inner),
        st.tuples(st.sampled_from(["&&", "||"]), truth, truth),
        st.tuples(st.sampled_from("-!"), inner),
        st.tuples(st.just("?"), inner, inner, inner),
        st.tuples(st.just("chain"), inner, comparison, inner, comparison, inner),
    )


WHOLE = st.recursive(
    st.sampled_from(["i", "j", "p", 0, 1, 5, 255, True]),
    lambda inner: st.tuples(st.sampled_from("|^&+-"), inner, inner) | st.tuples(st.just("~"), inner),
    max_leaves=4,
)
TREES = st.recursive(st.sampled_from([*"xyq", 0.5, 0.5000001, 2.0, False]) | WHOLE, _operations, max_leaves=6)
WRITES = st.tuples(st.sampled_from("xy"), st.sampled_from([":=", "=", "+=", "-=", "*=", "/="]), TREES)
REALS = st.sampled_from([0.0, 0.5, -3.0, 1e-7, 1.0])
INTS = st.integers(-(2**40), 2**40) | st.integers(-2, 2)
ENTRIES = st.fixed_dictionaries(
    {"x": REALS, "y": REALS, "i": INTS, "j": INTS, "p": st.booleans(), "q": st.booleans()}
)


@settings(max_examples=150)
@given(st.lists(WRITES | st.tuples(st.sampled_from("ij"), st.just("="), WHOLE), max_size=3), TREES, ENTRIES)
@example([("x", "=", ("/", 0, 0)), ("y", "=", ("/", 1, ("-", 0)))], ("!=", "x", "y"), START)
def test_random_scripts_agree_with_a_plain_evaluator(writes, last, start):
    entries, last = dict(start), ("!", ("!", last))
    with np.errstate(all="ignore"):
        for name, sign, tree in writes:
            entries[name] = evaluate(tree if sign in (":=", "=") else (sign[0], name, tree), entries)
        holds = evaluate(last, entries) != 0
    text = "".join(f"{name} {sign} {written(tree)}; " for name, sign, tree in writes)
    agent = stepped(script(text + written(last)).as_node(str, TYPES, test=True).plain(), TYPES, start)
    assert agent.passed == holds
    for name in "xyij":
        np.testing.assert_equal(getattr(agent, name) + 0.0, entries[name] + 0.0)
    now = {name: getattr(agent, name) for name in start}
    assert (
        stepped({"check": script(written(last)).as_condition(str, TYPES).value}, TYPES, now).passed == holds
    )
