from pathlib import Path

from varsure.pipeline.job import job
from varsure.report.paper.build import write_paper

with job(snakemake):
    out = Path(snakemake.output.paper)
    write_paper(out.parent, snakemake.params.studies, out)
