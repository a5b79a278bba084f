import re

import pytest
from manual import PAGES, prose
from support import ROOT


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page.read_text("utf-8")))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("[ce]*/README.md"))], ids=lambda page: page.stem)
def test_every_link_resolves(page):
    assert list(broken(page)) == []


def test_a_broken_link_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `title`\n[a](#a-title) [b](page.md#other) [c](gone.md) `d[0](e)`")
    assert list(broken(page)) == ["page.md#other", "gone.md"]


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {link.partition("#")[0] for link in links(index)}
    assert {page.name for page in PAGES} - listed == {index.name}
