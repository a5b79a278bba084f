import re

from support import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_first_program_prints_what_the_readme_says(capsys):
    program, printed = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", README, re.DOTALL).groups()
    exec(program, {})
    assert capsys.readouterr().out == printed
