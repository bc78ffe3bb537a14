from varsure.pipeline.results import remove_results


def test_earlier_results_go_while_fits_and_a_users_own_files_stay(tmp_path):
    stay = ["work/raw.zip", "tables/mine.csv", "notes.txt"]
    go = ["tables/summary.csv", "figures/stability.png", "answer.txt", "model/model.json"]
    for name in stay + go:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    remove_results(tmp_path)
    assert set(tmp_path.rglob("*.*")) == {tmp_path / name for name in stay}
