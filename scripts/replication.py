from pathlib import Path

import pandas as pd

from varsure.data.csvfiles import read_csv, write_csv
from varsure.papers.replication.forests import draw_forests
from varsure.papers.replication.judging import replication_table
from varsure.pipeline.job import job

with job(snakemake):
    batches = (read_csv(Path(batch)) for batch in snakemake.input)
    draws = pd.concat(batch for batch in batches if len(batch))
    write_csv(draws, Path(snakemake.output.draws))
    table, out = replication_table(draws), Path(snakemake.output[0])
    write_csv(table, out)
    draw_forests(table, out.parent)
