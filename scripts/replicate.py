import logging
import time
from pathlib import Path

from varsure.data.csvfiles import write_csv
from varsure.papers.replication.measuring import measure
from varsure.pipeline.job import job

with job(snakemake):
    params = snakemake.params
    batch = params.batch | {"source": params.batch["source"] or Path(snakemake.input[0])}
    draws = measure(**batch, run=params.run, settings=params.settings, **params.options)
    write_csv(draws, Path(snakemake.output.draws))
    logging.getLogger("varsure").info("It took %.1f processor seconds.", time.process_time())
