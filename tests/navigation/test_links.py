"""Links on every kind of map: the search, the events, `on_link` and capacity, and a platformer's links."""

import itertools
import math

import numpy as np
import pytest

import gumption as gp

NEAR, FAR, START, GOAL = (4.5, 2.5), (8.5, 2.5), (0.5, 2.5), (12.5, 2.5)
BODIES = [{}, {"radius": 0.3, "avoid": True, "acceleration": 20}, {"radius": 0.3, "moved_by": "game"}]


def chasm(kind):
    cells = np.ones((6, 14), bool)
    cells[:, 5:8] = False
    if kind == "waypoints":
        return gp.WaypointGraph([START, NEAR, FAR, GOAL], [(0, 1), (2, 3)])
    if kind == "hexes":
        cells[:, 5] = True
        cells[:, 6:8] = False
        return gp.HexGrid(cells)
    return gp.NavMesh.from_grid(gp.Grid(cells)) if kind == "mesh" else gp.Grid(cells)


each_map = pytest.mark.parametrize("kind", ["grid", "hexes", "mesh", "waypoints"])


def world_of(level, brain=None, **body):
    world = gp.World(map=level, tick_rate=20)
    brain = [brain or {"move_to": "goal"}, {"set": {"done": True}}, {"wait": "999s"}]
    fields = {"goal": list(GOAL), "done": False, "seen": [0, 0]}
    world.load({"kind": "npc", "fields": fields, "body": {"speed": 4, **body}, "brain": brain})
    return world


def play(world, ticks, is_moved_by_game=False):
    events = []
    for _ in range(ticks):
        events += [
            event for event in world.step() if event.type.startswith("link") or event.type == "emitted"
        ]
        if is_moved_by_game:
            npcs = world.entities("npc")
            npcs["pos"] = npcs["pos"] + npcs["velocity"] / 20
    return events


@each_map
def test_a_link_is_used_priced_shut_opened_and_removed(kind):
    level = chasm(kind)
    assert not level.find_path(START, GOAL)
    link = level.add_link(NEAR, FAR, "rope", cost=10)
    path = level.find_path(START, GOAL)
    ((leg, id_, type_, start, end),) = path.links
    assert (id_, type_, start, end) == (link, "rope", NEAR, FAR) and path.points[leg : leg + 2] == [NEAR, FAR]
    assert path.cost == pytest.approx(18)
    assert level.find_path(START, GOAL, costs={"rope": 2}).cost == pytest.approx(28)
    assert not level.find_path(START, GOAL, costs={"rope": 0}) and not level.find_path(GOAL, START)
    assert level.reachable(START, 30).points[:, 0].max() > 10 > level.reachable(START, 13).points[:, 0].max()
    assert level.find_path(START, (99, 2.5), partial=True).points[-1].x > 12
    level.shut_link(link)
    assert not level.find_path(START, GOAL) and not level.links[0].is_open
    level.open_link(link)
    assert level.find_path(START, GOAL)
    level.remove_link(link)
    assert not level.find_path(START, GOAL) and level.links == []
    assert level.add_link(NEAR, FAR, both_ways=True) != link
    assert level.find_path(GOAL, START).links[0][3:] == (FAR, NEAR)


@pytest.mark.parametrize("seed", range(8))
def test_the_search_over_links_agrees_with_floyd_and_warshall(seed):
    random = np.random.default_rng(seed)
    cells = (random.random((9, 11)) > 0.4) * random.choice([1.0, 3.0][: 1 + seed % 2], (9, 11))
    grid = (gp.HexGrid if seed > 5 else gp.Grid)(cells)
    floor = [grid.centre_of(cell) for cell in np.argwhere(cells)[:, ::-1].tolist()]
    paths = [[grid.find_path(a, b, smooth=False) for b in floor] for a in floor]
    best = np.array([[path.cost if path else math.inf for path in row] for row in paths])
    for _ in range(6 if seed % 4 < 2 else 30):
        (a, b), cost, both = (
            random.choice(len(floor), 2, replace=False),
            random.uniform(0, 9),
            random.random() < 0.3,
        )
        grid.add_link(floor[a], floor[b], cost=cost, both_ways=both)
        best[a, b], best[b, a] = min(best[a, b], cost), min(best[b, a], cost if both else math.inf)
    for k in range(len(floor)):
        best = np.minimum(best, best[:, k : k + 1] + best[k])
    for a, b in random.integers(len(floor), size=(60, 2)):
        rough, smooth = (grid.find_path(floor[a], floor[b], smooth=smooth) for smooth in (False, True))
        assert (rough.cost if rough else math.inf) == pytest.approx(best[a, b])
        assert bool(smooth) == bool(rough) and smooth.cost <= best[a, b] + 1e-9
        assert grid.flow_field(floor[b]).distance(floor[a]) == pytest.approx(best[a, b])
        assert (grid.find_path(floor[a], floor[b], budget=0).status == "unreachable") == (not rough)


