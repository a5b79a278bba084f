from typing import NamedTuple

import numpy as np
import pytest

import gumption as gp
from gumption.demos import scenarios
from gumption.documents.read import read_document

FILE = scenarios()["skirmish"]
RADII = {"infantry": 0.4, "cavalry": 0.6, "tank": 1.1, "flyer": 0.8}
SIDES = ("blue", "red")
TENTH = {f"{side}_{arm}": count for side in SIDES for arm, count in zip(RADII, (77, 18, 4, 2), strict=True)}


class Frame(NamedTuple):
    tick: int
    pos: dict
    hits: int
    shots_over_water: set
    fog: np.ndarray


def positions(world):
    return {kind: np.array(world.entities(kind)["pos"]) for kind in TENTH}


@pytest.fixture(scope="module")
def frames():
    """The whole armies every two seconds, through the gaps and into the battle."""
    world, found = gp.load_scenario(FILE), []
    for _ in range(14):
        hits = len(world.step(30).of("attack_hit"))
        shots = set()
        for _ in range(10):
            for hit in world.step().of("attack_hit"):
                hits += 1
                a, b = hit.entity.pos, hit.target.pos
                if (b - a).length < 14 and world.map.terrain_at((a + b) / 2) == "water":
                    shots.add(hit.entity.kind)
        found.append(Frame(world.tick, positions(world), hits, shots, world.visible("blue")))
    return found


def on_foot(frame):
    return {kind: at for kind, at in frame.pos.items() if not kind.endswith("flyer")}


def ground_under(points):
    level = read_document(FILE).plain()["map"]
    columns, rows = (np.concatenate([*points]) // level["cell_size"]).astype(int).T
    assert min(columns.min(), rows.min()) >= 0
    return set(np.array([list(row) for row in level["text"].split()])[rows, columns])


def army(frame, side):
    return np.concatenate([frame.pos[f"{side}_{arm}"] for arm in RADII])


def test_two_armies_of_a_thousand_start_apart_and_meet_at_a_front(frames):
    first, last = frames[0], frames[-1]
    assert [len(army(first, side)) for side in SIDES] == [1000, 1000]
    assert army(first, "red")[:, 0].min() - army(first, "blue")[:, 0].max() > 90
    assert first.hits == 0 and last.hits > 100
    assert np.percentile(army(last, "blue")[:, 0], 90) < np.percentile(army(last, "red")[:, 0], 10)


def test_tanks_come_through_the_gaps_ahead_of_their_infantry(frames):
    before_contact = next(frame for frame in frames if frame.tick == 320)
    for gap in 32, 54, 76:
        tanks, infantry = (
            at[(at[:, 0] > 56) & (abs(at[:, 1] - gap) < 11), 0]
            for at in (before_contact.pos["blue_tank"], before_contact.pos["blue_infantry"])
        )
        assert len(tanks) == 6 and tanks.min() > max(72, np.percentile(infantry, 75))


def test_only_flyers_pass_over_walls_and_water(frames):
    assert ground_under(at for frame in frames for at in on_foot(frame).values()) == set(".,=")
    for side in SIDES:
        assert ground_under(frame.pos[f"{side}_flyer"] for frame in frames) >= set("#~")


def test_tanks_shoot_across_the_river(frames):
    assert set().union(*(frame.shots_over_water for frame in frames)) >= {"blue_tank", "red_tank"}


def test_the_fog_lifts_from_the_river_and_stays_on_the_enemy_camp(frames):
    first, last = frames[0].fog, frames[-1].fog
    assert not first[:, 20:].any() and (first[:, :6] == 2).mean() > 0.9
    assert (last[:, 23:25] == 2).all() and (last[:, 0] == 1).all() and not last[:, 36:].any()


def test_few_bodies_overlap(frames):
    for frame in frames[1::2]:
        x, y = np.concatenate([*on_foot(frame).values()]).T
        radii = np.concatenate([[RADII[kind.split("_")[1]]] * len(at) for kind, at in on_foot(frame).items()])
        apart = np.hypot(x - x[:, None], y - y[:, None]) / (radii + radii[:, None])
        np.fill_diagonal(apart, np.inf)
        assert (apart.min(axis=1) < 0.8).mean() < 0.02, frame.tick


def test_a_tenth_of_the_armies_fight_a_round_to_its_end_and_begin_another():
    world = gp.load_scenario(FILE, counts=TENTH)
    story = {side: [] for side in SIDES}
    for _ in range(25):
        for event in world.step(100).of("state_entered"):
            if event.entity.kind.endswith("commander") and event.name != "Battle":
                story[event.entity.kind.split("_")[0]].append(event.name)
    rounds = sorted(states[:8] for states in story.values())
    assert rounds == [
        ["FormUp", "Advance", "Engage", "Reinforce", outcome, "Regroup", "FormUp", "Advance"]
        for outcome in ("FallBack", "Hold")
    ]
    wins = [world.globals[f"{side}_wins"] for side in SIDES]
    assert wins == [story[side].count("Hold") for side in SIDES]


def test_a_battle_goes_the_same_way_after_a_restore():
    world = gp.load_scenario(FILE, counts=TENTH)
    world.step(360)
    before = world.snapshot()
    assert world.step(150).of("attack_hit")
    checksum = world.checksum()
    world.restore(before)
    world.step(150)
    assert world.checksum() == checksum
