from dataclasses import replace

import numpy as np
import pytest

import varsure
from support.hospitals import hospital, known_model, selective, true_risk
from varsure.cli import main
from varsure.core.errors import InputError
from varsure.core.follow_up import FollowUp
from varsure.data.csvfiles import read_csv
from varsure.equation.pathway import Expert
from varsure.estimators.loaded import LoadedModel
from varsure.fitting.training import weighted_sample
from varsure.methods.pathway.induction import Induction, Stage
from varsure.saved.model import load_model, save_model
from varsure.updating.steps import Cohort, moved

MODEL, UNSEEN = known_model(), hospital(20_000, 77)
NARROW = ((0.25, 0.35), (0.15, 0.5), (0.3, 0.3))
"""The first step sends far too few on."""


def move(pathway, table):
    y, patients = table.y.to_numpy(), np.arange(len(table))
    if "time" in table:
        y = FollowUp.of(table[["time", "y"]].to_numpy()).censored_at(5).y
    sample = weighted_sample(y, pathway.last.likelihood, patients, None)
    return moved(pathway, Cohort(table, sample, patients))


def judged(pathway, shift):
    """By the true risks: the net benefit, and how far each step's level is off."""
    truth, route = true_risk(UNSEEN, shift), pathway.follow(UNSEEN)[1]
    off = [
        abs(np.log(truth[rows].mean() / step.equation.predict(UNSEEN[rows]).value.mean()))
        for place, step in enumerate(pathway.steps)
        for rows in [route.step > place]
    ]
    return np.mean(route.acts * (truth - 0.3) / 0.7), np.array(off)


def shifts(old, new):
    pairs = zip(old.steps, new.steps, strict=True)
    return np.array([b.equation.intercept[0] - a.equation.intercept[0] for a, b in pairs])


@pytest.mark.parametrize("task", ["binary", "survival"])
@pytest.mark.parametrize("is_selective", [False, True])
def test_a_shifted_hospital_gains_at_each_step_and_an_unshifted_one_loses_little(
    task, is_selective
):
    old = known_model(task).pathway
    for shift, least in ((-1, 0.01), (0, -0.002), (1, 0.02)):
        tables = (hospital(600, seed, shift, task) for seed in range(3))
        new = [move(old, selective(t, old) if is_selective else t).pathway for t in tables]
        benefits, off = zip(*(judged(each, shift) for each in new), strict=True)
        benefit, off_before = judged(old, shift)
        assert np.mean(benefits) - benefit > least
        assert (np.mean(off, axis=0) < (off_before / 3 if shift else 0.08)).all()


def test_a_step_that_many_take_has_its_own_level_and_one_that_none_take_follows_the_rest():
    old, table = MODEL.pathway, hospital(4000, 1, 1)
    last = replace(old.last, intercept=old.last.intercept + 1)
    right_already = replace(old, steps=(*old.steps[:2], replace(old.steps[2], equation=last)))
    first, _, third = shifts(right_already, move(right_already, table).pathway)
    assert first > 0.6
    assert abs(third) < 0.2
    _, second, third = shifts(old, move(old, table.assign(scan=np.nan)).pathway)
    assert third == pytest.approx(second, abs=0.1)


def test_a_cut_off_moves_towards_the_inductions_best_only_where_the_tests_were_recorded():
    old, table = known_model(cut_offs=NARROW).pathway, hospital(5000, 2)
    new, cut_offs = move(old, table)
    risks = [step.equation.predict(table).value for step in new.steps]
    induction, none = Induction(risks[-1], np.full(5000, 1 / 5000), 0.3), np.zeros(5000, bool)
    stages = [
        Stage(induction.bands(r), s.cost, none) for r, s in zip(risks, new.steps, strict=True)
    ]
    best = induction.policies(stages, np.array([old.exchange_rate])).cut_offs[0, :, 0]
    assert [each.why for each in cut_offs[:2]] == ["gains", "gains"]
    assert [each.after for each in cut_offs[:2]] == pytest.approx(best, rel=0.25)
    kept = move(old, selective(table, old)).cut_offs[:2]
    assert [(each.after, each.why) for each in kept] == [(at, "not recorded") for at in NARROW[0]]


