"""The agent panel in Chromium, against a real session that the tests step by hand."""

from contextlib import contextmanager

import browsing
import pytest

import gumption as gp
from gumption.inspector.inspector import Inspector
from gumption.inspector.scenario import ScenarioSession

CAMP = """\
scenario: camp
tick_rate: 10
kinds:
  - kind: cook
    fields: {pos: [0, 0], hunger: 80, clock: 0, awake: false, motto: "1"}
    each_tick: {clock: clock + 1}
    brain:
      chart:
        states:
          Asleep:
            run: {wait: 60s}
            transitions: [{to: Up, when: awake}]
          Up:
            run:
              utility:
                every: 100ms
                actions:
                  - name: eat
                    considerations: [{input: hunger, max: 100, curve: Square}]
                    run: {wait: 100ms}
                  - {name: rest, priority: 0.4, run: {wait: 100ms}}
  - kind: woodcutter
    fields: {pos: [5, 5], has_axe: false, logs: {type: int, default: 0}}
    tasks:
      get_log:
        select:
          - {name: chop, when: has_axe, wait: 2s, effects: {logs: logs + 1}}
          - - {name: fetch_axe, wait: 1s, effects: {has_axe: true}}
            - use: get_log
    brain: {htn: {use: get_log}}
spawn: [{kind: cook}, {kind: woodcutter}]
"""
AWAKE = CAMP.replace("awake: false", "awake: true")
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with browsing.browser() as one:
        yield one


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    return expect


class Panel:
    def __init__(self, page, session):
        self.page, self.session, self.find = page, session, page.locator("#panel").locator

    def step(self, ticks=1):
        self.session.run(lambda: self.session.step(ticks))

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.get_by_role("tabpanel", name=name)

    def field(self, name):
        return self.session.run(lambda: next(iter(self.session.world.entities("cook")))[name])


@pytest.fixture
def watch(browser, tmp_path):
    @contextmanager
    def watch(text, kind="cook"):
        path = tmp_path / "camp.yaml"
        path.write_text(text, encoding="utf-8")
        session = ScenarioSession(path, lambda: gp.load_scenario(path), 100)
        assert not session.problems
        session.run(lambda: session.step(3))
        with Inspector(session, 0, browser=False) as served, browsing.page_in(browser, served.url) as page:
            errors = []
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.locator("#agents").get_by_role("option").filter(has_text=kind).first.click()
            yield Panel(page, session)
            assert not errors

    return watch


def enter(control, text):
    control.fill(text)
    control.press("Enter")


def test_why_gives_scores_and_marks_the_input_on_its_curve(watch, expect):
    with watch(AWAKE) as panel:
        expect(panel.find(".p-reasons")).to_contain_text("eat, which scored 0.64, against 0.4 for rest")
        expect(panel.page.get_by_role("img", name="A curve that turns 0.8 into 0.64")).to_be_visible()
        eat, rest = (bar.bounding_box()["width"] for bar in panel.find(".is-action .p-bar rect").all())
        assert eat / rest == pytest.approx(0.64 / 0.4, rel=0.02)

        panel.page.get_by_role("button", name="eat", exact=True).click()
        panel.step()
        expect(panel.find(".p-when")).to_have_text("tick 4")
        expect(panel.find(".p-plot")).to_have_count(0)


def test_an_edited_field_fires_a_transition_that_why_and_the_diagram_show(watch, expect):
    with watch(CAMP) as panel:
        lit = panel.tab("Brain").locator(".is-state[data-result=running] .p-title")
        expect(lit).to_have_text(["Asleep"])
        state = panel.tab("State")
        state.get_by_label("awake").check()
        enter(state.get_by_label("hunger"), "x")
        expect(state.get_by_role("alert")).to_be_visible()
        panel.step()
        expect(panel.tab("Why").locator(".p-reasons li").first).to_contain_text("because awake held")
        panel.tab("Brain")
        expect(lit).to_have_text(["Up"])
        expect(panel.find(".p-wire.decisive")).to_have_count(1)
        expect(panel.find(".p-box.is-action[data-result=running] .p-title")).to_have_text(["eat"])


