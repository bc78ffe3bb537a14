from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.scoring import Scoring
from varsure.report.tables import write_study_tables
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, params, scoring = snakemake.input, snakemake.params, Scoring(**snakemake.params.scoring)
    dataset, raw = load_dataset_file(Path(given.dataset)), Bundle(given.raw).tables()
    tables, folder = scoring.tables(raw, dataset), Path(snakemake.output.scores)
    folder.mkdir()
    saved = scoring.save_model(given, params.methods, dataset, tables, folder)
    write_study_tables(
        tables, raw["predictions"], dataset, saved, folder / "tables", scoring.has_prices
    )
