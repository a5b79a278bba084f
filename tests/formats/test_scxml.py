import json
from xml.etree import ElementTree

import pytest
from support import SHARED, shared

import gumption as gp

CASES = sorted(f"{path.parent.name}/{path.stem}" for path in SHARED.glob("corpus/scxml/*/*.scxml"))


@pytest.fixture
def chart(tmp_path):
    def chart(body, name="door.scxml"):
        (path := tmp_path / name).write_text(
            f'<scxml xmlns="http://www.w3.org/2005/07/scxml" xmlns:x="urn:x">\n{body}</scxml>'
        )
        return path

    return chart


def after(path, *events):
    world = gp.World()
    agent = world.spawn(world.load(path))
    world.step()
    for event in events:
        agent.signal(event)
        world.step()
    return set(agent.states)


def test_every_published_case_is_found():
    shared("corpus/scxml")
    assert len(CASES) == 47


@pytest.mark.parametrize("case", CASES)
def test_a_published_case_gives_its_configurations_before_and_after_conversion(case, converted):
    path = shared(f"corpus/scxml/{case}.scxml")
    script = json.loads(path.with_suffix(".json").read_text())
    elements = ElementTree.parse(path).iter()
    parents = {item.get("id") for item in elements if any(child.get("id") for child in item)}
    for source in (path, converted(path)):
        world = gp.World(tick_rate=100)
        agent = world.spawn(world.load(source))
        world.step()
        assert set(agent.states) - parents == set(script["initialConfiguration"])
        for step in script["events"]:
            for _ in range(step.get("after", 0) // 10):
                world.step()
            agent.signal(step["event"]["name"])
            world.step()
            assert set(agent.states) - parents == set(step["nextConfiguration"])


@pytest.mark.parametrize("name", ["door.scxml", "door.XML"])
def test_the_kind_is_named_after_the_file_and_editors_markup_is_ignored(chart, name):
    assert gp.World().load(chart('<x:layout/><state x:colour="red"/>', name)) == "door"


@pytest.mark.parametrize(
    ("cond", "fires"),
    [
        ("In('a.1')", True),
        ("!In('a.1')", False),
        ("In('b') || !(false || In('b')) &amp;&amp; true", True),
        ("!In('b') &amp;&amp; false", False),
    ],
)
def test_a_cond_tests_the_active_states(chart, cond, fires):
    path = chart(
        f'<state id="a.1"><transition event="go.*" cond="{cond}" target="b"/></state><state id="b"/>'
    )
    assert after(path, "go") == {"b" if fires else "a.1"}


@pytest.mark.parametrize(
    ("type_", "target", "exits"), [("internal", "b", False), ("external", "b", True), ("internal", "p", True)]
)
def test_an_internal_transition_keeps_its_source_only_for_a_descendant(chart, type_, target, exits):
    path = chart(f"""<state id="p"><onexit><raise event="left"/></onexit><state id="a"/><state id="b"/>
        <transition event="go" type="{type_}" target="{target}"/><transition event="left" target="out"/>
        </state><state id="out"/>""")
    assert after(path, "go") == ({"out"} if exits else {"p", "b"})


@pytest.mark.parametrize(
    ("events", "last"), [(["x"], "waiting"), (["x", "y"], "once"), (["y", "x"], "once"), (["both"], "once")]
)
def test_a_parallel_state_is_done_once_when_its_last_region_is(chart, events, last):
    regions = "".join(
        f'<state><state><transition event="{name} both" target="{name}"/></state><final id="{name}"/></state>'
        for name in "xy"
    )
    path = chart(f"""<parallel><parallel id="p">{regions}</parallel><state>
        <state id="waiting"><transition event="done.state.p" target="once"/></state>
        <state id="once"><transition event="done.state.p" target="twice"/></state><state id="twice"/>
        </state></parallel>""")
    assert after(path, *events) & {"waiting", "once", "twice"} == {last}


def test_a_finished_machine_stays_in_its_final_state(chart):
    path = chart("""<state id="p"><state><transition event="go" target="f"/></state><final id="f"/>
        <transition event="done.state.p" target="end"/></state><final id="end"/>""")
    assert after(path, "go", "other", "other") == {"end"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ('<invoke src="b.scxml"/>', "<invoke>"),
        ("<onentry><script>n = 1</script></onentry>", "<script>"),
        ('<onentry><assign location="n" expr="1"/></onentry>', '"n"'),
        ('<onentry><foreach array="a" item="i"/></onentry>', "<foreach>"),
        ('<datamodel><data id="n" src="n.json"/></datamodel>', "src"),
        ('<datamodel><data id="n" expr="[1]"/></datamodel>', "an array"),
        ('<datamodel><data id="n">{"a": 1}</data></datamodel>', "an object"),
        (
            '<datamodel><data id="n" expr="1"/></datamodel><onexit><assign location="n">a</assign></onexit>',
            "a text",
        ),
        ('<transition cond="_event.name + 1" target="a"/>', "a text"),
        ('<transition cond="_event.origin" target="a"/>', "_event.origin"),
        ('<transition cond="isReady()" target="a"/>', "isReady"),
        (f'<transition cond="{"(" * 2000}" target="a"/>', "too deeply"),
        (f'<transition cond="1{" % 2" * 40}" target="a"/>', "too long"),
        ('<onentry><if cond="true"><else/><else/></if></onentry>', "follow <else>"),
        ("<onentry><x:beep/></onentry>", "<beep>"),
        ('<onentry><send event="e" target="#_parent"/></onentry>', "#_parent"),
        ('<onentry><send event="e" type="mail"/></onentry>', "mail"),
        ('<onentry><send eventexpr="_event.name"/></onentry>', "eventexpr"),
        ('<onentry><send event="e" delay="soon"/></onentry>', "soon"),
        ('<transition cond="n > 1" target="a"/>', "n > 1"),
        ('<transition cond="true) || (true" target="a"/>', "cond"),
        ('<transition cond="In(\'z\')" target="a"/>', '"z"'),
        ('<transition evnet="e" target="a"/>', "evnet"),
        ('<transition event="e" target="nowhere"/>', "nowhere"),
        ('<final><transition target="a"/></final>', "inside <final>"),
        ('<state id="a"/>', 'id "a"'),
    ],
    ids=lambda text: text[:50],
)
def test_what_cannot_run_exactly_is_refused_by_name(chart, body, named):
    with pytest.raises(gp.DefinitionError) as caught:
        gp.World().load(chart(f'<state id="a">\n{body}\n</state>'))
    (problem,) = caught.value.problems
    assert problem.line == 3 and named in problem.message
