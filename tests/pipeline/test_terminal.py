import sys

import pytest

from varsure.core.errors import RunError
from varsure.pipeline.progress import Progress
from varsure.pipeline.terminal import Terminal


@pytest.fixture
def terminal(tmp_path):
    (tmp_path / "answer.txt").write_text("Measure age.\n")
    (tmp_path / "run.log").write_text("An earlier run.\n")
    said = {"answer.txt": lambda: print("Measure age.\n"), "report.html": lambda: print("Ready.")}
    return Terminal(tmp_path, tmp_path / "run.log", said)


def begin(*rules):
    plan = {"kind": "planned", "jobs": {rule: rules.count(rule) for rule in rules}}
    started = [{"kind": "started", "job": job, "rule": rule} for job, rule in enumerate(rules)]
    return [plan, {"kind": "running"}, *started]


def test_the_answer_shows_once_when_its_job_ends_and_an_old_one_never(terminal, capsys):
    terminal.watch(begin("answer_study", "fit_gp", "report_study", "all"))
    assert capsys.readouterr().out == ""
    terminal.watch([{"kind": "finished", "job": 0}])
    assert capsys.readouterr().out == "Measure age.\n\n"
    terminal.watch([{"kind": "finished", "job": 1}])
    terminal.end(0)
    assert capsys.readouterr().out == ""


def test_a_resumed_run_shows_a_current_answer_at_once(terminal, capsys):
    terminal.watch(begin("fit_gp", "report_study", "all"))
    assert capsys.readouterr().out == "Measure age.\n\n"


def test_the_report_is_announced_while_other_methods_are_still_fitted(terminal, capsys, tmp_path):
    (tmp_path / "report.html").write_text("An earlier one.")
    terminal.watch(begin("report_study", "fit_gp", "all"))
    assert "Ready" not in capsys.readouterr().out
    terminal.watch([{"kind": "finished", "job": 0}])
    assert capsys.readouterr().out == "Ready.\n"


def test_a_fault_in_every_batch_is_told_once_with_its_log(terminal, capsys, tmp_path):
    terminal.watch(begin("fit_gp", "fit_gp"))
    for job in (0, 1):
        fault = {"kind": "fault", "label": f"gp {job}", "log": f"{job}.log", "text": "error: bad"}
        failed = {"kind": "failed", "job": job, "rule": "fit_gp", "logs": [f"{job}.log"]}
        terminal.watch([fault, {"kind": "error", "text": "CalledProcessError"}, failed])
    with pytest.raises(RunError) as failure:
        terminal.end(1)
    assert capsys.readouterr().err == "Fitting the methods\n"
    assert str(failure.value) == f"[gp 0] error: bad\nIts log is {tmp_path / '0.log'}"


def test_a_killed_job_is_named(terminal):
    terminal.watch([*begin("fit_gp"), {"kind": "failed", "job": 0, "rule": "fit_gp", "logs": []}])
    with pytest.raises(RunError, match=r"\[fit_gp\] error: the job ended without a message"):
        terminal.end(1)


def test_a_jobs_warning_still_shows(terminal, capsys):
    terminal.watch([{"kind": "warning", "label": "sample_gp", "text": "Distrust hmc_path."}])
    assert capsys.readouterr().err == "[sample_gp] Distrust hmc_path.\n"


def test_what_snakemake_says_in_place_of_a_run_shows_without_the_answer(terminal, capsys):
    with terminal.log.open("a") as log:
        log.write("Unlocked working directory.\n")
    terminal.end(0)
    assert capsys.readouterr() == ("", "Unlocked working directory.\n")


def test_a_terminal_gets_one_line_that_is_redrawn(terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    terminal.watch([*begin("fit_shortlist", "fit_gp"), {"kind": "finished", "job": 0}])
    terminal.end(0)
    drawn = capsys.readouterr().err
    assert "\n" not in drawn
    assert "\rFinding the shortlist   0%|" in drawn
    assert "\rFitting the methods" in drawn
    assert " left" in drawn


@pytest.mark.parametrize(("cores", "left"), [(1, "about 7 min left"), (2, "about 3 min left")])
def test_the_time_left_of_equal_jobs_is_exact(cores, left):
    progress = Progress({"fit_gp": 8}, began=0)
    for job in range(cores):
        progress.start(job, "fit_gp", 0)
    assert progress.time_left(59) == ""
    for job in range(cores):
        progress.finish(job, 60)
    assert progress.time_left(60) == left
