"""The docs' examples, run as they are written."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from varsure.data.csvfiles import read_csv

ROOT = Path(__file__).parents[1]
# Its example is a module, which tests/pipeline runs.
ELSEWHERE = {"developing.md"}


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


PAGES = [
    p for p in sorted(ROOT.glob("docs/*.md")) if blocks(p, "python") and p.name not in ELSEWHERE
]


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder in which the tutorial's commands have run."""
    folder = tmp_path_factory.mktemp("tutorial")
    done = subprocess.run(
        ["bash", "-euc", "\n".join(blocks(ROOT / "docs/tutorial.md", "sh"))],
        cwd=folder,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.xdist_group("docs")
def test_the_tutorial_ends_in_predictions(tutorial):
    predicted = read_csv(tutorial / "predictions.csv")
    new = read_csv(tutorial / "new_patients.csv")
    assert list(predicted["id"]) == list(new["id"])
    assert predicted["prediction"].corr(new["troponin"] * new["calcium"], "spearman") > 0.6
    risks = read_csv(tutorial / "risks.csv")
    assert set(risks["features"]) == {"age|bilirubin"}
    assert (risks["risk_365"] < risks["prediction"]).all()


@pytest.mark.xdist_group("docs")
def test_the_tutorial_takes_a_model_to_a_new_hospital(tutorial):
    from varsure import load, validate

    scores = read_csv(tutorial / "check/tables/summary.csv").set_index("metric")
    assert scores.loc["observed_to_expected", "low"] > 1.1
    assert "too low" in (tutorial / "check/answer.txt").read_text(encoding="utf-8")
    sixth = read_csv(tutorial / "sixth.csv").eval("lactate = 0.111 * lac")
    after = validate(load(tutorial / "updated"), sixth, sixth["died"]).set_index("metric")
    assert after.loc["observed_to_expected", "value"] == pytest.approx(1, abs=0.08)


@pytest.mark.xdist_group("docs")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_python_examples_run(page, tutorial, monkeypatch):
    monkeypatch.chdir(tutorial)
    names = {}
    for code in blocks(page, "python"):
        if code.startswith(">>>"):
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert not doctest.DocTestRunner().run(example).failed
        else:
            exec(compile(code, page, "exec"), names)


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
