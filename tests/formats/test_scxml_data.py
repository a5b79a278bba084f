import io
from xml.sax.saxutils import quoteattr

import pytest
from support import SHARED, shared

import gumption as gp

W3C = sorted(path.name for path in SHARED.glob("corpus/scxml-w3c/*.scxml"))
REFUSED = {"test309.txml.scxml": '"return"'}  # It has a cond that does not parse, on purpose.


@pytest.fixture
def start(tmp_path):
    def start(body, attributes="", **data):
        declared = "".join(
            f'<data id="{name}"/>' if expr is None else f'<data id="{name}" expr={quoteattr(expr)}/>'
            for name, expr in data.items()
        )
        (path := tmp_path / "door.scxml").write_text(
            f"<scxml {attributes}><datamodel>{declared}</datamodel>{body}</scxml>"
        )
        world = gp.World(tick_rate=10)
        agent = world.spawn(world.load(path))
        world.step()
        return world, agent

    return start


def send(world, agent, *events, **values):
    for event in events:
        agent.signal(event, **values)
        world.step()
    return set(agent.states)


def note(digit):
    return f'<assign location="n" expr="n * 10 + {digit}"/>'


@pytest.mark.parametrize("name", W3C)
def test_a_w3c_test_passes_before_and_after_conversion(name, converted):
    path = shared(f"corpus/scxml-w3c/{name}")
    if name in REFUSED:
        with pytest.raises(gp.DefinitionError, match=REFUSED[name]):
            gp.World().load(path)
        return
    for source in (path, converted(path)):
        world = gp.World(tick_rate=10)
        agent = world.spawn(world.load(source))
        world.step(40)
        assert list(agent.states) == ["pass"]


def test_expressions_have_ecmascripts_values(start):
    expected = {
        "-7 % 3": -1,
        "7 % -3": 1,
        "1 + 2 * 3 - 4 / 8": 6.5,
        "10 - 3 - 2": 5,
        "3 > 2 > 1": False,
        "!0 == 1": True,
        "1 === true": False,
        "0 || 5": 5,
        "2 && 3": 3,
        "'' || 'it\\'s'": "it's",
        "two ? 'a' : 'b'": "a",
        "two == 1 ? 1 : two == 2 ? 20 : 3": 20,
        "true + true": 2,
        "Math.round(2.5) + Math.round(-2.5)": 1,
        "Math.max(1, two, 0x10)": 16,
        "Math.pow(-2, two)": 4,
        "!unset": True,
        "unset == 0 || unset < 1": False,
        "!(0 / 0)": True,
    }
    _, agent = start("<state/>", two="2", unset=None, **{f"v{n}": text for n, text in enumerate(expected)})
    assert {text: getattr(agent, f"v{n}") for n, text in enumerate(expected)} == expected


def test_the_games_values_are_event_data_and_missing_data_ends_only_its_block(start):
    world, agent = start(
        f"""<state id="a"><transition event="hit" cond="_event.data.by == 'axe'" target="b"/></state>
        <state id="b"><onentry><assign location="hp" expr="hp - _event.data.amount"/>
            <assign location="hp" expr="_event.data.absent"/>{note(1)}</onentry>
        <onentry>{note(2)}<assign location="who" expr="_event.data.name"/></onentry></state>""",
        hp="10",
        n="0",
        who="''",
    )
    assert send(world, agent, "hit", by="pin") == {"a"}
    assert send(world, agent, "hit", by="axe", amount=3, name_="Ulf") == {"b"}
    assert (agent.hp, agent.n, agent.who) == (7, 2, "Ulf")


def test_done_data_and_a_namelist_carry_values(start):
    world, agent = start(
        """<state id="p"><final id="f"><donedata><param name="word" expr="'yes'"/></donedata></final>
        <transition event="done.state.p"><assign location="got" expr="_event.data.word"/>
            <send event="e" namelist="tick"/></transition>
        <transition event="e" cond="_event.data.tick == 4" target="end"/></state><final id="end"/>""",
        got=None,
        tick="4",
    )
    world.step()
    assert (agent.got, agent.tick_, list(agent.states)) == ("yes", 4, ["end"])


def test_a_qt_signal_is_an_event_for_the_game(start):
    world, agent = start(
        """<state><transition event="e">
        <send type="qt:signal" event="scored"><param name="n" expr="n"/></send></transition></state>""",
        n="3",
    )
    agent.signal("e")
    assert [event.data for event in world.step() if event.name == "scored"] == [{"n": 3}]


