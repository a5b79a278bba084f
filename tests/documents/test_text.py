import subprocess
import sys

import pytest

from gumption.core.errors import DefinitionError, Source, UsageError
from gumption.documents.read import parse_document, read_document
from gumption.documents.text import MAX_BYTES, read_source

TEXT = "name: Zoë 龍 🐉\nhp: 1\n"


def refusal(path):
    with pytest.raises(DefinitionError) as caught:
        read_document(path)
    (problem,) = caught.value.problems
    assert problem.file == str(path)
    assert problem.hint
    return problem


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_unicode_encoding_and_line_ending_gives_the_same_text(tmp_path, encoding, mark, ending):
    path = tmp_path / "a.yaml"
    path.write_bytes((mark + TEXT.replace("\n", ending)).encode(encoding))
    assert read_source(str(path)) == Source(str(path), TEXT, path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["{}", "a=1", "é: 1\n", "..#\n.#.\n", "#一\nkind: 守卫\n"])
def test_short_files_and_maps_need_no_byte_order_mark(tmp_path, encoding, text):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_source(tmp_path / "a").text == text


@pytest.mark.parametrize(
    ("data", "cause", "place"),
    [
        ("hp: 1\r\nname: Zoë\r\n".encode("cp1252"), "legacy encoding", (2, 9)),
        (b"\xef\xbb\xbfname: Zo\xeb\n", "byte 0xEB", (1, 9)),
        ("hp: 1\nab".encode("utf-16")[:-1], "cut short", (2, 2)),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10\0\0\0\x10\x08\x06", "binary", (0, 0)),
        (bytes(64), "binary", (0, 0)),
        (b"", "empty", (0, 0)),
    ],
)
def test_undecodable_files_are_refused_with_the_cause(tmp_path, data, cause, place):
    (tmp_path / "a.yaml").write_bytes(data)
    problem = refusal(tmp_path / "a.yaml")
    assert cause in problem.message
    assert (problem.line, problem.column) == place


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "guard.yaml").touch()
    assert "guard.yaml" in refusal(tmp_path / "Gaurd.yml").hint
    assert "no readable folder" in refusal(tmp_path / "nowhere" / "guard.yaml").hint


def test_folders_oversized_files_and_impossible_names_are_refused(tmp_path):
    with open(tmp_path / "big.json", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "limit" in refusal(tmp_path / "big.json").message
    assert "folder" in refusal(tmp_path).message
    assert "cannot be read" in refusal("a\0.yaml").message


def test_the_extension_picks_the_syntax_in_any_case(tmp_path):
    for name, text in {
        "a.YML": "a: 1",
        "a.Json": '{"a": 1}',
        "a.toml": "a = 1",
        "a.fsm.RON": "(a: 1)",
    }.items():
        (tmp_path / name).write_text(text)
        assert read_document(tmp_path / name).plain() == {"a": 1}
    (tmp_path / "a.yamll").write_text("a: 1")
    assert 'Did you mean ".yaml"' in refusal(tmp_path / "a.yamll").hint
    with pytest.raises(UsageError, match="unknown syntax"):
        parse_document(Source("a", "1"), "ini")


def test_no_parser_is_imported_before_it_is_needed():
    code = "import sys, gumption.documents.read; assert not {'ruamel.yaml', 'tomllib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
