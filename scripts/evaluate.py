from pathlib import Path

from varsure.evaluation.design import Design
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.report.tables import write_tables
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    tables = evaluate(
        Bundle(snakemake.input.raw).tables(),
        load_dataset_file(Path(snakemake.input.dataset)),
        EvaluationSettings(**snakemake.params.settings),
        snakemake.params.tables,
        snakemake.params.seed,
        snakemake.params.threshold,
        snakemake.params.design and Design(snakemake.params.design),
    )
    write_tables(tables, Path(snakemake.output[0]).parent)
