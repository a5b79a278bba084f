import pytest
from utility.builders import action, world_with

import gumption as gp

BAD_CURVE = {"input": "0.5", "curve": "Sqare"}
UNKNOWN = {
    "curve": (action("mod", BAD_CURVE), "WARNING"),
    "function": (action("mod", "1", {"function": "gone"}), "ERROR"),
    "function in an expression": (action("mod", "gone()"), "ERROR"),
    "function in a condition": (action("mod", when="not gone()"), "ERROR"),
    "fetcher": (action("mod", targets={"fetcher": "gone"}), "ERROR"),
}


def modded(mod, lenient, **options):
    world = world_with(mod, action("idle", priority=0.01), world=gp.World(lenient=lenient), **options)
    return world, world.spawn("agent")


@pytest.mark.parametrize("what", UNKNOWN)
def test_an_unknown_key_is_refused_before_the_first_tick(what):
    world, _ = modded(UNKNOWN[what][0], False)
    with pytest.raises(gp.DefinitionError, match=r'(?s)"gone"|"Sqare".*"Square"'):
        world.step()
    assert world.tick == 0


@pytest.mark.parametrize("what", UNKNOWN)
def test_a_lenient_world_skips_the_action_and_logs_once(what, caplog):
    world, agent = modded(UNKNOWN[what][0], True)
    world.step(3)
    assert agent.choice == "idle"
    assert [record.levelname for record in caplog.records] == [UNKNOWN[what][1]]


def test_a_skipped_action_comes_back_when_its_key_is_registered():
    world, agent = modded(UNKNOWN["function"][0], True)
    world.step()
    world.function("gone")(lambda me: 1)
    world.step()
    assert agent.choice == "mod"


def test_a_skipped_consideration_is_not_counted():
    _, agent = modded(action("mod", "0.5", BAD_CURVE), gp.Lenient("skip_consideration"))
    assert agent.decide().score == 0.5


def test_an_unknown_function_skips_the_action_even_if_its_curve_is_unknown_too():
    _, agent = modded(action("mod", {"function": "gone", "curve": "Sqare"}), gp.Lenient("skip_consideration"))
    assert agent.decide().action == "idle"


@pytest.mark.parametrize("answer", ["Square", lambda t: t * t])
@pytest.mark.parametrize("warn", [True, False])
def test_a_fallback_supplies_an_unknown_curve(answer, warn, caplog):
    _, agent = modded(action("mod", BAD_CURVE), gp.Lenient({"Sqare": answer}.get, warn=warn))
    assert (agent.decide().score, bool(caplog.records)) == (0.25, warn)


def test_a_lenient_world_can_still_refuse_unknown_curves():
    with pytest.raises(gp.DefinitionError, match="Sqare"):
        modded(action("mod", BAD_CURVE), gp.Lenient("error"))[0].step()


def test_an_unknown_set_is_skipped_until_it_is_loaded(caplog):
    world, agent = modded(action("mod", "0"), True, sets=["late"])
    agent.grant("later")
    assert agent.decide().action == "idle"
    assert '"late"' in caplog.text and '"later"' in caplog.text
    world.load({"action_set": "later", "actions": [action("new")]})
    assert agent.decide().action == "new"


def test_an_action_with_an_unknown_handler_can_still_win(caplog):
    world, agent = modded(action("mod", run={"do": "gone"}), True)
    world.step()
    assert (agent.choice, agent.decide().key) == ("mod", "gone")
    assert {record.levelname for record in caplog.records} == {"ERROR"}
