import shlex

import pytest

from varsure.cli import main
from varsure.services import analyze


@pytest.mark.parametrize("name", ["binary", "follow-up", "hospitals", "visits"])
def test_the_suggested_command_takes_the_tables_without_a_warning(
    name, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(analyze, "run_workflow", lambda *_: False)
    assert main(["example", name]) == main(["example", name]) == 0
    assert main(shlex.split(capsys.readouterr().out.splitlines()[-1])[1:]) == 0
    assert "Warning" not in capsys.readouterr().err


def test_a_users_file_of_the_same_name_is_kept(tmp_path):
    (tmp_path / "codebook.csv").write_text("mine")
    assert main(["example", "binary", "--out", str(tmp_path)]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
