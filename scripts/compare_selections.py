from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job
from varsure.projection.alternatives.settings import AlternativesSettings
from varsure.projection.settings import ProjectionSettings

with job(snakemake):
    from varsure.projection.alternatives.study import run

    gp = ProjectionSettings(**snakemake.params.gp)
    settings = AlternativesSettings(**snakemake.params.settings)
    fit_batch(snakemake.input.folds, snakemake.output.fit, lambda folds: run(folds, gp, settings))
