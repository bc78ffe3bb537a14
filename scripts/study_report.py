from pathlib import Path

from varsure.evaluation.design import Design
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.manifest import provenance
from varsure.report.documents import write_study
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    write_study(
        Path(snakemake.output.page).parent,
        load_dataset_file(Path(snakemake.input.dataset)),
        Bundle(snakemake.input.raw).table("predictions"),
        frozenset(snakemake.params.facts),
        snakemake.params.left_out,
        provenance(Path(snakemake.input.manifest)),
        EvaluationSettings(**snakemake.params.settings),
        Design(snakemake.params.design),
        snakemake.params.imputations,
    )
