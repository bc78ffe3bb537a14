import errno

import pytest

from varsure.core.errors import InputError
from varsure.core.files import new_folder, written_whole


def fail_halfway(writing, path, within=""):
    with writing(path) as draft:
        (draft / within).write_text("half")
        raise OSError(errno.EFBIG, "File too large")


def test_a_failed_write_keeps_the_earlier_file_and_names_it(tmp_path):
    (out := tmp_path / "p.csv").write_text("earlier")
    with pytest.raises(OSError, match=f"too large: '{out}'"):
        fail_halfway(written_whole, out)
    assert (out.read_text(), list(tmp_path.iterdir())) == ("earlier", [out])


def test_a_file_is_replaced_through_its_link_and_stays_private(tmp_path):
    (real := tmp_path / "real.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    with written_whole(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_appears_whole_and_is_never_overwritten(tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    with pytest.raises(OSError, match="too large"):
        fail_halfway(new_folder, out, "answer.txt")
    assert list(tmp_path.rglob("*")) == [out] * exists
    with new_folder(out) as draft:
        (draft / "answer.txt").write_text("whole")
    with pytest.raises(InputError, match="new or empty"), new_folder(out):
        pass
    assert (out / "answer.txt").read_text() == "whole"


def test_a_file_that_is_open_on_windows_is_named_and_kept(tmp_path, monkeypatch):
    def refuse(*_):
        (error := PermissionError(errno.EACCES, "in use")).winerror = 32
        raise error

    (out := tmp_path / "p.csv").write_text("earlier")
    monkeypatch.setattr(type(out), "rename", refuse)
    with (
        pytest.raises(InputError, match=r"p\.csv' is open in another"),
        written_whole(out) as draft,
    ):
        draft.write_text("new")
    assert (out.read_text(), list(tmp_path.iterdir())) == ("earlier", [out])


def test_a_folder_that_finder_has_seen_is_still_empty(tmp_path):
    (tmp_path / ".DS_Store").touch()
    with new_folder(tmp_path) as draft:
        (draft / "a").touch()
    assert (tmp_path / "a").exists()
