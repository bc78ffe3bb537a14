"""Pin what is installed here: `python tools/refresh_pins.py` rewrites constraints.txt and envs/."""

import tomllib
from importlib.metadata import distribution
from itertools import chain
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
COMMON = ["filelock", "pandas", "pyarrow", "pydantic", "safetensors", "scikit-learn"]
READERS = ["clevercsv", "pyreadstat", "python-calamine", "rdata"]
DOCUMENTS = ["jinja2", "lark", "matplotlib", "noto-cjk-sans-jp-regular", "python-docx", "pyyaml"]
ENVIRONMENTS = {
    "base": [*COMMON, *READERS, *DOCUMENTS, "pooch", "typst"],
    "torch": [*COMMON, "pytorch-lightning"],
    "gpflow": [*COMMON, "arviz", "gpflow", "tensorflow", "tf-keras"],
}


def pins(roots: list[str]) -> list[str]:
    """`name==version` for `roots` and all that they need."""
    found: dict[str, str] = {}
    waiting, seen = [Requirement(root) for root in roots], set()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if (key := (name, *sorted(wanted.extras))) in seen:
            continue
        seen.add(key)
        # Without its local part, torch's pin fits both the CPU and the CUDA build.
        found[name] = Version(distribution(name).version).public
        for need in map(Requirement, distribution(name).requires or ()):
            if not need.marker or any(need.marker.evaluate({"extra": e}) for e in ("", *key[1:])):
                waiting.append(need)
    return [f"{name}=={found[name]}" for name in sorted(found) if name != "varsure"]


def declared() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return list(chain(project["dependencies"], *project["optional-dependencies"].values()))


def main() -> None:
    (ROOT / "constraints.txt").write_text("\n".join(pins(declared())) + "\n")
    for name, roots in ENVIRONMENTS.items():
        # The same wheels as in .venv, so that both ways of running give the same bytes.
        dependencies = ["python=3.11", "pip", {"pip": pins(roots)}]
        environment = {"channels": ["conda-forge"], "dependencies": dependencies}
        (ROOT / "envs" / f"{name}.yaml").write_text(yaml.safe_dump(environment))


if __name__ == "__main__":
    main()
