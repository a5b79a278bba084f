"""The inspector's page in Chromium, served by the real command."""

import re
import subprocess
import sys
from contextlib import contextmanager

import browsing
import pytest

import gumption as gp

YARD = """\
scenario: yard
tick_rate: 10
map:
  text: |
    ####################
    #..................#
    #..................#
    #..................#
    #..................#
    ####################
kinds:
  - kind: guard
    faction: guards
    fields: {courage: 0.9}
    body: {speed: 0.2, radius: 0.4}
    senses:
      attitudes: {thieves: hostile}
      sight: {range: 6, cone: 360}
    brain:
      chart:
        states:
          Watch:
            transitions: [{to: Chase, when: threat_visible}]
          Chase:
            run:
              utility:
                every: 100ms
                actions:
                  - name: pursue
                    considerations: [{input: courage, curve: Linear}]
                    run: {wait: 100ms}
                  - name: call_for_help
                    priority: 0.5
                    run: {wait: 100ms}
  - kind: thief
    faction: thieves
    fields: {loot: [6, 3]}
    body: {speed: 4, radius: 0.4}
    brain: {move_to: loot}
spawn:
  - {kind: guard, fields: {pos: [3, 3]}}
  - {kind: thief, fields: {pos: [17, 3]}}
"""
CROWD = """\
scenario: crowd
kinds:
  - {kind: walker, fields: {pos: [0, 0]}, brain: {wait: 1s}}
  - {kind: mayor, fields: {pos: [0, 0]}, brain: {wait: 1s}}
spawn:
  - {kind: walker, count: 10000, fields: {pos: "vec2(uniform(0, 500), uniform(0, 500))"}}
  - {kind: mayor, fields: {pos: [250, 250]}}
"""
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with browsing.browser() as one:
        yield one


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@contextmanager
def inspector(path, *options):
    command = [
        sys.executable,
        "-m",
        "gumption",
        "inspect",
        str(path),
        "--no-browser",
        "--port",
        "0",
        *options,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.kill()


@contextmanager
def attached_to(path):
    """Quicker to start than the command, for tests that run no ticks."""
    with gp.inspect(gp.load_scenario(path), browser=False) as attached:
        yield attached.url, None


@pytest.fixture
def visit(browser, tmp_path):
    """Opens the page on a scenario's text. An error in the console fails the test."""

    @contextmanager
    def visit(text, serve=inspector, **options):
        path = tmp_path / "yard.yaml"
        path.write_text(text, encoding="utf-8")
        size = {"width": 1366, "height": 768}
        with (
            serve(path) as (url, _),
            browsing.page_in(browser, "about:blank", viewport=size, **options) as page,
        ):
            errors, addresses = [], []
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on("request", lambda request: addresses.append(request.url))
            page.goto(url)
            yield page
            assert not errors
            assert all(address.startswith(url.partition("#")[0]) for address in addresses)

    return visit


def row(page, text):
    return page.locator("#agents").get_by_role("option").filter(has_text=text)


def break_on(page, kind, value):
    page.get_by_label("Break on").select_option(kind)
    page.get_by_label("Breakpoint", exact=True).fill(value)
    page.get_by_role("button", name="Add").click()


def picture(page):
    return page.evaluate("document.getElementById('map').toDataURL()")


def wait_for_another_picture(page, before):
    for _ in range(200):
        if picture(page) != before:
            return
        page.wait_for_timeout(50)
    pytest.fail("the map did not change")


def test_a_designer_finds_why_a_guard_gave_chase_and_changes_its_mind(visit, expect, tmp_path):
    with visit(YARD) as page:
        panel, tick = page.locator("#panel"), page.locator("#tick")
        break_on(page, "state", "Chase")
        expect(page.locator("#breakpoint-list")).to_contain_text("Chase")
        page.get_by_role("button", name="Play").click()
        expect(page.locator("#hit")).to_contain_text(re.compile(r"guard \d+ enters Chase"))
        expect(row(page, "guard")).to_have_attribute("aria-selected", "true")
        began = int(tick.input_value())
        page.keyboard.press("Shift+ArrowRight")
        expect(tick).to_have_value(str(began + 10))

        page.locator("#spans").get_by_text("Watch").click()
        expect(row(page, "guard")).to_contain_text("Watch")
        assert 0 < int(tick.input_value()) < began
        expect(page.locator("#panel-why")).to_contain_text("threat_visible")
        page.keyboard.press("]")
        expect(tick).to_have_value(str(began))
        expect(panel.locator(".p-reasons")).to_contain_text("threat_visible")

        page.get_by_role("button", name="Latest").click()
        expect(tick).to_have_value(str(began + 10))
        expect(panel.locator(".p-doing")).to_contain_text("pursue")
        page.get_by_role("tab", name="Tune").click()
        panel.locator(".is-curve select").first.select_option("AntiLinear")
        page.get_by_role("button", name="Save…").click()
        expect(page.get_by_role("dialog").locator("ins")).to_contain_text("curve: AntiLinear")
        page.get_by_role("dialog").get_by_role("button", name="Close").click()
        page.get_by_role("button", name="Play").click()
        expect(panel.locator(".p-doing")).to_contain_text("call_for_help")

        page.keyboard.press("Home")
        page.get_by_role("button", name="Rewind here").click()
        expect(page.locator("#timeline")).to_have_attribute("aria-valuemax", "0")
        page.keyboard.press("Space")
        expect(page.locator("#hit")).to_contain_text(f"Stopped at tick {began}")
        expect(panel.locator(".p-doing")).to_contain_text("call_for_help")
    assert (tmp_path / "yard.yaml").read_text(encoding="utf-8") == YARD


def test_the_map_picks_pans_zooms_and_hides_layers(visit, expect):
    with visit(YARD, attached_to, color_scheme="dark") as page:
        expect(row(page, "guard")).to_be_visible()
        box = page.locator("#map").bounding_box()
        cell = (box["width"] - 24) / 20
        x, y = box["x"] + 12 + 17 * cell, box["y"] + box["height"] / 2
        page.mouse.click(x, y)
        expect(row(page, "thief")).to_have_attribute("aria-selected", "true")
        page.keyboard.press("Escape")
        expect(row(page, "thief")).to_have_attribute("aria-selected", "false")

        page.mouse.down()
        page.mouse.move(x - 100, y + 60, steps=3)
        page.mouse.up()
        before = picture(page)
        page.mouse.wheel(0, 300)
        wait_for_another_picture(page, before)
        page.mouse.click(x - 100, y + 60)
        expect(row(page, "thief")).to_have_attribute("aria-selected", "true")
        page.keyboard.press("ArrowUp")
        expect(row(page, "guard")).to_have_attribute("aria-selected", "true")

        for name in ("Cones", "Light theme"):
            page.wait_for_timeout(100)
            before = picture(page)
            page.get_by_role("button", name=name).click()
            wait_for_another_picture(page, before)

        break_on(page, "expression", "curage > 1")
        expect(page.locator("#break-error")).to_contain_text("curage")


def test_ten_thousand_agents_make_a_short_page(visit, expect):
    with visit(CROWD, attached_to) as page:
        expect(page.locator("#agent-count")).to_have_text("10,001")
        page.locator("#agents").evaluate("list => list.scrollTop = list.scrollHeight")
        expect(page.locator("#agents [aria-posinset='10001']")).to_be_in_viewport()
        assert row(page, "").count() < 60
        page.keyboard.press("/")
        page.keyboard.type("mayor")
        expect(row(page, "")).to_have_count(1)
        page.keyboard.press("Enter")
        expect(page.locator("#panel header")).to_contain_text("mayor")


def test_mistakes_show_until_mended_and_names_stay_text(visit, expect, tmp_path):
    with visit(YARD.replace("curve: Linear", f'curve: "{MARKUP}"')) as page:
        problems = page.locator("#problems")
        expect(problems).to_contain_text("yard.yaml:30")
        expect(problems).to_contain_text(MARKUP)
        assert page.locator("img").count() == 0

        mended = re.sub(r"\b(pursue|Watch)\b", rf'"{MARKUP}\1"', YARD)
        (tmp_path / "yard.yaml").write_text(mended, encoding="utf-8")
        expect(problems).to_be_hidden()
        expect(row(page, "guard")).to_be_visible()
        page.keyboard.press("Shift+ArrowRight")
        row(page, f"{MARKUP}Watch").click()
        expect(page.locator("#spans")).to_contain_text(f"{MARKUP}Watch")
        for tab in ("Why", "Brain", "State", "Tune"):
            page.get_by_role("tab", name=tab).click()
            expect(page.get_by_role("tabpanel")).to_contain_text(MARKUP)
            assert page.locator("img").count() == 0


def test_the_page_says_when_the_inspector_has_gone_and_finds_it_again(browser, expect, tmp_path):
    path = tmp_path / "yard.yaml"
    path.write_text(YARD, encoding="utf-8")
    with inspector(path) as (url, process), browsing.page_in(browser, url) as page:
        expect(row(page, "guard")).to_be_visible()
        process.kill()
        process.wait()
        expect(page.locator("#connection")).to_contain_text("Connection lost")
        path.write_text(YARD.replace("guard", "warden"), encoding="utf-8")
        with inspector(path, "--port", re.search(r":(\d+)", url)[1]):
            expect(row(page, "warden")).to_be_visible()
            expect(page.locator("#connection")).to_be_empty()
            expect(page.locator("#restarted")).to_contain_text("restarted")


def test_a_recording_is_scrubbed_and_played_to_a_breakpoint(browser, expect, tmp_path):
    (tmp_path / "yard.yaml").write_text(YARD, encoding="utf-8")
    world = gp.load_scenario(tmp_path / "yard.yaml")
    with world.record(tmp_path / "yard.rec"):
        world.step(40)
    with inspector(tmp_path / "yard.rec") as (url, _), browsing.page_in(browser, url) as page:
        row(page, "guard").click()
        expect(page.locator("#spans")).to_contain_text("Chase")
        page.keyboard.press("End")
        expect(row(page, "guard")).to_contain_text("Chase")
        page.locator("#spans").get_by_text("Watch").click()
        break_on(page, "state", "Chase")
        expect(page.locator("#breakpoint-list")).to_contain_text("Chase")
        page.keyboard.press("Space")
        expect(page.locator("#hit")).to_contain_text("enters Chase")


def test_a_game_is_paused_from_the_page_and_its_own_shapes_are_drawn(browser, expect, tmp_path):
    (tmp_path / "yard.yaml").write_text(YARD, encoding="utf-8")
    world = gp.load_scenario(tmp_path / "yard.yaml")
    magenta = """() => {
        const map = document.getElementById("map");
        const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
        return data.some((red, i) => i % 4 === 0 && red > 230 && data[i + 1] < 80 && data[i + 2] > 230);
    }"""
    with gp.inspect(world, browser=False) as attached, browsing.page_in(browser, attached.url) as page:
        expect(row(page, "guard")).to_be_visible()
        assert not page.evaluate(magenta)
        world.draw.circle((10, 3), 1.5, color="#ff00ff", ticks=100)
        world.step(3)
        expect(page.locator("#tick")).to_have_value("3")
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_role("button", name="Play")).to_be_visible()
        assert attached.paused
        assert page.evaluate(magenta)
