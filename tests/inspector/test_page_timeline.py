"""The page's timeline, keys and memory of its view, in Chromium, on a pygame loop."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import browsing
import pytest
from inspector.test_page import break_on, browser, expect, inspector, row  # noqa: F401
from inspector.test_timeline import CATS

GAME = """\
import sys, pygame, gumption as gp
world = gp.load_scenario(sys.argv[1])
pygame.display.init()
screen, clock = pygame.display.set_mode((64, 64)), pygame.time.Clock()
with gp.inspect(world, browser=False) as inspector:
    print(inspector.url, flush=True)
    sys.stdin.readline()
    while not pygame.event.peek(pygame.QUIT):
        world.advance(clock.tick(30) / 1000)
        for cat in world.entities("cat"):
            if cat.meals > 4 and cat.id == 4:
                cat.despawn()
        pygame.display.flip()
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "cats.yaml").write_text(CATS, encoding="utf-8")
    return tmp_path / "cats.yaml"


@contextmanager
def game(path):
    env = os.environ | {"SDL_VIDEODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", GAME, path], env=env, **pipes) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.kill()


def test_a_pygame_loop_is_stopped_and_an_agent_that_it_removed_has_a_past(browser, expect, path):  # noqa: F811
    pytest.importorskip("pygame")
    with game(path) as (url, process), browsing.page_in(browser, url) as page:
        cat = page.locator("#agent-4")
        cat.click(modifiers=["Shift"])
        break_on(page, "expression", "meals > 6")
        expect(page.locator("#breakpoint-list")).to_contain_text("meals")
        print(file=process.stdin, flush=True)
        expect(page.locator("#hit")).to_contain_text("cat 2, cat 3 have meals > 6")
        expect(cat).to_have_count(0)
        expect(page.locator("#spans section")).to_have_count(2)
        page.locator("#lane-names").get_by_text("cat 4").click()
        page.locator("#spans .mark[title*='emitted purr']").first.click()
        expect(cat).to_contain_text("Dine")
        if hasattr(signal, "SIGSTOP"):
            process.send_signal(signal.SIGSTOP)
            expect(page.locator("#connection")).to_contain_text("No answer")
            process.send_signal(signal.SIGCONT)
            expect(page.locator("#connection")).to_be_empty()


def test_the_past_plays_to_a_breakpoint_and_a_reload_keeps_the_view(browser, expect, path):  # noqa: F811
    with inspector(path, "--history", "35") as (url, _), browsing.page_in(browser, url) as page:
        tick = page.locator("#tick")
        page.locator("#agent-2").click()
        page.get_by_role("tab", name="State").click()
        for reached in (10, 20, 30, 40):
            page.keyboard.press("Shift+ArrowRight")
            expect(tick).to_have_value(str(reached))
        tick.fill("2")
        tick.press("Enter")
        expect(page.locator("#notice")).to_contain_text("Tick 2 is out of reach")
        break_on(page, "state", "Dine")
        expect(page.locator("#breakpoint-list")).to_contain_text("Dine")
        page.get_by_label("Speed").click()
        page.keyboard.press("Enter")
        page.keyboard.press("Space")
        expect(page.locator("#hit")).to_contain_text(re.compile(r"tick \d: cat 2, cat 3 enter Dine"))
        stopped = tick.input_value()

        page.keyboard.press(".")
        page.get_by_label("Filter agents").fill("meals > 100")
        page.reload()
        expect(tick).to_have_value(stopped)
        expect(page.get_by_role("tab", name="State")).to_have_attribute("aria-selected", "true")
        expect(page.locator("#panel header")).to_contain_text("cat 2")
        expect(page.locator("#list-note")).to_have_text("No agent matches.")
        expect(page.locator("#ruler")).not_to_contain_text("30")
        expect(page.locator("#restarted")).to_be_hidden()
