from pathlib import Path

from varsure.evaluation.design import Design
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.collect import collect
from varsure.pipeline.job import job
from varsure.pipeline.scoring import Scoring
from varsure.report.calculator.calculator_page import publish
from varsure.report.results import Results
from varsure.report.study_answer import TABLES, study_answer
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, params, scoring = snakemake.input, snakemake.params, Scoring(**snakemake.params.scoring)
    dataset, folder = load_dataset_file(Path(given.dataset)), Path(snakemake.output.answer)
    raw = collect(list(map(Bundle, given.fits)), params.methods)
    tables = scoring.tables(raw, dataset, TABLES)
    folder.mkdir()
    saved = scoring.save_model(given, params.methods, dataset, tables, folder)
    if saved and "equation" in scoring.facts:
        publish(saved, folder)
    tables["predictions"] = raw["predictions"]
    results = Results.of(tables, dataset, saved, scoring.has_prices, design=Design(scoring.design))
    answer = study_answer(results)
    answer.write(folder)
    (folder / "answer.json").write_text(answer.model_dump_json(), encoding="utf-8")
