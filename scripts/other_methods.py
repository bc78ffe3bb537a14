from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.scoring import Scoring
from varsure.report.documents import write_other_methods
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, params, scoring = snakemake.input, snakemake.params, Scoring(**snakemake.params.scoring)
    dataset = load_dataset_file(Path(given.dataset))
    results = scoring.results(
        Path(given.scores), Bundle(given.raw), dataset, methods_left_out=params.left_out
    )
    write_other_methods(results, frozenset(scoring.facts), Path(snakemake.output.page).parent)
