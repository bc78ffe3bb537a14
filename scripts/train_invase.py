from varsure.invase.paper.settings import PaperSettings
from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job

with job(snakemake):
    from varsure.invase.paper.study import run

    params = snakemake.params
    fit_batch(
        snakemake.input.folds,
        snakemake.output.fit,
        lambda folds: run(
            folds, PaperSettings(**params.settings), params.method, params.accelerator
        ),
    )
