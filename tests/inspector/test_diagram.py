"""The brain's diagram in Chromium: its layout, finding one's way in it, and editing on it."""

import json
import re
from contextlib import contextmanager
from itertools import combinations

import browsing
import pytest

import gumption as gp
from gumption.inspector.inspector import Inspector
from gumption.inspector.saving import Saving
from gumption.inspector.scenario import ScenarioSession

SENTRY = """\
scenario: post
tick_rate: 10
kinds:
  - kind: sentry
    fields: {pos: [0, 0], hp: 100, alarm: false, shots: 0}
    brain:
      chart:
        any: [{to: Down, when: hp <= 0}]
        states:
          Duty:
            tags: [a_tag_that_is_far_wider_than_the_states_inside]
            regions:
              legs:
                states:
                  Stand:
                    run:
                      select:
                        - {wait: 1s, when: alarm}
                        - [{check: hp > 0}, {wait: 60s}]
                    transitions: [{to: Walk, when: alarm}, {to: Stand, after: 90s}]
                  Walk:
                    transitions: [{to: Rest, when: hp < 50}, {to: Duty, signal: reset}]
              eyes: {states: {Watch: {}}}
          Rest:
            run:
              utility:
                every: 200ms
                actions: [{name: sleep, run: {wait: 5s}}]
            transitions: [{to: [Walk, Watch], when: not in_state(Walk) and hp > 90}]
          Down: {final: true}
spawn: [{kind: sentry}]
"""
BOUNDS = """parts => parts.map(part => {
    const {left, top, right, bottom} = part.getBoundingClientRect();
    return [left, top, right, bottom];
})"""


@pytest.fixture(scope="module")
def browser():
    with browsing.browser() as one:
        yield one


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@contextmanager
def brain_tab(browser, path, text):
    path.write_text(text, encoding="utf-8")
    session = ScenarioSession(path, lambda: gp.load_scenario(path), 100)
    session.saving = Saving(None)
    assert not session.problems
    session.run(lambda: session.step(1))
    with Inspector(session, 0, browser=False) as served, browsing.page_in(browser, served.url) as page:
        page.locator("#agents").get_by_role("option").first.click()
        page.get_by_role("tab", name="Brain").click()
        tab = page.get_by_role("tabpanel", name="Brain")
        tab.locator(".p-box").first.wait_for()
        yield tab, session


def box(tab, title):
    return tab.locator(".p-box").filter(has=tab.page.get_by_text(title, exact=True))


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()
    tab.locator(".p-canvas[aria-busy=false]").wait_for()


