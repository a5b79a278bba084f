from functools import partial

import pytest

import gumption as gp
from gumption import build as b
from gumption.inspector.editor import Editor
from gumption.inspector.tunables import edit_of, tunables

GAME = """
from gumption import build as b
import gumption as gp

def work(me):
    me.n += {step}
    return gp.RUNNING

def kind(name):
    drift = b.do(lambda me: me.__setitem__("x", me.x + me.random()) or gp.RUNNING)
    return b.kind(name, fields=dict(n=0, x=0), brain=b.parallel(b.do(work), drift, when=lambda me: me.n < 500))
"""


def game(step=1, above=""):
    """A run of the game's module, so all its functions are new objects."""
    names = {"__name__": "game"}
    exec(above + GAME.format(step=step), names)
    return names["kind"]


def agent(brain, world=None, name="npc", **fields):
    world = world or gp.World()
    world.load(b.kind(name, fields={"n": 0, **fields}, body=b.body(60), brain=brain))
    return world, world.spawn(name)


def started(events):
    return [event.name for event in events if event.type == "action_started"]


def adding(amount):
    def add(me):
        me.n += amount

    return add


def test_an_action_goes_by_its_functions_name_and_runs_as_a_registered_one_does():
    def shoot(me, target, power):
        target.n -= power

    world, npc = agent(b.do(shoot, target=lambda me: me, with_={"power": lambda me: 3}))
    assert started(world.step()) == ["shoot"]
    assert npc.n == -3

    filed = gp.World()
    filed.action("shoot")(shoot)
    filed.function("aim")(lambda me: me)
    agent({"do": "shoot", "target": "aim()", "with": {"power": 3}}, filed)
    filed.step()
    assert filed.checksum() == world.checksum()


def test_functions_give_conditions_values_times_and_places():
    steps = [b.wait(lambda me: 0.05), b.set(n=lambda me: me.n + 2), b.move_to(lambda me: (2, 0))]
    world, npc = agent(b.if_(lambda me: me.n < 2, steps))
    world.step(3)
    assert npc.n == 0
    world.step(30)
    assert (npc.n, npc.pos) == (2, (2, 0))


def test_functions_fetch_score_and_curve():
    score = b.consideration(lambda me, target: target, max=10, curve=b.inverse(lambda t: abs(t - 0.4)))
    pick = b.action(
        "pick",
        b.set(n="target"),
        considerations=[score],
        targets=b.fetcher(lambda me: [1, 4, 9], type="float"),
    )
    touch = b.action("touch", b.add({"target.m": 1}), targets=lambda me: [me])
    world, npc = agent(b.parallel(b.utility(pick), b.utility(touch)), m=0)
    world.step()
    assert (npc.n, npc.m) == (4, 1)


def test_a_class_is_a_node():
    class Twice(gp.CustomNode):
        def tick(self, agents):
            self.children[0].tick(agents)
            return self.children[0].tick(agents)

    world, npc = agent(b.node(Twice, children=[b.add(n=1)]))
    world.step()
    assert npc.n == 2


def test_what_is_registered_keeps_its_key_batch_and_hooks():
    world, log = gp.World(), []
    low = world.function("is_low", batch=True)(lambda agents: agents["n"] < 1)
    aim = world.action("take aim")(lambda me: gp.RUNNING)
    aim.on_halt(lambda me: log.append("halted"))
    _, npc = agent(b.parallel(b.do(aim), b.do(world.external_action("dance")), when=low), world)
    assert started(world.step()) == ["take aim", "dance"]
    npc.n = 1
    world.step()
    assert log == ["halted"]


def test_functions_of_one_name_stay_apart():
    world = gp.World()
    world.action("add")(adding(1000))
    _, first = agent([b.do(adding(1)), b.do(adding(10)), b.do("add")], world, "first")
    _, second = agent([b.do(adding(100)), b.do(partial(adding(5)))], world, "second")
    assert started(world.step()) == ["first_add", "first_add_2", "add", "second_add", "second_do"]
    assert (first.n, second.n) == (1011, 105)


