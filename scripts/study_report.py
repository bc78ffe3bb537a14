from pathlib import Path

from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.manifest import provenance
from varsure.report.page import write_page
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    write_page(
        Path(snakemake.output.page),
        load_dataset_file(Path(snakemake.input.dataset)),
        Bundle(snakemake.input.raw).table("predictions"),
        frozenset(snakemake.params.facts),
        snakemake.params.left_out,
        provenance(Path(snakemake.input.manifest)),
        EvaluationSettings(**snakemake.params.settings),
    )
