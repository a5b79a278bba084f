"""One pass through the playground in Chromium. Python takes seconds to start, so the page is loaded only twice."""

import re
from pathlib import Path

import browsing
from support import ROOT

from gumption import demos

STARTER = (ROOT / "web/playground/starter.yaml").read_text("utf-8")
MARKUP = "<img src=x>"
CAMP = f"scenario: {MARKUP}\nmap: {{file: camp.txt}}\nkinds: [cook.yaml]\nspawn: [{{kind: cook, count: 3}}]\n"
COOK = "kind: cook\nfields: {pos: [1.5, 1.5]}\nbrain: {wait: 1s}\n"


class Playground:
    """What a user does, and sees."""

    def __init__(self, page):
        from playwright.sync_api import expect

        expect.set_options(timeout=60_000)
        self.page, self.expect = page, expect
        self.studio = page.frame_locator("iframe")
        self.status, self.problems = page.locator("#status"), page.locator("#problems")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def press_in_studio(self, name):
        self.studio.get_by_role("button", name=name, exact=True).click()

    def shows(self, title, agents=None):
        self.expect(self.studio.locator("#title")).to_have_text(title)
        self.expect(self.studio.locator("#agent-count")).to_have_text(agents or re.compile(r"\d"))

    def runs_on(self):
        tick = self.studio.locator("#tick")
        self.expect(tick).not_to_have_value(tick.input_value())

    def text(self):
        return self.page.evaluate("ace.edit('editor').getValue()")

    def wait_for_text(self, text):
        self.page.wait_for_function("text => ace.edit('editor').getValue() === text", arg=text)

    def retype(self, old, new):
        assert self.page.evaluate("old => (ace.edit('editor').focus(), !!ace.edit('editor').find(old))", old)
        self.page.keyboard.insert_text(new)

    def downloaded(self):
        with self.page.expect_download() as download:
            self.press("Download")
        return download.value.suggested_filename, Path(download.value.path()).read_text("utf-8")

    def tunable(self, label):
        self.studio.locator("#agents").get_by_role("option").first.click()
        self.studio.get_by_role("tab", name="Tune").click()
        return self.studio.locator(f".p-tune input[aria-label$={label}]")


def test_one_pass(page, site, tmp_path):
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    user = Playground(page)
    page.goto(f"{site}/", wait_until="commit")
    user.expect(page.get_by_role("progressbar")).to_be_visible()
    watch_rewind_and_ask_why(user)
    type_a_mistake_and_restart(user)
    text = edit_in_both_places(user)
    open_own_files(user, tmp_path)
    reload_and_reset(user, text)
    carry_on_with_full_storage(user)
    assert not errors


def watch_rewind_and_ask_why(user):
    expect, studio = user.expect, user.studio
    user.shows("stealth", "8")
    expect(user.page.locator("#picker option")).to_have_text(["starter", *demos.scenarios()])
    assert user.text() == demos.scenarios()["stealth"].read_text("utf-8")
    expect(studio.locator("#tick")).to_have_value(re.compile(r"[2-9]\d|\d{3,}"))
    studio.locator("#play").click()
    studio.locator("#agents").get_by_role("option").first.click()
    studio.locator("#tick").fill("10")
    studio.locator("#tick").press("Enter")
    expect(studio.locator("#panel")).to_contain_text("This explains tick 9")
    user.press_in_studio("Rewind here")
    expect(studio.locator("#timeline")).to_have_attribute("aria-valuemax", "10")
    studio.get_by_role("tab", name="Brain").click()
    expect(studio.locator("#panel svg").get_by_text("Patrol", exact=True).first).to_be_attached()
    user.press_in_studio("Dark theme")
    expect(user.page.locator("html")).to_have_attribute("data-theme", "dark")


