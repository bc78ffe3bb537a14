import json
from pathlib import Path

from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.pipeline.job import job
from varsure.pipeline.manifest import provenance
from varsure.report.answer import answer
from varsure.report.page import write_page
from varsure.report.tables import read_tables
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    page, facts = Path(snakemake.output.page), frozenset(snakemake.params.facts)
    dataset = load_dataset_file(Path(snakemake.input.dataset))
    saved = [json.loads(Path(path).read_bytes()) for path in snakemake.input.model_facts]
    tables = read_tables(page.parent / "tables", facts)
    text = answer(tables, saved[0] if saved else {}, dataset, snakemake.params.left_out)
    Path(snakemake.output.answer).write_text(f"{text}\n", encoding="utf-8")
    about = provenance(Path(snakemake.input.manifest))
    settings = EvaluationSettings(**snakemake.params.settings)
    write_page(page, page.parent, dataset, facts, text, about, settings)
