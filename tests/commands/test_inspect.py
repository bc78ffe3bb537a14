import io
import json
import subprocess
import sys
from typing import get_args

import pytest

from varsure.cli import main
from varsure.outcomes import OUTCOMES
from varsure.tables.table_settings import Task

HEADER = 'id,"=cost, {$x}",<script>a|b</script>,outcome\n'
ROWS = [f"{i},{i * 7 % 11},{'ab'[i % 2]},{'yes' if i % 3 else 'no'}\n" for i in range(30)]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "my {table} $1 'a'.csv"
    path.write_text(HEADER + "".join(ROWS))
    return str(path)


def test_json_goes_to_stdout_and_warnings_to_stderr(table, capsys):
    flags = [
        "--target",
        "outcome",
        "--json",
        "--missing",
        "=cost, {$x}=0",
        "=cost, {$x}=1",
        "=cost, {$x}=99",
    ]
    assert main(["inspect", table, *flags]) == 0
    out, err = capsys.readouterr()
    expected = {
        "rows": 30,
        "features": ["=cost, {$x}", "<script>a|b</script>"],
        "task": "binary",
        "classes": {"no": 10, "yes": 20},
        "positive": "yes",
        "missing_cells": 5,
    }
    assert expected.items() <= json.loads(out).items()
    assert list(json.loads(out)["ignored"]) == ["id"]
    [finding] = json.loads(out)["findings"]
    assert (finding["code"], finding["column"]) == ("unused_setting", "=cost, {$x}")
    assert err == f"Warning: {finding['message']}\n"


def test_the_account_names_every_column_and_the_positive_class(table, capsys):
    assert main(["inspect", table, "--target", "outcome"]) == 0
    account = " ".join(capsys.readouterr().out.split())
    assert "'yes': 20 rows, the positive class" in account
    assert "'=cost, {$x}' number from 0 to 10" in account
    assert "'<script>a|b</script>' category: 'a', 'b'" in account
    assert "Ignored: 'id' an id" in account


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path, monkeypatch):
    path, terminal = tmp_path / "t.csv", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    path.write_text("id,größe,site,outcome\n" + "".join(ROWS), encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", terminal)
    assert main(["inspect", str(path), "--target", "outcome"]) == 0
    assert rb"'gr\xf6\xdfe'" in terminal.buffer.getvalue()


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (None, [], "does not exist"),
        ("", [], "is empty"),
        ("\n \n", [], "no rows"),
        (HEADER, [], "no rows"),
        (HEADER + "".join(ROWS[:6]), [], "too few rows: 6"),
        (HEADER + "".join(ROWS).replace("no", "yes"), [], "only one class"),
        (HEADER + "".join(ROWS).replace("no", "yes", 8), [], "'no' of 'outcome' has too few rows"),
        (HEADER + "".join(ROWS), ["--subgroup", "outcom"], "Did you mean 'outcome'?"),
        ("".join(ROWS), [], "named 1 to 4"),
        (HEADER, ["--missing", "0"], "such as Glucose=0"),
        (HEADER, ["--separator", "::"], "one character"),
        (HEADER, ["--encoding", "klingon"], "no text encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_ends_with_status_2_and_one_message(text, flags, message, tmp_path, capsys):
    if text is not None:
        (tmp_path / "t.csv").write_text(text)
    assert main(["inspect", str(tmp_path / "t.csv"), "--target", "outcome", *flags]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_the_flag_offers_every_task():
    assert set(get_args(Task)) == set(OUTCOMES)


def test_inspect_loads_no_library_that_is_slow_to_import(table):
    script = (
        "import sys; from varsure.cli import main; assert not main(sys.argv[1:]); "
        "assert not {'scipy', 'sklearn', 'torch', 'tensorflow', 'snakemake'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, "inspect", table, "--target", "outcome"], check=True
    )
