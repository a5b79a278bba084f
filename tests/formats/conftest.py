import pytest

from gumption.cli import main


@pytest.fixture
def converted(tmp_path, capsys):
    def converted(path):
        assert main(["convert", str(path)]) == 0
        (copy := tmp_path / "converted.yaml").write_text(capsys.readouterr().out, encoding="utf-8")
        return copy

    return converted
