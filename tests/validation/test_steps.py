import json
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import varsure
from support.hospitals import hospital, known_model, selective
from varsure.cli import main
from varsure.core.errors import DataWarning, InputError
from varsure.data.csvfiles import read_csv
from varsure.equation.pathway import Expert
from varsure.estimators.loaded import LoadedModel
from varsure.saved.model import save_model
from varsure.services import validate as service
from varsure.services.listener import Listener
from varsure.services.requests import Validate
from varsure.validation.answers import validation_answer

MODEL = known_model()
PATHWAY = MODEL.pathway


def validated(table, model=MODEL, **settings):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        return service.run(Validate(model=model, table=table, out=None, **settings), Listener())


def results(table, model=MODEL, **settings):
    validation = validated(table, model, **settings)
    tables = validation.tables("summary", *["differences"] * ("compare" in settings))
    scores = tables["summary"].set_index(["method", "metric"])["value"]
    return scores, tables["by_step"], validation_answer(validation, tables).text


def by_hand(table, pathway=PATHWAY):
    """Each step's risks for everyone, and who reaches it."""
    risks, reach = [step.equation.predict(table).value for step in pathway.steps], []
    here = np.ones(len(table), bool)
    for step, risk in zip(pathway.steps, risks, strict=True):
        reach.append(here)
        here = here & (step.no_action_below <= risk) & (risk < step.act_from)
    return risks, reach, np.select(reach[::-1], risks[::-1])


def test_it_matters_not_whether_those_who_stop_early_had_the_later_tests(tmp_path):
    model, table = known_model("survival"), hospital(400, 1, 0.7, "survival")
    save_model(model, tmp_path / "model")
    # Values that no patient's route reads, and that every check would otherwise report.
    few = selective(table, model.pathway)
    table["scan"] = few["scan"].fillna(9999)
    for name, rows in {"all": table, "few": few}.items():
        (tmp_path / name).mkdir()
        rows.to_csv(path := tmp_path / name / "t.csv", index=False)
        out = str(tmp_path / name / "out")
        assert main(["validate", str(tmp_path / "model"), str(path), "--out", out]) == 0
    one, other = tmp_path / "all/out", tmp_path / "few/out"
    files = [path.relative_to(one) for path in one.rglob("*.*") if path.suffix != ".docx"]
    assert [
        name for name in files if (one / name).read_bytes() != (other / name).read_bytes()
    ] == []
    assert read_csv(one / "tables/findings.csv").empty
    assert not read_csv(one / "tables/missing_data.csv")["missing"].any()
    assert read_csv(one / "tables/case_mix.csv")["difference"].abs().max() < 0.25
    page = (one / "report.html").read_text(encoding="utf-8")
    assert "At step 2, risks are too low" in page
    assert "varsure update --method pathway" in page
    assert not re.search("Acting from a risk|no referral rule|[Dd]ecision curve(?! analysis)", page)


def test_the_scores_are_those_of_the_decisions_and_each_step_of_those_who_take_it():
    table = hospital(600, 2)
    (risks, reach, last), y = by_hand(table), table.y.to_numpy()
    scores, steps, said = results(selective(table, PATHWAY))
    acts, scores = last >= 0.3, scores["pathway"]
    assert scores["sensitivity"] == pytest.approx(acts[y == 1].mean())
    assert scores["net_benefit"] == pytest.approx(np.mean(acts * (y - (1 - y) * 3 / 7)))
    assert scores["mean_cost"] == pytest.approx(np.mean(np.array([1, 10, 50]) @ reach))
    assert list(steps["reached"]) == pytest.approx(np.mean(reach, axis=1))
    ratios = [y[rows].sum() / risk[rows].sum() for risk, rows in zip(risks, reach, strict=True)]
    assert list(steps["observed_to_expected"]) == pytest.approx(ratios)
    assert f"{reach[2].mean():.0%} here, and {PATHWAY.reached[2]:.0%} at development" in said
    assert "not clearly too high or too low at any step" in said


def test_the_experts_error_is_scored_and_named_as_an_assumption():
    model = known_model(cut_offs=((0.1, 0.6), (0.15, 0.5), (0.2, 0.4)), expert=Expert(40, 0.25))
    table = hospital(600, 3)
    _, reach, last = by_hand(table, model.pathway)
    referred = reach[2] & (last >= 0.2) & (last < 0.4)
    scores, _, said = results(table, model)
    found = np.where(referred, 0.75, last >= 0.3)[table.y == 1]
    assert scores["pathway", "sensitivity"] == pytest.approx(found.mean())
    assert f"refers {referred.mean():.0%} of patients to an expert, who is assumed to be" in said


def test_a_patient_who_lacks_a_needed_test_is_decided_so_far_and_charged():
    table = hospital(300, 4)
    risks, reach, _ = by_hand(table)
    lacks = np.flatnonzero(reach[2])[:12]
    table.loc[lacks, "scan"] = np.nan
    validation = validated(table)
    rows = validation.predictions().iloc[lacks]
    assert list(rows["call"]) == list(np.where(risks[1][lacks] >= 0.3, "1", "0"))
    assert set(zip(rows["step"], rows["next"], rows["cost"], strict=True)) == {(2, "scan", 61)}
    assert [(each.code, each.column) for each in validation.findings] == [("missing_test", "scan")]
    assert "12 patients lack the test" in results(table)[2]


