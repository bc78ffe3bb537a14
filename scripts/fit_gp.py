from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job
from varsure.projection.settings import ProjectionSettings

with job(snakemake):
    from varsure.projection.study import run

    settings = ProjectionSettings(**snakemake.params.settings)
    fit_batch(snakemake.input.folds, snakemake.output.fit, lambda folds: run(folds, settings))