def test_an_action_set_does_not_take_the_keys_of_a_kind_of_its_name():
    world, npc = agent([b.do(adding(1)), b.utility(sets=["npc"])])
    world.load(b.action_set("npc", b.action("more", b.do(adding(10)))))
    world.step()
    assert npc.n == 11


def test_a_function_does_not_hide_a_built_in_one():
    def abs(me):
        return 7

    world, npc = agent(b.set(n=abs, m="abs(-2)"), m=0)
    world.step()
    assert (npc.n, npc.m) == (7, 2)


def test_a_lambda_is_called_after_its_place():
    world, npc = agent(
        b.chart(states={"On guard": b.state(run=b.do(lambda me: gp.RUNNING))}), name="2nd-rank"
    )
    assert started(world.step()) == ["function_2nd_rank_On_guard_do"]
    world, npc = agent(b.wait(1, name="rest", when=lambda me: True))
    assert "npc_rest_when()" in str(npc.why())


def running(kind, **options):
    world = gp.World(**options)
    world.load(kind)
    npc = world.spawn("npc")
    world.step(3)
    return world, npc


def test_a_save_carries_on_in_a_program_whose_lines_have_moved(tmp_path):
    world, _ = running(game()("npc"))
    world.save(tmp_path / "slot.gump")
    later = gp.World()
    later.load(game(above="\n\nother = lambda: 0\n")("npc"))
    later.resume(tmp_path / "slot.gump")
    world.step(5)
    assert not list(later.step(5))
    assert later.checksum() == world.checksum()


def test_a_reload_takes_up_edited_functions_without_a_halt(caplog):
    world, npc = running(game()("npc"))
    world.load(game()("other"))
    assert world.reload(game(step=100)("npc")).halted == ()
    assert not list(world.step())
    assert npc.n == 103
    assert not caplog.records


def test_a_reload_leaves_another_kinds_closure_alone():
    world, shared = gp.World(), adding(1)
    (_, first), (_, second) = (agent(b.do(shared), world, name) for name in ("first", "second"))
    world.reload(b.kind("first", fields={"n": 0}, brain=b.do(adding(10))))
    world.step()
    assert (first.n, second.n) == (10, 1)


def test_a_refused_reload_keeps_the_old_functions():
    world, npc = agent(b.do(adding(1)))
    with pytest.raises(gp.DefinitionError):
        world.reload(b.kind("npc", fields={"n": 0}, brain=b.do(adding(10), when="nn")))
    world.step()
    assert npc.n == 1


def test_forks_rollbacks_and_recordings_agree(tmp_path):
    world, _ = running(game()("npc"), history=10)
    fork = world.fork()
    with world.record(tmp_path / "run.gumprec"):
        world.step(5)
    expected = world.checksum()
    world.rollback(4)
    world.step(4)
    fork.step(5)
    assert world.checksum() == fork.checksum() == expected
    assert gp.open_recording(tmp_path / "run.gumprec").world_at(8).checksum() == expected


def test_scenarios_and_plans_take_functions():
    spawn = b.spawn("npc", fields={"n": lambda me: 40})
    world = gp.load_scenario(b.scenario(kinds=[game()("npc")], spawn=[spawn]))
    world.step(2)
    assert world.entities("npc")[0].n == 42

    ways = [
        b.goap_action(name, effects={"won": True}, when=lambda me, ok=ok: ok)
        for name, ok in (("a", 0), ("b", 1))
    ]
    planner = b.kind("p", fields={"won": False}, brain=b.goap(goals=[b.goal("win", "won")], actions=ways))
    assert list(gp.plan(planner, max_depth=3).steps) == ["b"]


def test_the_inspector_tunes_a_built_kind():
    world, npc = agent(b.utility(*(b.action(f"a{n}", b.do(adding(n)), priority=n) for n in (1, 2))))
    editor, kind = Editor(world), world._simulation.definitions.kind("npc")
    priority = next(one for one in tunables(kind) if one.doc.value == 1)
    document, edit, _ = edit_of(editor.documents, kind, priority.id, 5)
    editor.edit(document.id, [edit])
    world.step()
    assert npc.n == 1
