import pytest

from varsure.core.errors import InputError
from varsure.pipeline.results import accept

OWN = ["work/raw.zip", "tables/mine.csv", "tables/summary.xlsx", "notes.txt"]
RESULTS = ["tables/summary.csv", "figures/stability.png", "answer.txt", "model/model.json"]


def study(folder, *more):
    for name in (*OWN, *RESULTS, *more):
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(name)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()} - {
        "work/accepted.json"
    }


def test_former_results_move_whole_while_fits_and_a_users_own_files_stay(tmp_path):
    for plan in range(2):
        study(tmp_path)
        [said] = accept({tmp_path: plan}, {tmp_path / "answer.txt"}, {tmp_path / "model"})
    first, second = sorted((tmp_path / "earlier").iterdir())
    assert said.endswith(str(second))
    assert files(first) == files(second) == set(RESULTS)
    assert {n for n in files(tmp_path) if not n.startswith("earlier")} == {*OWN, "answer.txt"}


def test_a_resumed_run_moves_nothing_and_removes_the_drafts_of_the_killed_one(tmp_path):
    list(accept({tmp_path: 1}, set(), {tmp_path / "answer.txt"}))
    study(tmp_path, ".draft-a/predictions.csv", "tables/.draft-b/patients.csv")
    assert not list(accept({tmp_path: 1}, set(), {tmp_path / "report.html"}))
    assert files(tmp_path) == {*OWN, *RESULTS}


def test_under_the_same_plan_only_what_is_made_again_leaves(tmp_path):
    list(accept({tmp_path: 1}, set(), {tmp_path / "answer.txt"}))
    study(tmp_path)
    assert not list(accept({tmp_path: 2}, set(), {tmp_path.parent / "another study"}))
    assert list(accept({tmp_path: 1}, set(), {tmp_path / "answer.txt"}))
    [earlier] = (tmp_path / "earlier").iterdir()
    assert files(earlier) == set(RESULTS)
    assert {*OWN, *RESULTS} - files(tmp_path) == {"answer.txt"}


def test_one_open_result_stops_the_run_before_any_moves(tmp_path, monkeypatch):
    def check_not_open(path):
        if path.name == "summary.csv":
            raise InputError("It is open.")

    study(tmp_path)
    monkeypatch.setattr("varsure.pipeline.results.check_not_open", check_not_open)
    with pytest.raises(InputError):
        list(accept({tmp_path: 1}, set(), {tmp_path / "answer.txt"}))
    assert files(tmp_path) == {*OWN, *RESULTS}
