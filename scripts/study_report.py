from pathlib import Path

from varsure.data.csvfiles import read_csv
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.manifest import provenance
from varsure.pipeline.scoring import Scoring
from varsure.report.answer import Answer
from varsure.report.documents import write_study
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, params, scoring = snakemake.input, snakemake.params, Scoring(**snakemake.params.scoring)
    results = scoring.results(
        Path(given.scores),
        Bundle(given.raw),
        load_dataset_file(Path(given.dataset)),
        imputations=params.imputations,
        provenance=provenance(Path(given.manifest)),
        methods_left_out=params.left_out,
    )
    results.tables["splits"] = read_csv(Path(given.splits))
    answer = Answer.model_validate_json(Path(given.answer, "answer.json").read_bytes())
    write_study(results, answer, frozenset(scoring.facts), Path(snakemake.output.page).parent)