def test_typing_outlasts_ticks_and_a_refused_value_changes_nothing(watch, expect):
    with watch(CAMP) as panel:
        state = panel.tab("State")
        clock, problem = state.get_by_label("clock"), state.get_by_role("alert")
        clock.fill("soon")
        panel.step(2)
        expect(panel.find(".p-when")).to_have_text("tick 5")
        expect(clock).to_be_focused()
        expect(clock).to_have_value("soon")
        clock.press("Enter")
        expect(problem).to_contain_text("soon")
        assert panel.field("clock") == 5
        clock.press("Escape")
        expect(clock).to_have_value("5")

        enter(state.get_by_label("motto"), "007")
        enter(state.get_by_label("pos"), "[2, .5]")
        expect(state.get_by_label("pos")).to_have_value("[2, 0.5]")
        assert (panel.field("motto"), tuple(panel.field("pos"))) == ("007", (2, 0.5))
        enter(clock, "100")
        enter(state.get_by_label("hunger"), "1e1")
        expect(state.get_by_label("hunger")).to_have_value("10")
        panel.step()
        expect(clock).to_have_value("101")

        enter(panel.page.locator("#tick"), "2")
        expect(clock).to_have_value("2")
        expect(clock).to_be_disabled()


def test_tuning_changes_the_choice(watch, expect):
    with watch(AWAKE) as panel:
        tune = panel.tab("Tune")
        tune.get_by_role("combobox").select_option("Other…")
        curve = tune.get_by_label("written out")
        enter(curve, "{type: Logistik}")
        expect(tune.get_by_role("alert")).to_contain_text("Logistic")
        expect(tune.locator(".edited")).to_have_count(0)
        enter(curve, "{inverse: {type: Polynomial, k: 3}}")
        expect(tune.locator(".edited.is-curve")).to_have_count(1)
        expect(tune.get_by_role("alert")).to_have_count(0)

        tune.get_by_role("searchbox").fill("rest priority")
        enter(tune.get_by_role("textbox"), "0.9")
        expect(tune.locator(".edited:visible")).to_have_count(1)
        panel.step(5)
        expect(panel.find(".p-doing")).to_have_text("Up › rest")  # noqa: RUF001


def test_names_stay_text_in_every_tab(watch, expect):
    with watch(AWAKE.replace("name: eat", f'name: "{MARKUP}"')) as panel:
        for name in "Why", "Brain", "Tune":
            expect(panel.tab(name)).to_contain_text(MARKUP)
        expect(panel.page.locator("#panel img")).to_have_count(0)


def test_a_plan_is_listed_and_its_running_step_is_lit(watch, expect):
    with watch(CAMP, "woodcutter") as panel:
        expect(panel.tab("State").locator("section", has_text="Plan").locator(".p-label")).to_have_text(
            ["fetch_axe", "chop"]
        )
        steps = panel.tab("Brain").locator(".p-box[data-result=running]", has_text="name:")
        expect(steps).to_contain_text(["fetch_axe"])
        panel.step(12)
        expect(steps).to_contain_text(["chop"])
        expect(steps).to_have_count(1)


def test_a_memory_leads_to_the_one_remembered(watch, expect):
    seeing = (
        "  - kind: cook\n    body: {speed: 1}\n    faction: cooks\n"
        "    senses: {sight: {range: 20, cone: 360}, attitudes: {rivals: hostile}}\n"
    )
    text = CAMP.replace("  - kind: cook\n", seeing)
    text = text.replace("  - kind: woodcutter\n", "  - kind: woodcutter\n    faction: rivals\n")
    with watch(text) as panel:
        panel.tab("State").get_by_role("button", name="woodcutter 2").click()
        expect(panel.find("header h2")).to_have_text("woodcutter 2")
