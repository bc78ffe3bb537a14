from pathlib import Path

from varsure.data.storage import load_dataset_file
from varsure.evaluation.settings import EvaluationSettings
from varsure.evaluation.study import evaluate
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.report.tables import write_tables

with job(snakemake):
    tables = evaluate(
        Bundle(snakemake.input.raw).tables(),
        load_dataset_file(Path(snakemake.input.dataset)),
        EvaluationSettings(**snakemake.params.settings),
        snakemake.params.tables,
        snakemake.params.seed,
    )
    write_tables(tables, Path(snakemake.output[0]).parent)
