from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job
from varsure.projection.hmc.settings import HmcSettings
from varsure.projection.settings import ProjectionSettings

with job(snakemake):
    from varsure.projection.hmc.study import run

    gp = ProjectionSettings(**snakemake.params.gp)
    settings = HmcSettings(**snakemake.params.settings)
    fit_batch(snakemake.input.folds, snakemake.output.fit, lambda folds: run(folds, gp, settings))
