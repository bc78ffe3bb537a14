import pandas as pd

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job

with job(snakemake):
    from varsure.invase.audit import run

    tables = [Bundle(path).table("selections") for path in snakemake.input.fits]
    selections = pd.concat(tables, ignore_index=True)
    fit_batch(
        snakemake.input.folds,
        snakemake.output.fit,
        lambda folds: run(folds, selections, snakemake.params.accelerator),
    )
