"""`varsure analyze --quick` on 1,000 rows by 30 columns, and on 10,000 and 100,000 rows by 50."""

import tempfile
from pathlib import Path

import pandas as pd
from whole_command import time_command

from varsure.papers.data.synthetic import draw

if __name__ == "__main__":
    for rows, columns in ((1_000, 30), (10_000, 50), (100_000, 50)):
        x, y = draw("syn5_100", rows, seed=0)
        with tempfile.TemporaryDirectory() as scratch:
            table, out = Path(scratch, "table.csv"), Path(scratch, "study")
            frame = pd.DataFrame(x[:, :columns].round(4)).add_prefix("x").assign(y=y)
            frame.to_csv(table, index=False)
            words = ["analyze", str(table), "--target", "y", "--out", str(out), "--quick"]
            words += ["--splits", "1"] if rows > 1_000 else []
            time_command(f"{rows:,} rows, {columns} columns", words, out)
