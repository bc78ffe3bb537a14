"""The shortlist's calibration on its own training rows, and its skill at sites that it never saw.

python benchmarks/clinical_checks.py slopes TABLE...   (tables of clinical.py, with follow-up)
python benchmarks/clinical_checks.py sites TABLE...    (with a binary `y`, and a column `site`)
"""

import argparse
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from clinical_tables import read_table
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold

import varsure

MOST_FOLDS = 4


def slopes(path: Path) -> str:
    settings = tomllib.loads(Path(__file__).with_name("clinical.toml").read_text("utf-8"))
    table = read_table(path, **settings[path.stem])
    y = pd.DataFrame({"time": table.y[:, 0], "event": table.y[:, 1].astype(int)})
    model = varsure.ShortlistSurvival(horizon=table.horizon, cause=table.cause).fit(table.x, y)
    scores = varsure.validate(model, table.x, y).set_index("metric")["value"]
    return f"slope {scores['calibration_slope']:.2f}"


def sites(path: Path) -> str:
    """The mean of the sites' skills. With many sites, several are left out at a time."""
    x = pd.read_csv(path)
    y, site, found = x.pop("y"), x.pop("site"), []
    for label, told in (("within sites", site), ("ignoring them", 0 * y)):
        skills, sizes = [], []
        for train, test in GroupKFold(min(site.nunique(), MOST_FOLDS)).split(x, y, site):
            model = varsure.ShortlistClassifier().fit(x.iloc[train], y[train], sites=told[train])
            sizes.append(len(model.evidence_))
            for _, own in x.iloc[test].groupby(site):
                risks = model.predict_proba(own)[:, 1], np.full(len(own), y[train].mean())
                loss, constant = (log_loss(y[own.index], risk) for risk in risks)
                skills.append(100 * (1 - loss / constant))
        found.append(f"{np.mean(skills):.1f} from {np.mean(sizes):.1f} features {label}")
    listed = varsure.ShortlistClassifier().fit(x, y, sites=site).evidence_["feature"]
    return f"{'; '.join(found)}. All sites list {', '.join(listed)}"


if __name__ == "__main__":
    checks = {"slopes": slopes, "sites": sites}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("tables", nargs="+", type=Path)
    arguments = parser.parse_args()
    for path in arguments.tables:
        print(f"{path.stem}: {checks[arguments.check](path)}", flush=True)