def test_the_experts_band_needs_no_further_test_to_move():
    cut_offs = ((0.1, 0.6), (0.15, 0.5), (0.25, 0.35))
    old = known_model(cut_offs=cut_offs, expert=Expert(40, 0.1)).pathway
    last = move(old, selective(hospital(1500, 3), old)).pathway.steps[-1]
    # Referring beats no action where 0.9 p - 0.1 (1 - p) 3 / 7 > 40 λ, which is from 5.8%.
    assert 0.05 <= last.no_action_below <= 0.08
    assert 0.7 <= last.act_from <= 0.8


@pytest.mark.parametrize("task", ["binary", "survival"])
def test_the_command_says_what_moved_and_saves_a_pathway_that_travels_on(task, tmp_path, capsys):
    model, (old, path, out) = known_model(task, NARROW), (tmp_path / n for n in ("m", "t.csv", "u"))
    save_model(model, old)
    table = hospital(800, 4, 1, task)
    is_low = model.pathway.steps[0].equation.predict(table).value < 0.2
    table.assign(scan=table.scan.where(is_low)).to_csv(path, index=False)
    assert main(["update", str(old), str(path), "--method", "pathway", "--out", str(out)]) == 0
    said, saved = capsys.readouterr().out, load_model(out)
    first = saved.pathway.steps[0]
    assert f"no action below {first.no_action_below:.0%} (was 25%) at step 1" in said
    assert "90% of the patients whom a move would concern: act from 35% at step 1" in said
    assert "Its risks are clearly better" in said
    assert "Its decisions are clearly better" in said
    assert (list(saved.methods), saved.about.parent) == (["pathway"], model.short_id("pathway"))
    assert "level was updated" in saved.pathway.reason
    reached = saved.pathway.follow(table)[1].reached
    assert saved.pathway.reached[1] == pytest.approx(np.mean(reached > 1), abs=0.006)
    changes = read_csv(out / "tables/changes.csv").query("term == 'intercept'")
    assert list(changes["change"]) == pytest.approx(shifts(model.pathway, saved.pathway))
    assert main(["predict", str(out), str(path), "--out", str(tmp_path / "p.csv")]) == 0
    again = varsure.update(out, hospital(300, 5, 1, task)).saved
    assert abs(shifts(saved.pathway, again.pathway)).max() < 0.3


@pytest.mark.filterwarnings("ignore::varsure.core.errors.DataWarning")
def test_a_test_that_was_never_measured_is_kept_with_unknown_exits():
    table = hospital(300, 6, 1).drop(columns="lab")
    new = varsure.update(LoadedModel(MODEL), table, absent=["lab"]).saved.pathway
    assert new.features == MODEL.pathway.features
    assert new.reached[2] / new.reached[1] == pytest.approx(0.53, abs=0.03)
    assert [each.share for each in new.exits if each.step > 1] == [None] * 4
    with pytest.raises(InputError, match="No patient has the tests of the pathway's first step"):
        varsure.update(LoadedModel(MODEL), hospital(100), absent=["age", "smoker"])


@pytest.mark.parametrize(
    "setting", [{"change": "slope"}, {"add": ["other"]}, {"threshold": 0.2}, {"max_missed": 0.1}]
)
def test_a_setting_that_cannot_apply_is_refused(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))}=: .*Leave it out"):
        varsure.update(LoadedModel(MODEL), hospital(100).assign(other=1), **setting)


@pytest.mark.filterwarnings("ignore::varsure.core.errors.DataWarning")
def test_a_fitted_estimator_is_validated_and_updated():
    X, local = hospital(400, 7), hospital(1500, 8, 1.2)
    y, costs = X.pop("y"), {"age": 0.1, "smoker": 0.1, "lab": 10, "scan": 50}
    fitted = varsure.PathwayClassifier(threshold=0.3, costs=costs).fit(X, y)
    few = selective(local, fitted.pathway_)
    before = varsure.validate(fitted, few).set_index("metric")["value"]
    assert before["mean_cost"] == pytest.approx(fitted.paid(local[list(X)]).mean())
    after = varsure.validate(varsure.update(fitted, few), hospital(2000, 9, 1.2))
    assert before["observed_to_expected"] > 1.3
    assert after.set_index("metric")["value"]["observed_to_expected"] == pytest.approx(1, abs=0.12)
