import json
from pathlib import Path

import pytest

import gumption as gp
from gumption.demos import scenarios

CAMP = "scenario: camp\nglobals: {gain: 1, alarm: 0}\nkinds: [kinds/guard.yaml]\nspawn: [{kind: guard, count: 2}]\n"
GUARD = "fields: {hp: 0}\nbrain: {use: ../heal.yaml}\n"


@pytest.fixture
def camp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kinds").mkdir()
    Path("camp.yaml").write_text(CAMP)
    Path("kinds/guard.yaml").write_text(GUARD)
    Path("heal.yaml").write_text("add: {hp: globals.gain}\n")
    world = gp.load_scenario("camp.yaml")
    world.step()
    return world


def gain(world):
    guard = world.entities("guard")[0]
    before = guard.hp
    world.step()
    return guard.hp - before


def busy(brain, *others):
    world, halts = gp.World(), []
    for key in "dig", "sing":
        action = world.action(key)(lambda me: gp.RUNNING)
        action.on_halt(lambda me, key=key: halts.append(key))
    for other in others:
        world.load(other)
    return world, world.spawn(world.load({"kind": "elf", "brain": brain})), halts


@pytest.mark.parametrize("named", [None, "heal.yaml", "kinds/guard.yaml", "./kinds/../camp.yaml"])
def test_an_edited_subtree_reaches_every_agent_on_the_next_tick(camp, named):
    Path("heal.yaml").write_text("add: {hp: 10}\n")
    report = camp.reload(named)
    camp.step()
    assert camp.entities("guard")["hp"].tolist() == [11, 11]
    assert [file.name for file in report.files] == ["heal.yaml"]


def test_nothing_happens_if_nothing_was_edited(camp):
    before = camp.checksum()
    assert not camp.reload()
    assert camp.checksum() == before


def test_files_are_found_after_the_game_changes_folder(camp, tmp_path, monkeypatch):
    monkeypatch.chdir("kinds")
    assert camp.files == [
        tmp_path.resolve() / name for name in ("camp.yaml", "kinds/guard.yaml", "heal.yaml")
    ]
    (tmp_path / "heal.yaml").write_text("add: {hp: 3}\n")
    camp.reload()
    assert gain(camp) == 3


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("heal.yaml", "add: {hpp: 1}", r'(?s)heal.yaml:1.*Did you mean "hp"'),
        ("heal.yaml", "add: {hp: [", "heal.yaml"),
        ("heal.yaml", "do: shoot", "not registered"),
        ("kinds/guard.yaml", "kind: sentry\n" + GUARD, "no longer defined"),
        ("kinds/guard.yaml", "brain: {use: gone.yaml}", "there is no file"),
        ("camp.yaml", "", "is empty"),
        ("camp.yaml", "kind: guard", "no longer a scenario"),
        ("camp.yaml", CAMP.replace("gain", "gian"), "gain"),
    ],
)
def test_a_mistake_changes_nothing(camp, file, text, said):
    before, files = camp.checksum(), camp.files
    Path(file).write_text(text)
    with pytest.raises(gp.DefinitionError, match=said):
        camp.reload()
    assert (camp.checksum(), camp.files, camp.kinds) == (before, files, ["guard"])
    assert gain(camp) == 1


def test_globals_take_new_defaults_unless_they_were_set(camp):
    camp.globals.alarm = 7
    Path("camp.yaml").write_text(CAMP.replace("gain: 1, alarm: 0", "fog: 2, alarm: 1, gain: 4") + "seed: 9\n")
    report = camp.reload()
    assert (gain(camp), camp.globals.alarm, camp.globals.fog, camp.seed) == (4, 7, 2, 0)
    assert (report.added, report.reset, report.ignored) == (("globals.fog",), ("globals.gain",), ("seed",))
    Path("camp.yaml").write_text(CAMP)
    assert camp.reload().removed == ("globals.fog",)
    assert "fog" not in list(camp.globals)


def test_fields_are_kept_added_removed_and_retyped():
    world = gp.World()
    elf = world.spawn(world.load({"kind": "elf", "fields": {"hp": 5, "old": 1, "mood": 2}}))
    report = world.reload({"kind": "elf", "fields": {"new": 3, "hp": 9, "mood": "calm"}})
    assert (elf.hp, elf.new, elf.mood, world.spawn("elf").hp) == (5, 3, "calm", 9)
    assert (report.added, report.removed, report.reset) == (("elf.new",), ("elf.old",), ("elf.mood",))


def test_a_dict_stands_until_its_file_is_reloaded_by_path(camp):
    camp.reload({"kind": "guard", "fields": {"hp": 0}, "brain": {"add": {"hp": 5}}})
    Path("heal.yaml").write_text("add: {hp: 2}\n")
    camp.reload()
    assert gain(camp) == 5
    camp.reload("kinds/guard.yaml")
    assert gain(camp) == 2


