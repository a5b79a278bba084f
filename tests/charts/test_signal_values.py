import msgspec
import pytest

import gumption as gp
from gumption.server.errors import RpcError
from gumption.server.limits import Limits
from gumption.server.service import Service

FIELDS = {"n": 0, "m": 0, "on": False, "word": "", "at": [0, 0], "who": {"type": "entity"}}
DIGITS = {"signal": "digit", "run": {"set": {"n": "n * 10 + signal.value"}}}


def kind(brain):
    return {"kind": "agent", "fields": FIELDS, "brain": brain}


def world_with(brain):
    world = gp.World(tick_rate=10)
    world.load(kind(brain))
    return world


def chart(*transitions, enter=None, **options):
    state = {"transitions": list(transitions)} | ({"enter": enter} if enter else {})
    return {"chart": {"states": {"A": state}, **options}}


def test_every_type_gets_through_from_python_and_from_a_node():
    copied = {"n": "signal.a", "on": "signal.b", "word": "signal.c", "at": "signal.d", "who": "signal.e"}
    passed = {"signal": "go", "to": "who", "with": {"a": "n", "b": "on", "c": "word", "d": "at", "e": "none"}}
    world = world_with(chart({"signal": "go", "run": [{"set": copied}, passed]}))
    first, second = world.spawn_many("agent", 2)
    first.signal("go", a=2.5, b=True, c="Zoë", d=(1, 2), e=second)
    world.step(2)
    assert [(a.n, a.on, a.word, a.at) for a in (first, second)] == [(2.5, True, "Zoë", (1, 2))] * 2


def test_a_condition_reads_its_own_trigger():
    big = {"signal": "hit", "when": "signal.amount > 5 and signal.kind == 'fire'"}
    world = world_with(chart({**big, "run": {"set": {"n": "signal.amount", "word": "signal.name"}}}, DIGITS))
    agents = world.spawn_many("agent", 3)
    for agent, amount, kind_ in zip(agents, (9, 3, 9), ("fire", "fire", "ice"), strict=True):
        agent.signal("hit", amount=amount, kind=kind_)
    world.signal("digit", value=1, amount=100, kind="fire")
    world.step()
    assert [(agent.n, agent.word) for agent in agents] == [(9, "hit"), (1, ""), (1, "")]


def test_regions_that_move_together_each_read_their_own_signal():
    def region(name, field):
        return {
            "states": {
                f"{name}0": {"transitions": [{"signal": name, "to": f"{name}1"}]},
                f"{name}1": {"enter": {"set": {field: "signal.value"}}},
            }
        }

    world = world_with({"chart": {"regions": {"L": region("a", "n"), "R": region("b", "m")}}})
    agent = world.spawn("agent")
    agent.signal("a", value=1)
    agent.signal("b", value=2)
    world.step()
    assert (agent.n, agent.m) == (1, 2)


def test_raised_signals_come_before_queued_ones():
    raises = [{"raise": "digit", "with": {"value": value}} for value in (1, 2)]
    world = world_with(chart(DIGITS, enter=raises, signals="queued"))
    agent = world.spawn("agent")
    for value in (3, 4, 3):
        agent.signal("digit", value=value)
    world.step()
    assert agent.n == 12343


def test_each_sender_is_heard():
    world = world_with(chart({"signal": "hi", "run": {"add": {"n": "signal.sender.m"}}}, signals="queued"))
    world.load({"kind": "caller", "fields": {"m": 0}, "brain": {"signal": "hi", "to": "nearby(agent, 5)"}})
    agent = world.spawn("agent")
    world.spawn_many("caller", 3, m=[1, 10, 100])
    world.step(2)
    assert agent.n == 111