def type_a_mistake_and_restart(user):
    expect, page = user.expect, user.page
    page.get_by_label("Scenario", exact=True).select_option("starter")
    user.shows("starter", "13")
    user.retype("when: danger", "when: dangr")
    line, words = next(one for one in enumerate(STARTER.split("\n"), 1) if "when: danger" in one[1])
    expect(user.problems).to_contain_text(f"starter.yaml:{line}:{words.index('danger') + 1}")
    expect(page.locator("#editor .mistake")).to_be_visible()
    user.runs_on()
    page.keyboard.press("Control+Z")
    expect(user.problems).to_be_empty()
    assert user.text() == STARTER

    user.retype("count: 12", "count: 16000000")
    expect(user.problems).to_contain_text("too large for a browser's memory")
    user.retype("count: 16000000", "count: 4")
    expect(user.problems).to_be_empty()
    expect(user.status).to_contain_text("Restart to apply the changes to spawn")
    user.press("Restart")
    user.shows("starter", "5")


def edit_in_both_places(user):
    """Gives the text. It leaves an edit in the studio unsaved."""
    expect, studio = user.expect, user.studio
    safe = user.tunable("safe")
    safe.fill("9")
    safe.press("Enter")
    expect(studio.get_by_label("Replay")).to_contain_text("tick")
    expect(user.status).to_contain_text("The studio has edits")
    user.retype("speed: 0.8", "speed: 0.7")
    expect(user.tunable("speed").first).to_have_value("0.7")
    user.press_in_studio("Save…")
    user.press_in_studio("Write the file")
    text = STARTER.replace("count: 12", "count: 4").replace("0.8", "0.7").replace("safe: 6", "safe: 9")
    user.wait_for_text(text)
    safe.fill("11")
    safe.press("Enter")
    expect(user.status).to_contain_text("The studio has edits")
    assert user.downloaded() == ("starter.yaml", text.replace("safe: 9", "safe: 11"))
    return text


def open_own_files(user, folder):
    files = {"camp.yaml": CAMP, "cook.yaml": COOK, "camp.txt": "####\n#..#\n#..#\n####\n", "photo.png": "\0"}
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    user.press("Open")
    with user.page.expect_file_chooser() as chooser:
        user.page.get_by_role("button", name="Files…").click()
    chooser.value.set_files([folder / name for name in files])
    user.shows(MARKUP, "3")
    user.expect(user.page.locator("#notices")).to_contain_text("photo.png")
    user.page.get_by_label("File", exact=True).select_option("cook.yaml")
    user.retype("wait", MARKUP)
    user.expect(user.problems).to_contain_text(MARKUP)


def reload_and_reset(user, text):
    expect, page = user.expect, user.page
    page.reload()
    expect(user.problems).to_contain_text("cook.yaml:3:")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    user.problems.get_by_role("button").first.click()
    user.retype(MARKUP, "wait")
    user.shows(MARKUP, "3")

    page.get_by_label("Scenario", exact=True).select_option("starter")
    user.shows("starter", "5")
    expect(user.tunable("safe")).to_have_value("11")
    user.press("Reset")
    user.press("Cancel")
    assert user.text() == text
    user.press("Reset")
    page.get_by_role("dialog").get_by_role("button", name="Reset").click()
    user.shows("starter", "13")
    assert user.downloaded() == ("starter.yaml", STARTER)


def carry_on_with_full_storage(user):
    user.page.evaluate("""() => {
        for (let size = 2 ** 23; size >= 1; size /= 2) {
            try { localStorage.setItem(size, "x".repeat(size)); } catch {}
        }
    }""")
    user.retype("count: 12", "count: 2")
    user.expect(user.page.locator("#notices")).to_contain_text("storage is full")
    user.page.keyboard.press("Control+Enter")
    user.shows("starter", "3")
    user.press("Hide the editor")
    assert user.page.locator("iframe").bounding_box()["width"] > 1300


def test_it_says_why_it_cannot_start(chromium, site):
    from playwright.sync_api import expect

    with browsing.page_in(chromium, (ROOT / "build/web/index.html").as_uri()) as page:
        expect(page.locator("#cover")).to_contain_text("does not run it from a file")
        page.context.route("**/*.zip", lambda route: route.fulfill(status=404))
        page.goto(f"{site}/")
        expect(page.locator("#cover")).to_contain_text(
            re.compile("could not start.*404", re.S), timeout=60_000
        )
