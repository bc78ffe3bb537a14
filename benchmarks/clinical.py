"""Cross-validate varsure beside its peers on a folder of tidy clinical tables.

Each table is a CSV file whose outcome is `y`, or `time` and `event`. docs/benchmark.md has the
method.
"""

import argparse
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from clinical_aims import aims
from clinical_cache import Cache
from clinical_ours import HeldShortlist, ProjectedGP, Recipe, Shortlist
from clinical_peers import PEERS
from clinical_scores import Result, fold_rows, table_rows
from clinical_summary import summary
from clinical_tables import FOLDS, Fold, Table, folds_of, has_outcome, read_table

SLOW = ("projpred", "shortlist_held", "varsure")
"""These run in the first repeat only."""


class Contender(Protocol):
    methods: tuple[str, ...]

    def serves(self, table: Table) -> bool: ...

    def fit(self, folds: list[Fold]) -> Iterator[dict[str, Result]]: ...


def run(contender: Contender, folds: list[Fold], cache: Cache, refit: bool) -> None:
    methods = contender.methods
    if methods[0] in SLOW:
        folds = folds[:FOLDS]
    if refit:
        # All go first, so that a stopped run never mixes old results with new ones.
        for fold in folds:
            for method in methods:
                cache.path(method, fold).unlink(missing_ok=True)
    wanted = [fold for fold in folds if not all(cache.path(m, fold).exists() for m in methods)]
    if not wanted:
        return
    print(f"{wanted[0].table.name}: {', '.join(methods)}, {len(wanted)} folds", file=sys.stderr)
    for fold, results in zip(wanted, contender.fit(wanted), strict=True):
        for method, result in results.items():
            cache.put(method, fold, result)


def write(folds: list[Fold], methods: list[str], cache: Cache, out: Path) -> None:
    """Every result in the cache is reported, whichever run made it."""
    results = [(fold, method, cache.get(method, fold)) for fold in folds for method in methods]
    if not (found := [entry for entry in results if entry[2] is not None]):
        raise SystemExit("None of these methods serves these tables, so there is nothing to score.")
    by_fold = fold_rows(found)
    by_fold.drop(columns="used").to_csv(out / "folds.csv", index=False)
    table_rows(by_fold).round(4).to_csv(out / "scores.csv", index=False)
    text = summary(by_fold)
    (out / "summary.md").write_text(text, encoding="utf-8")
    print(text, *aims(by_fold), sep="\n")


def contenders(cache: Cache) -> list[Contender]:
    return [*PEERS, Shortlist(), HeldShortlist(cache), Recipe(), ProjectedGP()]


def main() -> None:
    methods = [method for contender in contenders(Cache(Path())) for method in contender.methods]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="the folder of tables")
    add("--out", type=Path, required=True, help="where the scores and the cache go")
    add("--tables", nargs="+", metavar="NAME", help="file names without .csv (default: all)")
    add("--methods", nargs="*", choices=methods, default=methods, help="what to fit (default: all)")
    add("--refit", action="store_true", help="fit these methods again, though they are cached")
    add("--repeats", type=int, default=2, help="of the cross-validation (default: 2)")
    add("--seed", type=int, default=0, help="of the folds (default: 0)")
    add(
        "--settings",
        type=Path,
        default=Path(__file__).with_suffix(".toml"),
        help="each table's horizon and cause (default: benchmarks/clinical.toml)",
    )
    arguments = parser.parse_args()

    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    paths = {p.stem: p for p in sorted(arguments.folder.glob("*.csv")) if has_outcome(p)}
    if not paths:
        parser.error(f"{arguments.folder} has no CSV file with `y`, or with `time` and `event`")
    if unknown := set(arguments.tables or ()) - set(paths):
        parser.error(f"there is no table {min(unknown)}. Choose from {', '.join(paths)}")
    settings = tomllib.loads(arguments.settings.read_text(encoding="utf-8"))
    tables = [
        read_table(paths[name], **settings.get(name, {})) for name in arguments.tables or paths
    ]
    folds = {table.name: folds_of(table, arguments.repeats, arguments.seed) for table in tables}

    cache = Cache(arguments.out / "cache")
    for contender in contenders(cache):
        if set(contender.methods) & set(arguments.methods):
            for table in filter(contender.serves, tables):
                run(contender, folds[table.name], cache, arguments.refit)
    write([fold for some in folds.values() for fold in some], methods, cache, arguments.out)


if __name__ == "__main__":
    main()