@each_map
@pytest.mark.parametrize("body", BODIES)
def test_a_body_crosses_by_itself_with_an_event_at_each_end(kind, body):
    world = world_of(chasm(kind), **body)
    link, npc = world.map.add_link(NEAR, FAR), world.spawn("npc", pos=START)
    entered, left = play(world, 120, "moved_by" in body)
    assert [(event.type, event.name, event.data) for event in (entered, left)] == [
        (type_, "jump", {"link": link}) for type_ in ("link_entered", "link_left")
    ]
    assert npc.done and 15 <= left.tick - entered.tick <= 27


@each_map
@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize(
    "then", [{"set": {"pos": "link_end"}}, {"wait": "1s"}, {"move_to": "link_end"}], ids=str
)
def test_on_link_runs_its_node_once_and_the_move_carries_on(kind, body, then):
    jump = [{"set": {"seen": "link_end - link_start"}}, {"emit": "hop"}, {"wait": "500ms"}, then]
    world = world_of(
        chasm(kind), {"move_to": "goal", "on_link": {"jump": jump, "ladder": {"emit": "climb"}}}, **body
    )
    world.map.add_link(NEAR, FAR)
    npc = world.spawn("npc", pos=START)
    events = play(world, 28, "moved_by" in body)
    assert math.dist(npc.pos, NEAR) < 0.6 and "on a jump link" in str(npc.why())
    snapshot = world.snapshot()
    events += play(world, 120, "moved_by" in body)
    assert [event.name if event.type == "emitted" else event.type for event in events] == [
        "link_entered",
        "hop",
        "link_left",
    ]
    assert npc.done and npc.seen == (4, 0)
    checksum = world.checksum()
    world.restore(snapshot)
    play(world, 120, "moved_by" in body)
    assert world.checksum() == checksum


def test_a_body_stays_in_the_air_while_its_node_runs_and_is_released_when_that_is_halted():
    jump = [{"set": {"pos": "(link_start + link_end) / 2"}}, {"wait": "99s"}]
    world = world_of(chasm("grid"), {"timeout": "3s", "run": {"move_to": "goal", "on_link": {"jump": jump}}})
    world.map.add_link(NEAR, FAR, capacity=1)
    npc = world.spawn("npc", pos=START)
    assert len(play(world, 55)) == 1 and npc.pos == (6.5, 2.5)
    assert play(world, 20)[0].type == "link_left"


def test_a_move_fails_with_its_on_link():
    world = world_of(
        chasm("grid"), {"select": [{"move_to": "goal", "on_link": {"jump": {"check": False}}}, {"wait": 0}]}
    )
    world.map.add_link(NEAR, FAR)
    npc = world.spawn("npc", pos=START)
    play(world, 40)
    assert (npc.done, npc.move_status, npc.pos) == (True, "blocked", NEAR)


