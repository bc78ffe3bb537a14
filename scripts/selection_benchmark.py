from pathlib import Path

import pandas as pd

from varsure.data.csvfiles import write_csv
from varsure.papers.selection_benchmark import selection_scores
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    raws, datasets = map(Bundle, snakemake.input.raw), map(Path, snakemake.input.datasets)
    scores = [
        selection_scores(
            problem, raw.table("predictions"), load_dataset_file(dataset), raw.table("seconds")
        )
        for problem, raw, dataset in zip(snakemake.params.problems, raws, datasets, strict=True)
    ]
    write_csv(pd.concat(scores), Path(snakemake.output.scores))
