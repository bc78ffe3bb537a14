from varsure.invase.paper.settings import PaperSettings
from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job

with job(snakemake):
    from varsure.invase.paper.study import profiles

    params = snakemake.params
    settings = PaperSettings(**params.settings)
    fit_batch(
        snakemake.input.folds,
        snakemake.output.fit,
        lambda folds: profiles(folds[0], settings, params.features, params.accelerator),
    )
