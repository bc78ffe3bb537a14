from pathlib import Path

from varsure.data.storage import save_dataset
from varsure.pipeline.job import job
from varsure.pipeline.sources import load_source

with job(snakemake):
    dataset = load_source([Path(path) for path in snakemake.input], **snakemake.params.source)
    save_dataset(dataset, Path(snakemake.output.dataset))
