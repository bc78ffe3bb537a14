from pathlib import Path

from varsure.pipeline.batches import make_batch
from varsure.pipeline.job import job
from varsure.tables.storage import save_folds

with job(snakemake):
    folds, roles = make_batch(snakemake.input, **snakemake.params.batch)
    save_folds(folds, Path(snakemake.output.folds))
    roles.to_parquet(snakemake.output.roles)
