import runpy

import pytest

import gumption as gp
from gumption import build as b

PROGRAM = """import gumption as gp
from gumption import build as b
fields = {{"hp": 1}}
brain = b.select(
    b.wait(1),
    {line},
)
world = gp.World()
world.load(b.kind("npc", fields=fields, body=b.body(1), brain=brain))
world.spawn("npc", hp=0)
world.step(90)
"""


@pytest.mark.parametrize(
    ("line", "culprit", "message"),
    [
        ('b.check("1 < hpp", name="héé")', "hpp", 'Did you mean "hp"'),
        ('b.wait(1, name="héé", when="hp > hq")', "hq", "unknown name"),
        ("b.set(hq=1)", "hq=1", 'no field "hq"'),
        ('b.set({"hp": 1, "hq": 2})', '"hq"', 'no field "hq"'),
        ('b.patrol("[pos]", mode="lop")', '"lop"', "not a choice"),
        ("b.select(b.wait(1), reactiv=True)", "reactiv=True", 'Did you mean "reactive"'),
        ("b.sequence(b.wait(1), print)", "print", "b.do(function)"),
        ('b.chart(states={"A": b.state(transitions=[b.transition("Bee")])})', '"Bee"', "Bee"),
        ('b.utility(b.action("a"), momentum=-1)', "-1", "0 or more"),
        ('b.do("shot")', '"shot"', "not registered"),
        ("b.node(print)", "print", "subclass of CustomNode"),
        ("b.move_to({1, 2})", "{1, 2}", "cannot hold a set"),
        ("b.wait()", "b.wait", "a time or else"),
        ('b.set(name="x")', "b.set", "nothing to write"),
    ],
)
def test_a_mistake_points_at_its_argument(tmp_path, line, culprit, message):
    (file := tmp_path / "game.py").write_text(PROGRAM.format(line=line), "utf-8")
    with pytest.raises(gp.DefinitionError) as caught:
        runpy.run_path(str(file))
    [problem] = caught.value.problems
    assert (problem.file, problem.line) == (str(file), 6)
    assert problem.at.text[problem.column - 1 :][: problem.at.length] == culprit
    assert message in str(problem)


def test_without_source_a_mistake_still_has_its_line():
    with pytest.raises(gp.DefinitionError, match=r"frozen\.py:6:1: unknown name"):
        exec(compile(PROGRAM.format(line='b.check("hq")'), "frozen.py", "exec"), {})


def test_a_function_that_raises_is_blamed_on_its_line():
    world = gp.World()
    world.load(b.kind("npc", brain=b.check(broken := lambda me: 1 / 0)))
    world.spawn("npc")
    with pytest.raises(gp.CallbackError, match="ZeroDivisionError") as caught:
        world.step()
    assert caught.value.at.line == broken.__code__.co_firstlineno


def test_a_node_that_contains_itself_is_refused():
    loop = b.sequence()
    loop["sequence"] += [loop, loop]
    with pytest.raises(gp.DefinitionError, match="contain itself"):
        gp.World().load(b.kind("npc", brain=loop))


def test_loading_leaves_the_definition_as_it_was():
    kind = b.kind("npc", fields={"hp": 1}, brain=b.check(lambda me: True))
    before = repr(kind)
    gp.World().load(kind, fields={"mp": 2})
    assert repr(kind) == before
