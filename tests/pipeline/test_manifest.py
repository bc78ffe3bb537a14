from varsure.pipeline.manifest import remove_outdated


def test_results_of_earlier_settings_go_and_a_users_own_files_stay(tmp_path):
    stay = ["tables/summary.csv", "tables/mine.csv"]
    for name in [*stay, "figures/stability.png", "model_facts.json", "model/model.json"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    remove_outdated(tmp_path, [tmp_path / stay[0]])
    assert set(tmp_path.rglob("*.*")) == {tmp_path / name for name in stay}
