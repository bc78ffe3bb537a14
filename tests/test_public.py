import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import varsure


def test_the_package_and_the_command_load_no_heavy_library():
    heavy = "{'torch', 'tensorflow', 'sklearn', 'matplotlib'}"
    code = f"import sys, varsure, varsure.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_docs_list_exactly_the_public_names():
    page = (Path(__file__).parents[1] / "docs/reference.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`varsure\.([\w.]+)", page))
    assert {name for name in listed if "." not in name} == set(varsure.__all__)
    for name in listed:
        assert resolve_name(f"varsure.{name}").__name__ == name.rpartition(".")[2]
