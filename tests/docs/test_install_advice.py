import re

from support import ROOT

BY_NAME = re.compile(r"""gumption\[|pip install\s+(-\S+\s+)*["']?gumption\b""", re.IGNORECASE)


def test_nothing_tells_users_to_install_by_name_since_gumption_is_not_on_pypi():
    folders = ["src", "docs", "examples", "clients"]
    files = [ROOT / "README.md", *(file for folder in folders for file in (ROOT / folder).rglob("*"))]
    texts = {file: file.read_text("utf-8") for file in files if file.suffix in (".py", ".md", ".js", ".html")}
    assert ROOT / "docs" / "server.md" in texts
    assert [file for file, text in texts.items() if BY_NAME.search(text)] == []
