"""A hash of the varsure code that a script uses.

Snakemake sees a script's own text but not the library behind it. With this hash among a rule's
params, an edit reruns the rules that import the edited module, and no others.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

__all__ = ["files_used", "fingerprint"]

PACKAGE = Path(__file__).parents[1]
# These modules load every module of some packages by name.
_LOADERS = {
    PACKAGE / "methods/registry.py": ("varsure.methods",),
    PACKAGE / "report/catalogue.py": ("varsure.report.sections", "varsure.papers.sections"),
}
# Templates and style sheets count as part of every module in the folder that holds them.
_ASSET_PATTERNS = ("*.mplstyle", "*.typ", "templates/*")
# Parsing every module would add a second to each start.
_IMPORT = re.compile(r"^ *(?:from|import) (varsure[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def fingerprint(script: Path, *named: str) -> str:
    return hashlib.sha256(b"".join(map(_digest, files_used(script, *named)))).hexdigest()


def files_used(script: Path, *named: str) -> list[Path]:
    """The varsure modules that `script` imports, directly or not, and the assets they name.

    `named` is the code that it loads by name, each as `module:function`.
    """
    modules: set[Path] = set()
    waiting = set(_imports(script) | _files(name.partition(":")[0] for name in named))
    while waiting:
        modules.add(module := waiting.pop())
        waiting |= _imports(module) - modules
    assets = map(_assets, {module.parent for module in modules})
    return sorted(modules.union(*assets), key=str)


@cache
def _digest(path: Path) -> bytes:
    name = path.relative_to(PACKAGE).as_posix().encode()
    return hashlib.sha256(name + path.read_bytes()).digest()


@cache
def _assets(folder: Path) -> list[Path]:
    return [asset for pattern in _ASSET_PATTERNS for asset in folder.glob(pattern)]


@cache
def _imports(path: Path) -> frozenset[Path]:
    names = [
        f"{module}.{name}".rstrip(".")
        for module, members in _IMPORT.findall(path.read_text(encoding="utf-8"))
        for name in ["", *re.findall(r"\w+", members)]
    ]
    names += [name for name in _modules() if name.rpartition(".")[0] in _LOADERS.get(path, ())]
    return _files(names)


def _files(names: Iterable[str]) -> frozenset[Path]:
    return frozenset(_modules()[name] for name in names if name in _modules())


@cache
def _modules() -> dict[str, Path]:
    files = {path.relative_to(PACKAGE).with_suffix(""): path for path in PACKAGE.rglob("*.py")}
    return {
        ".".join(["varsure", *stem.parts]).removesuffix(".__init__"): path
        for stem, path in files.items()
        if stem.parts != ("__init__",)
    }
