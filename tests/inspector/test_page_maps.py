"""Terrain, hexes, links and fog on the inspector's page."""

import base64

import browsing
import pytest
from levels import house

import gumption as gp
from gumption.drawing.pictures.palette import at_night, terrain_colours
from gumption.inspector.methods import methods_for
from gumption.inspector.scenario import ScenarioSession
from gumption.navigation.grid.cell_map import bounds_of
from gumption.server.service import Service

ART = "~.......\n........\n........\n........"
NAME = "<b>water"
SCOUT = {
    "kind": "scout",
    "faction": "blue",
    "fields": {"goal": [0, 0]},
    "body": {"speed": 10},
    "senses": {"sight": {"range": 1.2}},
    "brain": {"move_to": "goal"},
}
COLOUR_AT = (
    """([x, y]) => [...document.getElementById("map").getContext("2d").getImageData(x, y, 1, 1).data]"""
)


@pytest.fixture(scope="module")
def browser():
    with browsing.browser() as one:
        yield one


def scouted(grid):
    world = gp.World(map=grid, tick_rate=10)
    world.load(SCOUT)
    world.spawn("scout", pos=grid.centre_of((1, 3)), goal=grid.centre_of((7, 3)))
    return world


@pytest.mark.parametrize(
    ("make", "options", "theme"),
    [
        (gp.Grid, {"y_up": True}, "light"),
        (gp.HexGrid, {"stagger": "even"}, "dark"),
        (gp.HexGrid, {"orientation": "flat", "y_up": True}, "light"),
    ],
)
def test_the_map_is_drawn_and_named_at_any_tick(browser, make, options, theme):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    grid = make.from_text(ART, terrain={"~": {"name": NAME, "cost": 0}}, **options)
    world, (low, high), water = scouted(grid), bounds_of(grid), terrain_colours(grid.terrains.values())[NAME]
    water = at_night(NAME, water) if theme == "dark" else water
    world.visible("blue")

    def place(cell):
        box, (x, y) = page.locator("#map").bounding_box(), grid.centre_of(cell) - (low + high) / 2
        scale = min((box["width"] - 24) / (high - low).x, (box["height"] - 24) / (high - low).y)
        return box["width"] / 2 + x * scale, box["height"] / 2 + y * scale * (-1 if grid.y_up else 1)

    def await_colour(cell, colour, same=True):
        test = (
            f"at => (({COLOUR_AT})(at).join() === '{','.join(map(str, colour))},255') === {str(same).lower()}"
        )
        for _ in range(600):
            if page.evaluate(test, list(place(cell))):
                return
            page.wait_for_timeout(50)
        pytest.fail(f"{cell} has the colour {page.evaluate(COLOUR_AT, list(place(cell)))}")

    def tip(cell):
        page.locator("#map").hover(position=dict(zip("xy", place(cell), strict=True)))
        return page.locator("#tip")

    with (
        gp.inspect(world, browser=False) as attached,
        browsing.page_in(browser, attached.url, color_scheme=theme) as page,
    ):
        expect(page.locator("#legend")).to_contain_text(NAME)
        await_colour((0, 0), water)
        expect(tip((0, 0))).to_have_text(f"{NAME} · impassable")
        world.step(10)
        world.map.set_cell(grid.centre_of((5, 1)), NAME)
        world.map.shut_link(world.map.add_link(grid.centre_of((2, 0)), grid.centre_of((4, 0)), "portal"))
        world.step()
        expect(page.locator("#legend")).to_contain_text("portal")
        await_colour((5, 1), water)
        expect(tip((4, 0))).to_have_text("portal 1 (shut)")

        page.get_by_label("Fog of war").select_option("blue")
        await_colour((0, 0), water, same=False)
        expect(tip((4, 3))).to_have_text("explored")
        page.locator("#tick").fill("0")
        page.keyboard.press("Enter")
        expect(page.locator("#legend")).not_to_contain_text("portal")
        expect(tip((5, 1))).to_have_text("unexplored")
        expect(tip((4, 3))).to_have_text("unexplored")


def test_a_scenario_knows_what_was_explored_before_its_fog_is_shown(tmp_path):
    session = ScenarioSession(tmp_path / "hall.yaml", lambda: scouted(gp.Grid.from_text(ART)))
    service, twin = Service(methods=methods_for(session)), scouted(gp.Grid.from_text(ART))
    twin.visible("blue")
    twin.step(4)
    service.call("inspect.step", {"ticks": 9}, False)
    fog = base64.b64decode(service.call("inspect.frame", {"tick": 4, "fog": "blue"}, False)["fog"])
    assert fog == twin.visible("blue").tobytes() and set(fog) == {0, 1, 2}


def test_the_page_shows_the_floor_of_the_selected_agent_or_of_the_menu(browser, tmp_path):
    from playwright.sync_api import expect

    level = house()
    level.add_box((11, 3.5, 8), (3, 1, 3))
    world = gp.World(map=level, dimensions=3, tick_rate=10)
    world.load(SCOUT | {"fields": {"goal": [3, 3, 13]}, "senses": {"sight": {"range": 5, "cone": 70}}})
    world.spawn("scout", pos=(3, 0, 13))

    def await_tip(text):
        for _ in range(300):
            page.locator("#map").hover()
            if (page.locator("#tip").text_content() or "").startswith(text):
                return
            page.wait_for_timeout(100)
        pytest.fail(page.locator("#tip").text_content())

    with gp.inspect(world, browser=False) as attached, browsing.page_in(browser, attached.url) as page:
        page.locator("#agents").get_by_text("scout").click()
        await_tip("height 0")
        world.step(100)
        await_tip("obstacle 1")
        page.screenshot(path=tmp_path / "upstairs.png")
        expect(page.locator("#floor option")).to_have_count(3)
        page.locator("#floor").select_option(index=1)
        await_tip("height 0")