def test_a_chart_is_laid_out_without_overlaps_and_shows_results(browser, expect, tmp_path):
    with brain_tab(browser, tmp_path / "post.yaml", SENTRY) as (tab, _):
        for title, result in ("wait 1s", "failed"), ("check hp > 0", "succeeded"), ("wait 60s", "running"):
            expect(box(tab, title)).to_have_attribute("data-result", result)
        expect(box(tab, "wait 1s")).to_contain_text("when: alarm")
        expect(box(tab, "utility")).to_contain_text("every: 200ms")
        expect(tab.locator(".p-wire rect")).to_have_count(6)

        plain = tab.locator(".p-box:not(.frame) > .p-face, .p-wire rect").evaluate_all(BOUNDS)
        for a, b in combinations(plain, 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        for outer, inner in ("Duty (parallel)", "legs"), ("legs", "Stand"), ("Stand", "wait 60s"):
            around, *_ = box(tab, outer).locator(".p-face").evaluate_all(BOUNDS)
            words = box(tab, outer).locator("> text").evaluate_all(BOUNDS)
            for a in [*words, *box(tab, inner).locator(".p-face").evaluate_all(BOUNDS)]:
                assert around[0] < a[0] < a[2] < around[2]
                assert around[1] < a[1] < a[3] < around[3]


def test_a_large_tree_starts_folded_and_search_and_go_to_active_open_it(browser, expect, tmp_path):
    branches = [[{"check": f"hp == {40 * i + j}"} for j in range(40)] for i in range(25)]
    branches.append([{"check": "hp < 0"}] * 39 + [{"wait": "60s"}])
    kind = {"kind": "sentry", "fields": {"pos": [0, 0], "hp": -1}, "brain": {"select": branches}}
    text = json.dumps({"scenario": "post", "kinds": [kind], "spawn": [{"kind": "sentry"}]})
    with brain_tab(browser, tmp_path / "post.json", text) as (tab, _):
        assert tab.locator(".p-box").count() <= 150
        tab.get_by_role("searchbox").fill("hp == 777")
        expect(box(tab, "check hp == 777")).to_be_in_viewport()
        press(tab, "Go to active")
        expect(box(tab, "wait 60s")).to_be_in_viewport()
        press(tab, "Unfold all")
        expect(tab.locator(".p-box")).to_have_count(1 + 26 * 41)
        expect(box(tab, "check hp == 520")).not_to_be_in_viewport()
        tab.get_by_role("img", name="Minimap").click()
        expect(box(tab, "check hp == 520")).to_be_in_viewport()


def test_a_brain_is_edited_by_forms_and_by_dragging(browser, expect, tmp_path):
    with brain_tab(browser, tmp_path / "post.yaml", SENTRY) as (tab, session):
        sheet = tab.locator(".p-sheet")

        def fill(**values):
            for key, text in values.items():
                sheet.get_by_label(key, exact=True).fill(text)

        def title(text):
            press(tab, "Fit")
            return box(tab, text).locator(".p-title")

        def submit(verb, heading):
            press(tab, verb)
            expect(sheet.locator("h4")).to_have_text(heading)

        press(tab, "Enlarge")
        title("wait 60s").click()
        press(tab, "Add after")
        sheet.get_by_label("Type").select_option("add")
        fill(**{"Add to add": "shot = 1"})
        press(tab, "Add")
        expect(sheet.get_by_role("alert").first).to_contain_text("shots")
        fill(**{"shot": "", "Add to add": "shots = 1"})
        submit("Add", "add")
        press(tab, "Wrap")
        sheet.get_by_label("Type").select_option("repeat")
        fill(repeat="3")
        submit("Wrap", "repeat 3")
        title("repeat 3").drag_to(title("wait 60s"), target_position={"x": 2, "y": 0})
        expect(box(tab, "wait 60s").locator(".p-mark")).to_have_text("3")

        title("sleep").click()
        press(tab, "Add consideration to considerations")
        fill(input="hp", max="100")
        submit("Add", "hp")
        expect(box(tab, "sleep")).to_contain_text("score: hp, max = 100")
        expect(sheet.get_by_role("group", name="curve, to drag").get_by_role("button").first).to_be_visible()

        title("legs").click()
        press(tab, "Add state to states")
        fill(Name="Reload")
        submit("Add", "Reload")
        target = title("Reload")
        box(tab, "Stand").locator(".p-handle").drag_to(target)
        fill(when="shots >= 3")
        submit("Add", "→ Reload")

        title("Walk").click()
        fill(Name="March")
        sheet.get_by_label("Name", exact=True).press("Enter")
        expect(tab.locator(".p-wire", has_text="in_state(March)")).to_have_count(1)
        title("Down").click()
        press(tab, "Remove")
        expect(tab.locator(".p-wire", has_text="hp <= 0")).to_have_count(0)

        session.run(lambda: session.step(620))  # The running wait outlasts the edits.
        assert "Reload" in session.run(lambda: next(iter(session.world.entities("sentry"))).states)


def test_a_planners_named_task_can_be_edited(browser, expect, tmp_path):
    kind = {
        "kind": "cook",
        "fields": {"pos": [0, 0]},
        "tasks": {"boil": {"select": [{"wait": "1s"}, {"wait": "2s"}]}},
        "brain": {"htn": {"use": "boil"}},
    }
    text = json.dumps({"scenario": "kitchen", "kinds": [kind], "spawn": [{"kind": "cook"}]})
    with brain_tab(browser, tmp_path / "kitchen.json", text) as (tab, _):
        box(tab, "select").locator(".p-title").click()
        press(tab, "wait 2s")
        tab.get_by_label("wait", exact=True).fill("3")
        tab.get_by_label("wait", exact=True).press("Enter")
        expect(box(tab, "wait 3s").locator(".p-mark")).to_have_text("2")
        press(tab, "Move earlier")
        expect(box(tab, "wait 3s").locator(".p-mark")).to_have_text("1")


GATE = """\
scenario: gate
kinds:
  - kind: sentry
    fields: {pos: [0, 0], hp: 100}
    brain:
      chart:
        states:
          Duty:
            states:
              Stand:
                run:
                  sequence:
                    - repeat: 3
                      run:
                        # Look both ways.
                        select:
                          - check: hp < 10  # Hurt.
                          - wait: 60s  # A long look.
                    - wait: 2s
                transitions: [{to: Rest, when: hp < 50}]
          # Off his feet.
          Rest:
            run: {wait: 5s}  # A nap.
spawn: [{kind: sentry}]
"""
GATE_EDITED = """\
scenario: gate
kinds:
  - kind: sentry
    fields: {pos: [0, 0], hp: 100}
    brain:
      chart:
        states:
          Duty:
            states:
              Stand:
                run:
                  sequence:
                    # Look both ways.
                    - select:
                        - check: hp < 10  # Hurt.
                        - wait: 60s  # A long look.
                    - {check: hp > 5}
                transitions: [{to: Rest, when: hp < 50}]
              # Off his feet.
              Rest:
                run: {wait: 5s}  # A nap.
spawn: [{kind: sentry}]
"""


def test_a_node_is_unwrapped_one_replaced_and_a_state_moved_and_all_saved(browser, expect, tmp_path):
    with brain_tab(browser, path := tmp_path / "gate.yaml", GATE) as (tab, _):
        sheet, page = tab.locator(".p-sheet"), tab.page

        def title(text):
            press(tab, "Fit")
            return box(tab, text).locator(".p-title")

        press(tab, "Enlarge")
        title("repeat 3").click()
        press(tab, "Unwrap")
        expect(sheet.locator("h4")).to_have_text("select")
        expect(box(tab, "repeat 3")).to_have_count(0)
        expect(sheet.get_by_role("button", name="Unwrap")).to_have_count(0)

        title("wait 2s").click()
        press(tab, "Replace")
        sheet.get_by_label("Type").select_option("check")
        sheet.get_by_label("check", exact=True).fill("hp > 5")
        press(tab, "Replace")
        expect(box(tab, "check hp > 5").locator(".p-mark")).to_have_text("2")

        title("Rest").click()
        expect(sheet.locator("h4")).to_have_text("Rest")
        title("Rest").drag_to(title("Duty"))
        expect(page.get_by_role("button", name="Undo")).to_have_attribute("title", re.compile("Move Rest"))
        expect(tab.locator(".p-box.selected .p-title")).to_have_text("Rest")
        press(tab, "Close")

        assert path.read_text(encoding="utf-8") == GATE
        page.get_by_role("button", name="Save…").click()
        page.get_by_role("button", name="Write the file").click()
        expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()
    assert path.read_text(encoding="utf-8") == GATE_EDITED


@pytest.mark.parametrize("enlarged", [False, True])
def test_a_reload_keeps_the_folds_and_the_view(browser, expect, tmp_path, enlarged):
    with brain_tab(browser, tmp_path / "post.yaml", SENTRY) as (tab, _):
        if enlarged:
            press(tab, "Enlarge")
        press(tab, "Fold all")
        press(tab, "Zoom in (Ctrl and the wheel)")
        for key in ["ArrowLeft", "ArrowUp"] * 3:
            tab.get_by_label("The brain's diagram").press(key)
        before = tab.locator(".p-face").evaluate_all(BOUNDS)
        tab.page.reload()
        expect(box(tab, "Stand")).to_have_count(1)
        expect(box(tab, "wait 60s")).to_have_count(0)
        assert tab.locator(".p-face").evaluate_all(BOUNDS) == before
