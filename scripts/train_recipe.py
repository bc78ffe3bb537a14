from varsure.invase.recipe.settings import RecipeSettings
from varsure.invase.recipe.study import run
from varsure.pipeline.fit import fit_batch
from varsure.pipeline.job import job

with job(snakemake):
    params = snakemake.params
    fit_batch(
        snakemake.input.folds,
        snakemake.output.fit,
        lambda folds: run(
            folds, RecipeSettings(**params.settings), params.methods, params.accelerator
        ),
    )
