from pathlib import Path

from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.pipeline.job import job
from varsure.pipeline.manifest import provenance
from varsure.report.page import write_page
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    page, facts = Path(snakemake.output.page), frozenset(snakemake.params.facts)
    dataset = load_dataset_file(Path(snakemake.input.dataset))
    text = Path(snakemake.input.answer).read_text(encoding="utf-8")
    about = provenance(Path(snakemake.input.manifest))
    settings = EvaluationSettings(**snakemake.params.settings)
    write_page(page, page.parent, dataset, facts, text, about, settings)
