import pandas as pd

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job

with job(snakemake):
    tables = [Bundle(path).table("selections") for path in snakemake.input.fits]
    params, selections = snakemake.params, pd.concat(tables, ignore_index=True)
    fit_batch(
        snakemake.input.folds,
        snakemake.output.fit,
        params.run,
        params.arguments,
        selections=selections,
    )
