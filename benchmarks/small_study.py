"""The processor time of `analyze --quick` on a small table, beside another checkout's."""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from whole_command import CORES

# Those that both checkouts have.
METHODS = [
    *("invase", "invase_uncertainty", "invase_shaped", "varsure", "ask_in_turn"),
    *("gp_full", "gp_projected", "gp_refit", "linear"),
]


def processor_seconds(checkout: Path, table: Path, target: str) -> float:
    """Of the command and every process that it starts."""
    compileall.compile_dir(checkout / "src", quiet=1)
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "varsure", "analyze", table, "--target", target]
        command += ["--out", out, "--quick", "--methods", *METHODS, "--", "--cores", str(CORES)]
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}
        process = subprocess.Popen(command, stdout=sys.stderr, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The study failed with {checkout}.")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV file with one header line")
    parser.add_argument("--target", required=True)
    parser.add_argument("--beside", type=Path, required=True, help="the other checkout")
    parser.add_argument("--rows", type=int, help="use only the first so many")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, arguments.table.open("rb") as lines:
        table = Path(scratch, arguments.table.name)
        table.write_bytes(b"".join(islice(lines, arguments.rows and arguments.rows + 1)))
        ours, other = (
            processor_seconds(checkout, table, arguments.target)
            for checkout in (Path(__file__).parents[1], arguments.beside)
        )
    figures = {"ours": ours, "other": other, "ratio": ours / other}
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