def test_a_tree_reads_a_signal_after_it_has_waited():
    read = {"set": {"n": "signal(go).value", "m": "signal.value", "at": "signal(go).place - pos"}}
    world = world_with([{"wait": {"until": "signalled(go) or signalled(other)"}}, {"wait": "0.3s"}, read])
    agent, mark = world.spawn("agent", pos=(1, 1)), world.spawn("agent", pos=(4, 5))
    agent.signal("go", value=1, place=mark)
    world.step()
    agent.signal("other", value=2)
    world.step(4)
    assert (agent.n, agent.m, agent.at) == (1, 2, (3, 4))


def test_waiting_values_outlast_snapshots_saves_and_recordings(tmp_path):
    later = {"signal": "digit", "after": "signal.delay", "with": {"value": "signal.value"}}
    brain = chart(DIGITS, {"signal": "plan", "run": later}, signals="queued")
    world, resumed = world_with(brain), world_with(brain)
    agent = world.spawn("agent")
    with world.record(tmp_path / "game.rec", keyframe_every=2):
        for value, delay in ((4, 0.6), (5, 0.6), (2, 0.3), (3, 0.3)):
            agent.signal("plan", value=value, delay=delay, note="text")
        world.step(2)
        agent.signal("digit", value=1)
        snapshot = world.snapshot()
        world.save(tmp_path / "game.save")
        world.step(8)
    final = world.checksum()
    assert agent.n == 12345
    assert gp.open_recording(tmp_path / "game.rec").verify() == final
    world.restore(snapshot)
    resumed.resume(tmp_path / "game.save")
    for one in (world, resumed):
        one.step(8)
        assert one.checksum() == final


def test_checksums_count_only_the_values_that_a_kind_can_read():
    def checksum(brain, **values):
        world = world_with(brain)
        world.spawn("agent").signal("digit", **values)
        return world.checksum()

    assert checksum(chart(DIGITS), value=1) != checksum(chart(DIGITS), value=2)
    assert checksum(chart({"signal": "digit"}), value=1) == checksum(chart({"signal": "digit"}))


def test_a_value_of_another_type_warns_once_and_a_missing_one_is_false(caplog):
    world = world_with(chart({**DIGITS, "when": "not signal.quiet"}, signals="queued"))
    agent = world.spawn("agent")
    for values in ({"value": "x"}, {"value": "y"}, {}, {"value": 1, "quiet": True}, {"value": 7}):
        agent.signal("digit", **values)
    world.step()
    assert agent.n == 7
    assert caplog.text.count("signal.value is text, and is read here as a float") == 1


def test_a_field_called_signal_comes_first():
    world = gp.World()
    world.load({"kind": "a", "fields": {"signal": [3, 4], "n": 0}, "brain": {"set": {"n": "signal.y"}}})
    agent = world.spawn("a")
    world.step()
    assert agent.n == 4


@pytest.mark.parametrize("values", [{"a": object()}, {"a": ("x", "y")}, {"sender": 3}, {"no name": 1}])
def test_bad_values_are_refused(values):
    world = world_with(chart(DIGITS))
    agent, before = world.spawn("agent"), world.checksum()
    with pytest.raises(gp.GumptionError, match="signal"):
        agent.signal("digit", **values)
    assert world.checksum() == before


def test_the_server_sends_values_and_names_entities_by_the_hosts_ids():
    service = Service(None, None, Limits())

    def call(method, **params):
        return service.call(method, params, False)

    call("world.create")
    call("world.load", definition=kind(chart({"signal": "go", "run": {"set": {"who": "signal.sender"}}})))
    answer = call(
        "frame",
        create=[{"kind": "agent", "ids": ["a", "b"]}],
        signals=[{"ids": ["a"], "name": "go", "values": {"sender": {"entity": "b"}, "at": [1, 2]}}],
        read=[{"kind": "agent", "columns": ["who"]}],
    )
    assert msgspec.to_builtins(answer)["read"][0]["columns"]["who"] == ["b", None]
    with pytest.raises(RpcError, match="there is no entity"):
        call("signal", ids=["a"], name="go", values={"sender": {"entity": "c"}})