def test_a_timer_can_be_restarted_any_number_of_times_and_survives_a_save(start):
    world, agent = start("""<state id="a"><transition event="late" target="b"/>
        <transition event="poke"><cancel sendid="t"/><send id="t" event="late" delay="2s"/></transition>
        </state><state id="b"/>""")
    send(world, agent, *["poke"] * 12)
    world.step(18)
    send(world, agent, "poke")  # On the last tick before it is due.
    world.save(file := io.BytesIO())
    world.resume(io.BytesIO(file.getvalue()))
    agent = world.entity(agent.id)
    world.step(19)
    assert list(agent.states) == ["a"]
    world.step()
    assert list(agent.states) == ["b"]


def test_a_cancel_drops_every_send_with_its_id_and_no_other(start):
    ways = "".join(f'<transition event="e{digit}">{note(digit)}</transition>' for digit in (1, 2, 3))
    world, agent = start(
        f"""<state><onentry><send id="t" event="e1" delay="1s"/><send id="t" event="e2" delay="2s"/>
        <send id="u" event="e3" delay="1s"/></onentry>{ways}
        <transition event="stop"><cancel sendid="t"/></transition></state>""",
        n="0",
    )
    send(world, agent, "stop")
    world.step(30)
    assert agent.n == 3


def test_content_sees_states_go_and_come_one_by_one(start):
    def seen(state):
        return f"""<if cond="In('{state}')">{note(1)}<else/>{note(2)}</if>"""

    world, agent = start(
        f"""<state id="p"><onexit>{seen("a")}{seen("p")}</onexit><state id="a"/>
            <transition event="go" target="q">{seen("p")}</transition></state>
        <parallel id="q"><state id="x"><onentry>{seen("x")}{seen("y")}</onentry></state><state id="y"/></parallel>""",
        n="0",
    )
    send(world, agent, "go")
    assert agent.n == 21212


@pytest.mark.parametrize(
    ("events", "digits"),
    [(["p"], 12), (["b"], 1), (["h"], 13), (["b", "out", "h"], 11), (["h", "out", "p"], 1312)],
)
def test_the_content_of_initial_and_history_runs_only_when_they_are_taken(start, events, digits):
    ways = "".join(f'<transition event="{name}" target="{name}"/>' for name in "pbh")
    world, agent = start(
        f"""<state id="out">{ways}</state><state id="p"><onentry>{note(1)}</onentry>
        <initial><transition target="a">{note(2)}</transition></initial>
        <history id="h"><transition target="b">{note(3)}</transition></history>
        <state id="a"/><state id="b"/><transition event="out" target="out"/></state>""",
        n="0",
    )
    send(world, agent, *events)
    assert agent.n == digits


def test_late_binding_sets_a_variable_on_its_states_first_entry(start):
    world, agent = start(
        f"""<state id="a"><transition event="go" target="b">{note(1)}</transition></state>
        <state id="b"><datamodel><data id="m" expr="n + 5"/></datamodel><transition event="go" target="a"/></state>""",
        'binding="late"',
        n="0",
    )
    send(world, agent, "go", "go", "go")
    assert (agent.n, agent.m) == (11, 6)


def test_transitions_that_fire_together_run_in_the_files_order(start):
    world, agent = start(
        f"""<parallel><state><transition event="e">{note(1)}</transition></state><state/>
        <transition event="e">{note(2)}</transition></parallel>""",
        n="0",
    )
    send(world, agent, "e")
    assert agent.n == 12


@pytest.mark.parametrize(("rule", "winner"), [({}, "flinch"), ({"conflicts": "earliest"}, "dead")])
def test_a_native_chart_chooses_its_rule_for_conflicts(rule, winner):
    regions = {
        "health": {"transitions": [{"signal": "hit", "to": "dead"}]},
        "pose": {"states": {"idle": {"transitions": [{"signal": "hit", "to": "flinch"}]}, "flinch": {}}},
    }
    chart = {**rule, "states": {"alive": {"parallel": True, "states": regions}, "dead": {}}}
    world = gp.World()
    agent = world.spawn(world.load({"kind": "guard", "brain": {"chart": chart}}))
    world.step()
    assert winner in send(world, agent, "hit")
