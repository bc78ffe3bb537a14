import os
import subprocess
import sys

import numpy as np

from varsure.methods.gp.hmc.diagnostics import complaints, diagnose
from varsure.methods.gp.hmc.sampler import Chains

NAMES = ["variance", "noise", "scale"]


def chains(free=(True, True, True)):
    theta = np.random.default_rng(0).normal(size=(4, 500, 3))
    return Chains(theta, np.array(free), np.zeros((4, 500), bool), 0.9)


def test_independent_draws_raise_no_complaint_and_fixed_entries_have_no_row():
    table = diagnose(chains(free=(True, False, True)), NAMES)
    assert table["parameter"].tolist() == ["variance", "scale"]
    assert table["ess_bulk"].between(1600, 2400).all()
    assert complaints(table) == []


def test_a_chain_that_stands_apart_is_named_by_its_parameter():
    apart = chains()
    apart.theta[0, :, 2] += 2
    r_hat, ess = complaints(diagnose(apart, NAMES))
    assert r_hat.startswith("R-hat is 1.") and "for scale" in r_hat
    assert ess.startswith("the effective sample size") and "for scale" in ess


def test_divergences_are_counted_over_all_chains():
    diverged = chains()
    diverged.divergent[1:, 7] = True
    assert complaints(diagnose(diverged, NAMES)) == ["3 of the trajectories diverged"]


def test_chains_that_never_moved_are_not_trusted():
    stuck = chains()
    stuck.theta[..., 1] = 0.0
    with np.errstate(invalid="ignore"):
        assert "for noise" in complaints(diagnose(stuck, NAMES))[0]


def test_jobs_share_no_stamp_file_to_race_for(tmp_path):
    program = [sys.executable, "-c", "import varsure.methods.gp.hmc.diagnostics"]
    subprocess.run(program, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, check=True)
    assert not (tmp_path / "arviz").exists()
