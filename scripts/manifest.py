from pathlib import Path

from varsure.data.storage import load_dataset_file
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.manifest import write_manifest

with job(snakemake):
    write_manifest(
        Path(snakemake.output.manifest),
        snakemake.params.about,
        Bundle(snakemake.input.raw).versions() | {"snakemake": snakemake.params.snakemake_version},
        load_dataset_file(Path(snakemake.input.dataset)).reading,
        [Path(path) for path in snakemake.input.results],
    )
