"""The example of docs/developing.md: a method is one module, and needs no other edit."""

import io
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd


def test_one_module_takes_a_method_through_a_study_a_saved_model_and_a_report(checkout, request):
    page = (request.config.rootpath / "docs/developing.md").read_text(encoding="utf-8")
    module = checkout.root / "src/varsure/methods/strongest.py"
    module.write_text(re.findall(r"(?s)```python\n(.*?)```", page)[0], encoding="utf-8")
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["a", "b", "y"])
    table.assign(y=table.y + 3 * table.b).to_csv(checkout.root / "t.csv", index=False)

    def varsure(*words):
        done = subprocess.run(
            [sys.executable, "-m", "varsure", *words],
            cwd=checkout.root,
            env=os.environ | {"PYTHONPATH": str(checkout.root / "src")},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    analyze = ["analyze", "t.csv", "--target", "y", "--out", "out", "--quick"]
    analyze += ["--methods", "strongest"]
    assert "'b'" in varsure(*analyze)
    assert "a line through the strongest feature" in (checkout.root / "out/report.html").read_text()
    predicted = pd.read_csv(io.StringIO(varsure("predict", "out/model", "t.csv")))
    assert set(predicted["features"]) == {"b"}
    np.testing.assert_allclose(predicted["prediction"], 3 * table.b, atol=0.7)

    module.write_text(module.read_text() + "# edited\n")
    assert "fits/strongest/0-1.zip" in varsure(*analyze, "--", "-n")
