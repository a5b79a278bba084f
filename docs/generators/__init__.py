"""What `docs/reference.py` writes, with a module for each source."""

NOTICE = "<!-- Made by `python docs/reference.py`. Edit the declarations, not this page. -->"
_BAR = "\\|"


def table(headings, rows):
    yield f"| {' | '.join(headings)} |\n|{' --- |' * len(headings)}"
    for row in rows:
        yield f"| {' | '.join(' '.join(cell.split()).replace('|', _BAR) for cell in row)} |"
    yield ""
