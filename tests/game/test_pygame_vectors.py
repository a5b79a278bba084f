import numpy as np
import pytest

import gumption as gp

ART = "\n......\n..#...\n......\n"
ROOM = [(0, 0), (6, 0), (6, 3), (0, 3)]


def plain(*parts):
    return parts


def test_fields_and_columns(world, pygame):
    v = pygame.Vector2
    one = world.spawn("runner", pos=v(1, 2))
    one.goal = v(3, 4)
    assert (one.pos, one.goal) == ((1, 2), (3, 4))
    two = world.spawn_many("runner", 2, pos=[v(1, 2), v(3, 4)], goal=v(5, 6))
    assert two["pos"].tolist() == [[1, 2], [3, 4]]
    assert two["goal"].tolist() == [[5, 6], [5, 6]]
    two["goal"] = (each for each in [v(7, 8), (9, 10)])
    two.add("goal", v(1, 1))
    assert two["goal"].tolist() == [[8, 9], [10, 11]]
    assert one.pos + v(1, 1) == (2, 3)
    assert v(1, 1) + one.pos == v(2, 3)
    assert v(one.pos) == v(1, 2)
    with pytest.raises(gp.FieldTypeError, match="vec2"):
        one.pos = pygame.Vector3(1, 2, 3)


def test_three_dimensions(pygame):
    world = gp.World(dimensions=3)
    world.load({"kind": "bird"})
    assert world.spawn("bird", pos=pygame.Vector3(1, 2, 3)).pos == (1, 2, 3)


def test_definitions(pygame):
    v = pygame.Vector2
    world = gp.World(tick_rate=10, globals={"exit": v(4, 5)})
    route = {"type": "list", "of": "vec2", "max": 4}
    brain = {"move_to": v(2, 0)}
    world.load(
        {"kind": "a", "fields": {"home": v(1, 2), "route": route}, "body": {"speed": 10}, "brain": brain}
    )
    agent = world.spawn("a", route=[v(1, 1), v(2, 2)])
    world.step(3)
    assert (world.globals.exit, agent.home, agent.pos) == ((4, 5), (1, 2), (2, 0))
    assert agent.route == [(1, 1), (2, 2)]


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_results_of_functions(pygame, batch, count):
    world = gp.World(history=2)
    world.load({"kind": "a", "fields": {"goal": [0, 0]}, "brain": {"set": {"goal": "spot()"}}})

    @world.function("spot", batch=batch)
    def spot(me):
        return [pygame.Vector2(3, 4)] * len(me) if batch else pygame.Vector2(3, 4)

    agents = world.spawn_many("a", count)
    world.step()
    assert agents["goal"].tolist() == [[3, 4]] * count


@pytest.mark.parametrize("kind", ["grid", "mesh", "graph"])
def test_questions_to_maps(pygame, kind):
    def answers(v):
        corners = [v(*corner) for corner in ROOM]
        if kind == "grid":
            level = gp.Grid.from_text(ART, origin=v(0, 0))
        elif kind == "mesh":
            hole = [v(2, 1), v(3, 1), v(3, 2), v(2, 2)]
            level = gp.NavMesh.from_polygons([corners], [hole], links=[(v(1, 1.5), v(4, 1.5), 0.5)])
        else:
            level = gp.WaypointGraph(corners, [(0, 1), (1, 2)])
        a, b = v(0.5, 1.5), v(5.5, 1.5)
        return [
            level.find_path(a, b).points,
            level.is_walkable(v(2.5, 1.5)),
            level.nearest_point(v(2.25, 1.5)),
            level.raycast(a, b),
            level.line_of_sight(a, b),
        ]

    assert answers(pygame.Vector2) == answers(plain)


def test_grid_edits_and_flow_fields(pygame):
    def answers(v):
        grid = gp.Grid.from_text(ART)
        grid.set_cell(v(0.5, 0.5), False)
        grid.set_cells([v(1.5, 0.5), v(2.5, 0.5)], 3)
        grid.set_area(v(4.5, 0.5), v(5.5, 0.5), False)
        flow = grid.flow_field(v(5.5, 2.5))
        found = [grid.costs, grid.cell_of(v(1.5, 2.5)), grid.centre_of(v(1, 2)), flow.direction(v(0.5, 1.5))]
        return [np.asarray(one).tolist() for one in (*found, flow.distance([v(0.5, 1.5), v(3.5, 2.5)]))]

    assert answers(pygame.Vector2) == answers(plain)


def test_noises_and_drawings(pygame):
    v = pygame.Vector2
    world = gp.World()
    world.load({"kind": "ear", "senses": {"hearing": {"range": 0}}})
    ear = world.spawn("ear")
    world.noise(v(3, 4), 6)
    world.step()
    assert ear.noise_pos == (3, 4)
    world.draw.circle(v(1, 2), 1)
    world.draw.line(v(1, 2), v(3, 4))
    world.draw.path([v(1, 2), v(3, 4)])
    assert [len(shape.points) for shape in world.shapes(layers="game")] == [1, 2, 2]
