from varsure.linear import run
from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job

with job(snakemake):
    fit_batch(snakemake.input.folds, snakemake.output.fit, run)
