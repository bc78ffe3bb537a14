from pathlib import Path

from varsure.papers.pdf.build import write_paper
from varsure.pipeline.job import job

with job(snakemake):
    out = Path(snakemake.output.paper)
    replication = next((Path(file).parent for file in snakemake.input.replication), None)
    write_paper(out.parent, snakemake.params.studies, out, replication)