def test_a_scenario_may_be_given_as_a_dict(camp):
    guard = {"kind": "guard", "fields": {"hp": 0}, "brain": {"add": {"hp": 6}}}
    assert "tent" in camp.reload({"kinds": [guard, {"kind": "tent"}]}).added
    assert (gain(camp), camp.files) == (6, [])


def test_a_subtree_that_nothing_uses_is_refused(camp):
    Path("other.yaml").write_text("wait: 1s")
    with pytest.raises(gp.DefinitionError, match="no loaded definition uses"):
        camp.reload("other.yaml")


def test_the_fields_given_with_a_load_stay(tmp_path):
    (file := tmp_path / "guard.json").write_text(json.dumps({"brain": {"add": {"hp": 1}}}))
    world = gp.World()
    world.spawn(world.load(file, fields={"hp": 0}))
    file.write_text(json.dumps({"brain": {"add": {"hp": 2}}}))
    world.reload()
    assert gain(world) == 2
    world.reload({"kind": "guard", "brain": {"add": {"hp": 3}}})
    assert gain(world) == 3


def test_a_running_action_carries_on_until_it_is_removed():
    world, elf, halts = busy([{"do": "dig", "name": "work"}])
    world.step()
    assert not world.reload({"kind": "elf", "brain": [{"do": "dig", "name": "work"}, {"do": "sing"}]}).halted
    assert not list(world.step())
    report = world.reload({"kind": "elf", "brain": [{"do": "sing"}]})
    assert (report.halted, halts) == (((elf.id, "dig"),), ["dig"])
    assert "Halted: dig (1)" in str(report)
    assert [one.type for one in world.step()] == ["action_cancelled", "action_started"]


def test_a_state_carries_on_until_it_is_removed():
    def chart(**states):
        return {"chart": {"states": states}}

    first, work = {"transitions": [{"to": "Work"}]}, {"run": {"do": "dig"}}
    world, elf, halts = busy(chart(Start=first, Work=work))
    world.step(3)
    world.reload({"kind": "elf", "brain": chart(Rest={}, Start=first, Work=work)})
    world.step()
    assert (list(world.entities(state="Work")), halts) == ([elf], [])
    world.reload({"kind": "elf", "brain": chart(Rest={})})
    world.step()
    assert (list(world.entities(state="Rest")), halts) == ([elf], ["dig"])


def test_a_removed_action_frees_its_claim():
    sleep = {"name": "sleep", "targets": "nearby(bed, 5)", "claim": 1, "run": {"do": "dig"}}
    idle = {"name": "idle", "priority": 0.1, "run": {"do": "sing"}}
    brain = {"utility": {"actions": [sleep, idle]}}
    world, elf, _ = busy(brain, {"kind": "bed"}, {"kind": "orc", "brain": brain})
    world.spawn("bed")
    world.step()
    orc = world.spawn("orc")
    world.step(2)
    assert (elf.choice, orc.choice) == ("sleep", "idle")
    assert world.reload({"kind": "elf", "brain": {"utility": {"actions": [idle]}}}).kinds == ("elf",)
    world.step(2)
    assert (elf.choice, orc.choice) == ("idle", "sleep")


def test_an_action_set_is_replaced_for_those_who_were_granted_it():
    def chores(key):
        return {"action_set": "chores", "actions": [{"name": key, "run": {"do": key}}]}

    idle = {"name": "idle", "priority": 0.1, "run": {"wait": "1s"}}
    world, elf, halts = busy({"utility": {"actions": [idle]}}, chores("dig"))
    elf.grant("chores")
    world.step()
    world.reload(chores("sing"))
    world.step()
    assert (elf.choice, halts) == ("sing", ["dig"])


@pytest.mark.parametrize("name", scenarios())
def test_an_edited_comment_leaves_a_demo_on_its_course(name, tmp_path):
    (file := tmp_path / "demo.yaml").write_bytes(text := scenarios()[name].read_bytes())
    edited, control = gp.load_scenario(file), gp.load_scenario(file)
    for number in range(3):
        edited.step(40)
        file.write_bytes(text + b"# %d\n" % number)
        report = edited.reload()
        assert report.kinds and not (report.added or report.removed or report.reset or report.ignored)
    edited.step(40)
    control.step(160)
    assert edited.checksum() == control.checksum()


def test_an_edited_stealth_brain_takes_effect(tmp_path):
    text = scenarios()["stealth"].read_text(encoding="utf-8")
    (file := tmp_path / "stealth.yaml").write_text(text, encoding="utf-8")
    world = gp.load_scenario(file)
    world.step(10)
    assert not world.entities(state="Wounded")
    file.write_text(text.replace("when: hp < 50,", "when: sqrt(hp) < 50,"), encoding="utf-8")
    world.reload()
    world.step()
    wounded = world.entities(state="Wounded")
    world.step(30)
    assert wounded
