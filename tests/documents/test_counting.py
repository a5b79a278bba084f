"""Too many values are refused without being read, and what only looks like values is not counted."""

import pytest

import gumption as gp
from gumption.documents.read import read_document
from gumption.documents.reader import Reader

MARKS = "a, [b], {c: d}, = " * 2000
FEW = "0, " * 600 + "0"


@pytest.fixture(autouse=True)
def counted(monkeypatch):
    starts, count = [], Reader.count_value
    monkeypatch.setattr(Reader, "max_values", 2000)
    monkeypatch.setattr(Reader, "count_value", lambda *given: starts.append(given[2]) or count(*given))
    return starts


@pytest.mark.parametrize(
    ("name", "text"),
    {
        "flow.yaml": "a: [" + "it's, " * 2001 + "]",
        "list.yaml": "# it's\na:\n" + "  - x\n" * 2001,
        "keys.yaml": "".join(f"- k{n}: {{a: 'b'}}\n  t: |\n    text\n" for n in range(300)),
        "a.json": "[" + '{"a": [1]},' * 700 + "0]",
        "a.ron": "[" + "',', // it's\n" * 2001 + "]",
        "a.toml": "".join(f"k{n} = 'x'\n" for n in range(1002)),
    }.items(),
    ids=lambda given: given[:9],
)
def test_too_many_values_are_refused_early(tmp_path, counted, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(gp.DefinitionError, match="more than 2,000 values"):
        read_document(tmp_path / name)
    assert len(counted) == 500


@pytest.mark.parametrize(
    ("name", "text"),
    {
        "block.yaml": f"a: [{FEW}]\nb: |\n" + "  - x: [1]\n\n" * 3000,
        "plain.yaml": f"- [{FEW}]\n- - words\n" + "    - [1]\n" * 3000,
        "quote.yaml": f"a: [{FEW}, '{MARKS}''{MARKS}', # {MARKS}\n \"\\\"{MARKS}\"]\nb: 'x\n"
        + " - y\n" * 3000
        + " '",
        "full.yaml": "[" + "0, " * 1999 + "]",
        "full.json": "[" + "0, " * 1998 + "[]]",
        "a.json": f'[{FEW}, "\\"{MARKS}"]',
        "a.ron": f'[{FEW}, \'"\', "{MARKS}", /* /* */ {MARKS} */ r#""{MARKS}"#]',
        "a.toml": f"a = [{FEW}] # {MARKS}\nb = '''\n'{MARKS}'''\nc = \"\"\"\n\"{MARKS}\"\"\"",
    }.items(),
    ids=lambda given: given[:9],
)
def test_a_file_within_the_limit_is_read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_document(tmp_path / name).value
