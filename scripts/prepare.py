from pathlib import Path

from varsure.pipeline.job import job
from varsure.pipeline.sources import load_source
from varsure.tables.storage import save_dataset

with job(snakemake):
    files, join = snakemake.input, []
    if snakemake.params.source["tables"]:
        # The paths come from the config, since a param would put them in the cache key.
        studies = snakemake.config["studies"]
        study = studies[snakemake.wildcards.get("study") or next(iter(studies))]
        files = filter(None, [study["table"], study.get("test_table")])
        join = list(map(Path, study.get("joined_tables") or ()))
    dataset = load_source(snakemake.params.source, list(map(Path, files)), join)
    save_dataset(dataset, Path(snakemake.output.dataset))
