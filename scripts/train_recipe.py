from varsure.invase.recipe.settings import RecipeSettings
from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job

with job(snakemake):
    from varsure.invase.recipe.study import run

    params = snakemake.params
    fit_batch(
        snakemake.input.folds,
        snakemake.output.fit,
        lambda folds: run(
            folds, RecipeSettings(**params.settings), params.methods, params.accelerator
        ),
    )