@pytest.mark.parametrize("body", BODIES[:2])
@pytest.mark.parametrize("capacity", [1, 2])
def test_a_link_takes_so_many_at_a_time_and_its_queue_does_not_give_up(body, capacity):
    world = world_of(chasm("grid"), **body)
    world.map.add_link(NEAR, FAR, "ladder", both_ways=True, capacity=capacity)
    starts = [(0.5 + i % 3, 0.5 + i // 3) for i in range(15)] + [(12.5, 0.5), (12.5, 4.5)]
    npcs = world.spawn_many("npc", 17, pos=starts, goal=[((x + 10) % 20, y) for x, y in starts])
    on_link = most = 0
    for _ in range(700):
        on_link += sum(1 if event.type == "link_entered" else -1 for event in play(world, 1))
        most = max(most, on_link)
        assert "blocked" not in npcs["move_status"]
        assert np.sum(abs(npcs["pos"][:, 0] - 6.5) < 1.4) <= capacity
        if world.tick == 40:
            assert any("waiting_for" in str(npc.why()) or "waiting for" in str(npc.why()) for npc in npcs)
    assert most == capacity and npcs["done"].all()


@pytest.mark.parametrize("body", BODIES[:2])
def test_a_link_that_is_shut_turns_back_those_before_it_but_not_one_who_is_on_it(body):
    world = world_of(chasm("grid"), **body)
    link = world.map.add_link(NEAR, FAR)
    ahead, behind = world.spawn("npc", pos=(4, 2.5)), world.spawn("npc", pos=START)
    play(world, 12)
    world.map.shut_link(link)
    play(world, 80)
    assert ahead.done and (behind.move_status, behind.pos.x < 4) == ("unreachable", True)


def test_links_roll_back():
    level = chasm("grid")
    first = level.add_link(NEAR, FAR)
    world = world_of(level)
    snapshot, checksum, links = world.snapshot(), world.checksum(), world.map.links
    world.map.remove_link(first)
    second = world.map.add_link(FAR, NEAR, "drop")
    assert world.checksum() != checksum and level.links == links
    world.restore(snapshot)
    assert (world.checksum(), world.map.links) == (checksum, links)
    assert world.map.add_link(FAR, NEAR) == second


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((NEAR, (99, 0)), "end of the link"),
        ((NEAR, NEAR), "must lead somewhere"),
        ((NEAR, (math.nan, 0)), "finite"),
        ((NEAR, FAR, ""), "type"),
        ((NEAR, FAR, "jump", -1), "cost"),
        ((NEAR, FAR, "jump", None, "yes"), "both_ways"),
        ((NEAR, FAR, "jump", None, True, 0), "capacity"),
    ],
)
@pytest.mark.parametrize("kind", ["grid", "mesh"])
def test_a_bad_link_is_refused_whole(kind, arguments, words):
    level = chasm(kind)
    with pytest.raises(gp.UsageError, match=words):
        level.add_link(*arguments)
    with pytest.raises(gp.UsageError, match="no link"):
        level.shut_link(1)


SIDE_ON = """
    ....................
    ...............H....
    .............##H##..
    ...............H....
    ........###....H....
    ...............H....
    #####..#######.H...#
    #####..#############
"""


def platformer(height=2, reach=3):
    return gp.Grid.from_text(SIDE_ON, terrain={"H": "ladder"}).link_platforms(height, reach)


def types_between(level, start, goal, **costs):
    path = level.find_path(level.centre_of(start), level.centre_of(goal), costs=costs)
    return [link.type for link in path.links] if path else None


def test_a_platformer_walks_only_on_ground_and_jumps_drops_and_climbs():
    level = platformer()
    assert [level.terrain_at(level.centre_of((0, row))) for row in (4, 5, 6)] == ["air", "floor", "wall"]
    assert level.line_of_sight((0.5, 0.5), (9.5, 3.5))
    assert types_between(level, (0, 5), (12, 5)) == ["jump"]
    assert types_between(platformer(reach=2), (0, 5), (12, 5)) is None
    assert types_between(level, (12, 5), (9, 3)) == ["jump"]
    assert types_between(platformer(height=1.5), (12, 5), (9, 3), ladder=0) is None
    assert types_between(level, (9, 3), (11, 5)) == ["drop"]
    assert set(types_between(level, (16, 6), (17, 1), jump=0)) == {"ladder"}
    assert level.find_path((0.5, 0.5), (9.5, 0.5), costs={"air": 1}).length == 9
    for link in level.links:
        assert link.type != "jump" or (link.start.y - link.end.y <= 2 and abs(link.start.x - link.end.x) <= 3)


def test_a_platformers_links_follow_an_edit_and_roll_back():
    world = world_of(platformer())
    level, snapshot, links = world.map, world.snapshot(), world.map.links
    assert level.link_platforms(2, 3).links == links
    level.set_area((5, 6), (6, 6), "wall")
    level.link_platforms(2, 3)
    assert types_between(level, (0, 5), (12, 5)) == []
    world.restore(snapshot)
    assert level.links == links and types_between(level, (0, 5), (12, 5)) == ["jump"]


@pytest.mark.parametrize("body", BODIES[:2])
def test_an_enemy_crosses_a_platformer_and_is_off_the_ground_only_on_links(body):
    world = world_of(platformer(), **body)
    npc, on_link = world.spawn("npc", pos=(0.5, 5.5), goal=(17.5, 1.5)), 0
    for _ in range(250):
        on_link += sum(1 if event.type == "link_entered" else -1 for event in play(world, 1))
        assert on_link or world.map.terrain_at(npc.pos) == "floor"
    assert npc.done


def test_no_jump_leads_through_a_wall_or_a_low_ceiling():
    for art in ("..#..\n..#..\n..#..\n#####", "#######\n.......\n##...##"):
        level = gp.Grid.from_text(art).link_platforms(2, 5)
        assert not any(
            itertools.starmap(lambda *link: link[3] == "jump" and abs(link[1].x - link[2].x) > 1, level.links)
        )
