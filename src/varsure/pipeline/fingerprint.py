"""A hash of the varsure code that a script uses.

Snakemake sees a script's own text but not the library behind it. With this hash among a rule's
params, an edit reruns the rules that import the edited module, and no others.
"""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from pkgutil import iter_modules

__all__ = ["files_used", "fingerprint"]

PACKAGE = Path(__file__).parents[1]
_REGISTRY = PACKAGE / "methods" / "registry.py"
# Templates and style sheets count as part of every module in the folder that holds them.
_ASSET_PATTERNS = ("*.mplstyle", "*.typ", "templates/*")


def fingerprint(script: Path, *named: str) -> str:
    digest = hashlib.sha256()
    for path in files_used(script, *named):
        digest.update(path.relative_to(PACKAGE).as_posix().encode())
        digest.update(path.read_bytes())
    return digest.hexdigest()


def files_used(script: Path, *named: str) -> list[Path]:
    """The varsure modules that `script` imports, directly or not, and the assets they name.

    `named` is the code that it loads by name, each as `module:function`.
    """
    modules: set[Path] = set()
    waiting = set(_imports(script) | _files(name.partition(":")[0] for name in named))
    while waiting:
        modules.add(module := waiting.pop())
        waiting |= _imports(module) - modules
    assets = {
        asset
        for folder in {module.parent for module in modules}
        for pattern in _ASSET_PATTERNS
        for asset in folder.glob(pattern)
    }
    return sorted(modules | assets)


@cache
def _imports(path: Path) -> frozenset[Path]:
    names: list[str] = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    if path == _REGISTRY:
        names += [f"varsure.methods.{each.name}" for each in iter_modules([str(path.parent)])]
    return _files(names)


def _files(names: Iterable[str]) -> frozenset[Path]:
    stems = [
        PACKAGE.joinpath(*name.split(".")[1:]) for name in names if name.startswith("varsure.")
    ]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return frozenset(file for file in files if file.is_file())
