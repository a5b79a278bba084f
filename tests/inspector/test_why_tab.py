"""The Why tab in Chromium."""

import browsing

import gumption as gp
from gumption.inspector.inspector import Inspector
from gumption.inspector.scenario import ScenarioSession

CAMP = """\
scenario: camp
tick_rate: 10
kinds:
  - kind: cook
    fields: {pos: [0, 0], hunger: 80}
    brain:
      select:
        - check: hunger > 90
        - utility:
            momentum: 1.25
            actions:
              - {name: rest, priority: 0.4}
              - name: eat
                considerations: [{input: hunger, max: 100, curve: Square}]
                run: [{wait: 5 ticks}, {despawn: me}]
spawn: [{kind: cook}]
"""


def test_it_shows_the_sum_the_winner_first_and_then_why_the_agent_went(tmp_path):
    (path := tmp_path / "camp.yaml").write_text(CAMP, encoding="utf-8")
    session = ScenarioSession(path, lambda: gp.load_scenario(path), 100)
    session.run(lambda: session.step(3))
    with (
        browsing.browser() as browser,
        Inspector(session, 0, browser=False) as served,
        browsing.page_in(browser, served.url) as page,
    ):
        from playwright.sync_api import expect

        expect.set_options(timeout=15_000)
        page.locator("#agents").get_by_role("option").first.click()
        why = page.get_by_role("tabpanel", name="Why")
        expect(why.locator(".is-action .p-label")).to_have_text(["eat", "rest"])
        expect(why.locator(".p-working").first).to_have_text("= 0.64 × 1.25 momentum")  # noqa: RUF001
        session.run(lambda: session.step(6))
        expect(why.locator(".p-reasons li").first).to_contain_text("It removed itself on tick 5")
        expect(why).not_to_contain_text("no brain")
