from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job

with job(snakemake):
    params = snakemake.params
    fit_batch(snakemake.input.folds, snakemake.output.fit, params.run, params.arguments)
