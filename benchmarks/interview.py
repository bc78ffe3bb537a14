"""What the interview saves, and how often it changes the call: `interview.py FOLDER_OF_TABLES`.

Each binary table is split once. A shortlist is fitted and saved as `analyze` would, and each
held-out patient answers what `next` names, or skips it where the value is missing.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from clinical_tables import has_outcome, usual_task

from varsure.decisions.referral_settings import ReferralSettings
from varsure.decisions.row_checks import check_rows
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.shortlist_job import run
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.saved.contents import Model
from varsure.saved.predicting import predict_rows
from varsure.saved.writing import calibrated
from varsure.tables.folds import FINAL
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import holdout, make_fold
from varsure.tables.table_settings import TableSettings

METHOD, HELD_OUT = "shortlist", 0.3
BLOOD = ["totChol", "glucose"]
PANEL = ListRequest(features=["age", "sex", "sysBP", "cigsPerDay", *BLOOD], panels=[(10, BLOOD)])
BANDS = [0, 0.05, 0.1, 0.15, 0.25, 0.3, 0.4, 1]


class Study:
    def __init__(self, path: Path, request: ListRequest, seed: int) -> None:
        whole = load_dataset(path, TableSettings(target="y"))
        _, held = holdout(whole.y, np.arange(len(whole.y)), HELD_OUT, seed)
        self.dataset = replace(whole, external=np.isin(np.arange(len(whole.y)), held))
        self.fold, self.preparation = make_fold(self.dataset, FINAL, seed, 0.25)
        self.models = run([self.fold], ShortlistSettings(), request).models
        assert len(self.fold.on_all_rows().y_train) + len(held) == len(whole.y)
        self.names = list(self.models[METHOD].equation.features)
        self.patients = whole.features.iloc[held][self.names].reset_index(drop=True)
        self.prevalence = float(np.delete(whole.y, held).mean())

    def saved(self, threshold: float | None) -> Model:
        accepted = pd.DataFrame({"method": [METHOD], "beats_chance": True})
        referral = ReferralSettings(threshold=threshold)
        return calibrated(
            self.dataset, self.fold, self.preparation, self.models, referral, accepted
        )


def interviewed(study: Study, threshold: float | None) -> tuple[pd.Series, pd.DataFrame]:
    """The figures, and for each patient the whole list's risk and what was asked."""
    model, patients = study.saved(threshold), study.patients
    whole = predict_rows(model, METHOD, patients)[0]
    is_text = pd.DataFrame(False, patients.index, patients.columns)
    is_read = np.ones(patients.shape, dtype=bool)
    most_missing = model.rules[METHOD].most_missing
    checked = check_rows(model.schema(METHOD), patients, is_text, is_read, most_missing)
    asked = np.zeros(patients.shape, dtype=bool)
    while True:
        rows = predict_rows(model, METHOD, patients.where(asked), skipped=asked)[0]
        if rows["next"].isna().all():
            break
        asked |= rows["next"].to_numpy()[:, None] == np.array(study.names)
    prices = model.methods[METHOD].selection.prices(study.names)
    figures = {
        "patients": len(patients),
        "features": len(study.names),
        "saved": 1 - prices.paid(asked).mean() / prices.paid(np.ones_like(asked)).mean(),
        "same call": (rows["call"] == whole["call"]).mean(),
        "row check": pd.DataFrame(checked.reasons, whole.index).any(axis=1).mean(),
        "referred": whole["refer"].mean(),
        "referred after interview": rows["refer"].mean(),
    }
    return pd.Series(figures), pd.DataFrame(asked, columns=study.names).assign(
        risk=whole.prediction
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    studies = {
        path.stem: Study(path, ListRequest(), arguments.seed)
        for path in filter(has_outcome, sorted(arguments.folder.glob("*.csv")))
        if "y" in (table := pd.read_csv(path)) and usual_task(table["y"]) == "binary"
    }
    if empty := [name for name, study in studies.items() if not study.names]:
        print(f"No feature was found in: {', '.join(empty)}")
    for title, threshold in {
        "No threshold": lambda study: None,
        "Threshold at the prevalence": lambda study: round(study.prevalence, 2),
    }.items():
        table = pd.DataFrame(
            {n: interviewed(s, threshold(s))[0] for n, s in studies.items() if n not in empty}
        ).T
        table.loc["mean"] = table.mean()
        print(f"\n{title}\n{table.round(3).to_string()}")

    if "framingham" in studies:
        print("\nframingham at 0.2", interviewed(studies["framingham"], 0.2)[0].round(3), sep="\n")
        study = Study(arguments.folder / "framingham.csv", PANEL, arguments.seed)
        figures, asked = interviewed(study, 0.2)
        blood = asked[BLOOD].any(axis=1)
        print(
            f"\nWith a panel\n{figures.round(3).to_string()}\nBlood is asked of {blood.mean():.3f}"
        )
        print(blood.groupby(pd.cut(asked["risk"], BANDS), observed=True).agg(["mean", "size"]))


if __name__ == "__main__":
    main()
