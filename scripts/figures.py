from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.scoring import Scoring
from varsure.report.catalogue import figures_for
from varsure.report.figures import draw_all
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, scoring = snakemake.input, Scoring(**snakemake.params.scoring)
    dataset = load_dataset_file(Path(given.dataset))
    results = scoring.results(Path(given.scores), Bundle(given.raw), dataset)
    figures = figures_for(frozenset(scoring.facts), about_others=True)
    draw_all(figures, results, Path(snakemake.output[0]).parent)
