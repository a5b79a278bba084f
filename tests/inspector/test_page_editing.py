"""Editing in Chromium, from the command to the saved file."""

import json
import subprocess
import sys
from contextlib import contextmanager

import browsing
from inspector.calling import caller

CAMP = """\
scenario: camp
globals: {rain: 0}
kinds:
  - kind: cook
    fields: {pos: [0, 0], hunger: 0.8, thirst: 0.7}
    brain:
      utility:
        actions:
          - name: eat  # Stew.
            considerations: [{input: hunger, curve: Linear}]
          - {name: rest, priority: 0.5}
spawn: [{kind: cook}]
"""


@contextmanager
def inspecting(file, *options):
    file.write_text(CAMP)
    command = [sys.executable, "-m", "gumption", "inspect", file, "--no-browser", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


def test_a_read_only_inspector_edits_but_does_not_save(tmp_path):
    with inspecting(file := tmp_path / "camp.yaml", "--read-only") as served:
        call = caller(served["url"])
        call("edit", document=file.as_posix(), edits=[{"op": "set", "path": ["globals", "rain"], "value": 1}])
        assert call("preview")["documents"][0]["refusal"] == "The inspector is read-only."


def test_a_curve_is_dragged_an_expression_completed_and_both_saved(tmp_path):
    with (
        inspecting(file := tmp_path / "camp.yaml") as served,
        browsing.browser() as browser,
        browsing.page_in(browser, served["page"]) as page,
    ):
        from playwright.sync_api import expect

        expect.set_options(timeout=30_000)
        caller(served["url"])("step", ticks=3)
        page.locator("#agents").get_by_role("option").first.click()
        page.get_by_role("tab", name="Tune").click()
        page.get_by_title("Drag the curve").click()
        page.get_by_role("button", name="End", exact=True).hover()
        page.mouse.down()
        page.mouse.move(1200, 700)
        page.mouse.up()
        expect(page.get_by_label("Replay")).to_contain_text("The runs part at tick 1, for cook 1")
        expect(page.get_by_label("Replay").get_by_role("row", name="choice")).to_have_text("choiceeatrest")

        box = page.get_by_label("hunger · input")
        box.fill("thirts")
        box.press("Enter")
        expect(page.locator(".e-expression").get_by_role("alert")).to_contain_text("camp.yaml:10:")
        box.fill("thi")
        box.press("Tab")
        box.press("Enter")
        expect(page.get_by_label("thirst · input")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(box).to_have_value("hunger")
        page.keyboard.press("Control+Shift+Z")
        expect(page.get_by_label("thirst · input")).to_be_visible()

        page.get_by_role("button", name="Globals").click()
        page.get_by_label("rain", exact=True).fill("2")
        page.get_by_label("rain", exact=True).press("Enter")
        page.reload()
        page.get_by_role("button", name="Save…").click()
        expect(page.get_by_role("dialog").locator("ins")).to_contain_text("input: thirst")
        page.get_by_role("button", name="Write the file").click()
        expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()
        assert caller(served["url"])("globals")["fields"][0]["value"] == 2
    assert file.read_text() == CAMP.replace(
        "hunger, curve: Linear", "thirst, curve: {type: Polynomial, m: 0}"
    )
