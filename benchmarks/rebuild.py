"""A cold paper rebuild on 2 cores, against one plain PyTorch fit at the authors' size."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from whole_command import time_command

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="a folder with no results, to keep them in")
    with tempfile.TemporaryDirectory() as scratch:
        out = parser.parse_args().out or Path(scratch)
        time_command("paper rebuild", ["rebuild", "--out", str(out)], out / "results" / "wdbc")
    subprocess.run([sys.executable, Path(__file__).with_name("plain_fit.py")], check=True)
