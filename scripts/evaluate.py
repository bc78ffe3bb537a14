import json
from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.results import drafted
from varsure.pipeline.scoring import Scoring
from varsure.report.tables import write_study_tables
from varsure.saved.model import save_model
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, params, scoring = snakemake.input, snakemake.params, Scoring(**snakemake.params.scoring)
    dataset, raw = load_dataset_file(Path(given.dataset)), Bundle(given.raw).tables()
    tables, facts = scoring.tables(raw, dataset), {"methods": {}}
    with drafted(Path(snakemake.output.tables[0]).parents[1]) as folder:
        if given.model:
            saved, facts = scoring.model(given.fits, params.methods, given.folds, dataset, tables)
            save_model(saved, folder / "model")
            (folder / "model_facts.json").write_text(json.dumps(facts, indent=2))
        write_study_tables(tables, raw["predictions"], dataset, facts, folder / "tables")
