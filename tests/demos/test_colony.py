import io
import logging
from collections import Counter

import numpy as np
import pytest

import gumption as gp
from gumption.demos import scenarios

FILE = scenarios()["colony"]
# So few that they compete for every load, bed and place in a stockpile, and that raiders get through.
SCARCE = {"colonist": 24, "miner": 6, "mason": 6, "stone": 60, "food": 60, "vein": 1, "bush": 1}
SCARCE |= {"stone_pile": 2, "larder": 2, "bed": 3}


def column(world, tag, field):
    return [value for kind in KINDS.get(tag, [tag]) for value in world.entities(kind)[field]]


KINDS = {"person": ["colonist", "miner", "mason", "raider"], "settler": ["colonist", "miner", "mason"]}


def totals(world):
    """Of stone and of food, wherever it is."""
    bags = column(world, "person", "bag") + column(world, "camp", "bag")
    found = []
    for material, deposit, pile in ("stone", "vein", "stone_pile"), ("food", "bush", "larder"):
        used = column(world, "site", "stones") if material == "stone" else [world.globals.eaten]
        held = [bag.get(material, 0) for bag in bags]
        amounts = [*column(world, deposit, "left"), *column(world, pile, "stock"), *held, *used]
        assert min(amounts) >= 0 and min(column(world, pile, "room")) >= 0
        found.append(sum(amounts) + len(world.entities(material)))
    return found


def built(world):
    sites = world.entities("site")
    return np.array(sites["pos"])[sites["stones"] == 3]


def check(world, expected):
    assert totals(world) == expected, f"on tick {world.tick}"
    walls = np.argwhere(world.map.terrain_cells == list(world.map.terrains).index("wall"))[:, ::-1]
    assert sorted(walls.tolist()) == sorted(built(world).astype(int).tolist())


class Day:
    def __init__(self):
        self.world = world = gp.load_scenario(FILE)
        self.done, self.types, self.dropped, self.warnings = Counter(), Counter(), 0, []
        self.shifts_at_work = set()
        handler = logging.Handler(logging.WARNING)
        handler.emit = self.warnings.append
        logging.getLogger("gumption").addHandler(handler)
        try:
            expected = totals(world)
            for _ in range(2400):
                self.note(world.step())
                check(world, expected)
        finally:
            logging.getLogger("gumption").removeHandler(handler)

    def note(self, events):
        self.types.update(event.type for event in events)
        for event in events.of("emitted"):
            self.done[event.name] += 1
            if event.name == "mined" and event.entity.on_duty:
                self.shifts_at_work.add((int(self.world.globals.hour), event.entity.shift))
        fallen = {event.entity for event in events.of("despawned")}
        self.dropped += sum(event.target in fallen for event in events.of("spawned"))


@pytest.fixture(scope="module")
def day():
    """It checks on every tick that nothing is lost or duplicated."""
    return Day()


def test_every_activity_happens(day):
    least = {
        "stocked": 1000,
        "mined": 200,
        "built": 120,
        "ate": 200,
        "slept": 100,
        "chatted": 200,
        "stole": 3,
    }
    assert not Counter(least) - day.done
    assert day.done["raid"] == 1 and day.done["escaped"] and day.types["attack_hit"] > 30
    assert day.world.globals.fallen and day.dropped


def test_nothing_fails_again_and_again_or_is_refused(day):
    assert not day.warnings and not day.types["write_refused"]


def test_two_shifts_of_the_three_work_at_each_hour(day):
    shifts = {hour: {shift for at, shift in day.shifts_at_work if at == hour} for hour in (4, 12, 20)}
    assert shifts == {4: {1, 2}, 12: {0, 1}, 20: {0, 2}}


def test_a_friend_is_the_one_who_is_liked_best(day):
    befriended = [one for one in day.world.entities(tag="colonist") if one.friend]
    assert len(befriended) > 100 and any(len(one.opinion) > 1 for one in befriended)
    assert all(one.opinion[one.friend] == max(one.opinion.values()) for one in befriended)


def test_walls_block_paths_and_sight_and_trap_nobody(day):
    level, outside, inside = day.world.map, (52.5, 42.5), (52.5, 46.5)
    assert gp.load_scenario(FILE).map.line_of_sight(outside, inside)
    assert not level.line_of_sight(outside, inside) and level.find_path(outside, inside).length > 15
    assert all(level.is_walkable(pos) for pos in column(day.world, "settler", "pos"))


def test_a_hauler_says_what_it_holds():
    world = gp.load_scenario(FILE, counts=SCARCE)
    world.step(20)
    hauler = next(one for one in world.entities("colonist") if one.choice == "haul")
    held = {claim.entity.kind: claim for claim in world.claims(holder=hauler)}
    assert held.keys() in ({"stone", "stone_pile"}, {"food", "larder"})
    assert all(str(claim.entity.id) in str(hauler.why()) for claim in held.values())


def test_why_leaves_out_a_query_that_was_skipped():
    world = gp.load_scenario(FILE, counts=SCARCE)
    world.step()
    fed = next(one for one in world.entities("colonist") if one.hunger < 50)
    (line,) = (line for line in str(fed.why()).splitlines() if "when hunger > 50" in line)
    assert "(hunger = " in line and "None" not in line


def test_nothing_is_lost_across_saves_and_rollbacks(caplog):
    world, spare, control = (gp.load_scenario(FILE, counts=SCARCE) for _ in range(3))
    for one in world, control:
        one.entities("stone_pile")["room"] = one.entities("larder")["room"] = 8
    expected, walls_undone = totals(world), 0
    for _ in range(16):
        world.keep_history(40)
        for ticks, back in (60, 35), (75, 0):
            for _ in range(ticks):
                assert not world.step().of("write_refused")
                check(world, expected)
            walls = len(built(world))
            world.rollback(back)
            check(world, expected)
            walls_undone += walls - len(built(world))
        world.save(file := io.BytesIO())
        file.seek(0)
        assert spare.resume(file).exact
        world, spare = spare, world
        check(world, expected)
        control.step(100)
        assert world.checksum() == control.checksum()
    assert walls_undone and world.globals.fallen and not caplog.records
