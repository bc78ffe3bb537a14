import re

import numpy as np
import pandas as pd

from varsure.data.csvfiles import read_csv
from varsure.papers.replication.questions import FILES

TARGET = "results/replication.csv"


def test_the_replication_runs_alone_and_repeats_only_a_table_that_changed(checkout, small_config):
    rng, few = np.random.default_rng(0), {"invase": 4, "gp": 3}
    table = pd.DataFrame(rng.normal(size=(120, 4)), columns=list("abcd"))
    table["y"] = np.where(table["a"] + rng.normal(size=120) > 0, "ill", "well")
    (checkout.root / "tables").mkdir()
    table.to_csv(mine := checkout.root / "tables/my {ward} $1.csv", index=False)
    replication = {
        "generated": {"tiny": {"train_rows": 40, "test_rows": 50, "draws": few | {"invase": 5}}},
        "shipped": ["iris"],
        "folder": "tables",
        "reading": {"target": "y"},
        "splits": few,
        "draws_per_job": 4,
        "invase": {"steps": 10},
    }
    config = small_config | {"replication": replication}
    checkout.run(config, TARGET, "--cores", "1")

    results = checkout.root / "results"
    rows, draws = read_csv(checkout.root / TARGET), read_csv(results / "replication/draws.csv")
    assert not (results / "a").exists()
    assert (results / "replication_errors.png").exists()
    by_claim = rows.set_index(["claim", "problem"])
    for claim in ("shaping_helps_10", "variance_beats_margin_0.1", "projecting_beats_refitting_3"):
        assert list(by_claim.loc[claim].index) == ["tiny", "iris", mine.name, "all"]
    assert by_claim.loc[("projecting_beats_refitting_3", "all")].notna().all()
    tiny = draws.query("problem == 'tiny' and claim == 'variance_beats_margin_0.1'")
    assert list(tiny["draw"]) == [0, 1, 2, 3, 4] and tiny["difference"].nunique() == 5

    table.head(100).to_csv(mine, index=False)
    pending = [path for path in checkout.pending(config) if "replication/work" in path]
    assert len(pending) == 3 and all("my_ward" in path for path in pending)


def test_the_paper_takes_the_stored_replication_until_there_is_a_fresh_one(checkout, quick_config):
    def taken():
        said = checkout.run(quick_config, "results/quick/paper.pdf", "-n")
        return set(re.findall(r"results/\w+(?=/replication\.csv)", said))

    checkout.add_stored_results()
    assert taken() == {"results/reference"}
    (fresh := checkout.root / "results/quick").mkdir()
    for name in FILES:
        (fresh / name).touch()
    assert taken() == {"results/quick"}
