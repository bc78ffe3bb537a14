from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.manifest import manifest_of, write_manifest
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    versions = Bundle(given.raw).versions() | params.versions
    files = load_dataset_file(Path(given.dataset)).reading.files
    manifest = manifest_of(params.about, versions, files)
    write_manifest(Path(snakemake.output.manifest), manifest, list(map(Path, given.results)))
