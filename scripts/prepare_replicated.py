from pathlib import Path

from varsure.papers.replication.two_classes import load_shipped, load_table
from varsure.pipeline.job import job
from varsure.tables.storage import save_dataset
from varsure.tables.table_settings import TableSettings

with job(snakemake):
    source = snakemake.params.source
    if source["file"]:
        dataset = load_table(Path(source["file"]), TableSettings(**source["reading"]))
    else:
        dataset = load_shipped(source["name"])
    save_dataset(dataset, Path(snakemake.output.dataset))
