import logging
from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.collect import collect
from varsure.pipeline.job import job
from varsure.pipeline.results import drafted
from varsure.pipeline.scoring import Scoring
from varsure.report.answer import TABLES, answer
from varsure.report.calculator.calculator_page import publish
from varsure.report.card.card_page import write_card
from varsure.saved.model import save_model
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, params, scoring = snakemake.input, snakemake.params, Scoring(**snakemake.params.scoring)
    dataset = load_dataset_file(Path(given.dataset))
    raw = collect(list(map(Bundle, given.fits)), params.methods)
    tables = scoring.tables(raw, dataset, TABLES, params.in_full)
    saved, facts = scoring.model(given.fits, params.methods, given.folds, dataset, tables)
    text = answer(tables, facts, dataset)
    with drafted(Path(snakemake.output.answer).parent) as folder:
        (folder / "answer.txt").write_text(f"{text}\n", encoding="utf-8")
        if snakemake.output.model:
            save_model(saved, folder / "model")
        if "equation" in scoring.facts:
            for warning in publish(saved, folder):
                logging.getLogger("varsure").warning("Warning: %s", warning)
        if "points" in saved.methods:
            write_card(saved, folder / "card.html")