def test_a_column_may_be_left_out_only_if_nobody_needs_it_or_it_is_called_absent():
    table = hospital(300, 5)
    with pytest.raises(InputError, match=r"lacks 1 column: 'scan'.*--map.*--absent scan"):
        validated(table.drop(columns="scan"))
    assert validated(table.drop(columns="scan"), absent=["scan"]).route.waits.any()
    assert not validated(table[~by_hand(table)[1][2]].drop(columns="scan")).findings


@pytest.mark.parametrize(("name", "factor"), [("scan", 10), ("lab", 1 / 18)])
def test_another_unit_in_a_later_test_is_caught_among_those_who_had_it(name, factor):
    table = selective(hospital(300, 6), PATHWAY)
    with pytest.raises(InputError, match=f"'{name}' has the median .* another unit"):
        validated(table.assign(**{name: table[name] * factor}))


def test_a_later_test_is_compared_with_the_development_patients_who_reached_it():
    """Only the few smokers go on, and their marker is several times that of the rest."""

    def skewed(rows, seed):
        table = hospital(rows, seed)
        smoker = np.arange(rows) % 25 == 0
        y = table.y * (smoker | (np.arange(rows) % 11 == 0))
        return table.assign(smoker=1.0 * smoker, lab=table.lab + 300 * smoker, y=y)

    model = known_model(cut_offs=((0.1, 0.9), (0.15, 0.5), (0.3, 0.3)), source=skewed)
    table = selective(skewed(1000, 7), model.pathway)
    assert "other_unit" not in [each.code for each in validated(table, model).findings]
    record = model.about.development.model_copy(update={"reaching": {}})
    unaware = replace(model, about=model.about.model_copy(update={"development": record}))
    with pytest.raises(InputError, match="another unit"):
        validated(table, unaware)


def test_those_who_stop_early_with_the_same_few_values_are_no_copies():
    table = hospital(300, 8)
    assert not validated(selective(table.assign(age=table.age.round()), PATHWAY)).findings
    copied = pd.concat([table, table], ignore_index=True)
    assert "repeated_rows" in [each.code for each in validated(copied).findings]


def test_a_step_that_would_tell_of_a_few_patients_is_withheld(tmp_path):
    table = hospital(400, 9)
    reach = by_hand(table)[1]
    kept = ~reach[1] | reach[2]
    kept[np.flatnonzero(~kept)[:3]] = True
    _, steps, said = results(table[kept])
    assert list(steps["reached"].isna()) == list(steps["observed"].isna()) == [False, False, True]
    assert "would tell of fewer than 5 patients" in said
    # With the prices, the mean cost would give them away too.
    varsure.validate(LoadedModel(MODEL), table[kept], out=tmp_path / "out")
    shared = json.loads((tmp_path / "out" / "validation.json").read_bytes())
    assert {"auc_roc", "mean_cost"} & set(shared["sites"][0]["scores"]) == {"auc_roc"}
    assert "Its mean cost is" not in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_its_threshold_and_horizon_are_its_own():
    table, model = hospital(200, task="survival"), LoadedModel(known_model("survival"))
    for name, other in (("threshold", 0.2), ("horizon", 3)):
        with pytest.raises(InputError, match=f"{name}=: the pathway's cut-offs were set for"):
            varsure.validate(model, table, **{name: other})
    assert len(varsure.validate(model, table, threshold=0.3, horizon=[5, 8]))


def test_an_existing_risk_makes_its_own_decisions_and_is_paired_where_it_is_given():
    table = hospital(500, 10)
    _, reach, last = by_hand(table)
    table["risk"] = expit((table.lab - 110) / 15).where(reach[2])
    given, y = table.risk.notna(), table.y
    validation = validated(table, compare="risk")
    tables = validation.tables("summary", "differences")
    theirs, ours = (((r >= 0.3) * (y - 0.3) / 0.7)[given].mean() for r in (table.risk, last))
    lead = tables["differences"].set_index("metric")["value"]["net_benefit"]
    assert lead == pytest.approx(ours - theirs)
    assert "given mostly for those whom" in validation_answer(validation, tables).text


def test_hospitals_are_pooled_with_their_costs(tmp_path, capsys):
    outs, costs = [str(tmp_path / name) for name in "ab"], []
    for seed, out in enumerate(outs):
        table = selective(hospital(200, seed), PATHWAY)
        scores = varsure.validate(LoadedModel(MODEL), table, out=out, name=f"site {seed}")
        costs.append(scores.set_index("metric")["value"]["mean_cost"])
    shared = json.loads((tmp_path / "a/validation.json").read_text(encoding="utf-8"))
    assert shared["sites"][0]["scores"]["mean_cost"]["value"] == pytest.approx(costs[0])
    assert main(["pool", *outs, "--out", str(tmp_path / "pool")]) == 0
    said = capsys.readouterr().out
    assert "Following the pathway" in said
    assert min(costs) - 0.1 < float(re.search(r"mean cost is ([\d.]+)", said)[1]) < max(costs) + 0.1
