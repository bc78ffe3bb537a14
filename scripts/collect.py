from pathlib import Path

import pandas as pd

from varsure.data.csvfiles import write_csv
from varsure.methods.base.results import MethodResult
from varsure.outcomes.cases import OWN
from varsure.pipeline.bundle import Bundle, write_bundle
from varsure.pipeline.collect import collect, spread_over_test_sets
from varsure.pipeline.job import job

with job(snakemake):
    bundles = [Bundle(path) for path in snakemake.input.fits]
    roles = pd.concat(map(pd.read_parquet, snakemake.input.roles), ignore_index=True)
    tables = collect(bundles, snakemake.params.methods)
    if snakemake.params.protocol == "published":
        tables["predictions"] = spread_over_test_sets(tables["predictions"], roles)
    write_csv(roles, Path(snakemake.output.splits))
    if published := snakemake.output.get("predictions"):
        write_csv(tables["predictions"].filter(regex=f"^(?!{OWN})"), Path(published))
    versions = {name: number for bundle in bundles for name, number in bundle.versions().items()}
    write_bundle(MethodResult(tables), snakemake.output.raw, versions)
