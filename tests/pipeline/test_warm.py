import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from varsure.pipeline.warm import WarmProcess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux only")


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text("open('imports', 'a').write('x')\nseen = []\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(text):
        (script := tmp_path / f"{time.monotonic_ns()}.py").write_text(text)
        return warm.run(str(script), {})

    with closing(WarmProcess(later=["slow"])) as warm:
        yield run


def test_a_library_loads_once_when_first_needed_and_scripts_share_no_state(run, tmp_path):
    assert not (tmp_path / "imports").exists()
    script = "import slow\nassert not slow.seen\nslow.seen.append(1)"
    assert [run(script), run(script)] == [0, 0]
    assert (tmp_path / "imports").read_text() == "x"


def test_each_way_of_ending_gives_its_status_and_spares_the_next_script(run):
    ends = {
        "raise SystemExit(2)": 2,
        "1 / 0": 1,
        "import os; os.kill(os.getpid(), 9)": -signal.SIGKILL,
        "import os; os._exit(0)": 0,
    }
    assert {script: run(script) for script in ends} == ends


def test_scripts_run_side_by_side_and_each_caller_gets_its_own_status(run):
    os.mkfifo("meeting")
    scripts = [
        "import signal; signal.alarm(60); open('meeting').read(); raise SystemExit(3)",
        "import signal; signal.alarm(60); open('meeting', 'w').close(); raise SystemExit(4)",
    ]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, scripts)) == [3, 4]
