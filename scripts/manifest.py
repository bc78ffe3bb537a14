from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.manifest import write_manifest
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    manifest, results = Path(snakemake.output.manifest), list(map(Path, snakemake.input.results))
    write_manifest(
        manifest,
        snakemake.params.about,
        Bundle(snakemake.input.raw).versions() | {"snakemake": snakemake.params.snakemake_version},
        load_dataset_file(Path(snakemake.input.dataset)).reading.files,
        results,
    )
