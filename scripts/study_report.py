from pathlib import Path

from varsure.data.csvfiles import read_csv
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.manifest import manifest_of, provenance
from varsure.pipeline.scoring import Scoring
from varsure.report.answer import Answer
from varsure.report.catalogue import figures_for
from varsure.report.documents import write_study
from varsure.report.figures import draw_all
from varsure.report.procedure.asked import Asked
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    given, params, scoring = snakemake.input, snakemake.params, Scoring(**snakemake.params.scoring)
    raw, dataset = Bundle(given.raw), load_dataset_file(Path(given.dataset))
    manifest = manifest_of(params.about, raw.versions() | params.versions, dataset.reading.files)
    results = scoring.results(
        Path(given.scores),
        raw,
        dataset,
        asked=Asked(**params.asked),
        provenance=provenance(manifest),
    )
    results.tables["splits"] = read_csv(Path(given.splits))
    answer = Answer.model_validate_json(Path(given.answer, "answer.json").read_bytes())
    facts, folder = frozenset(scoring.facts), Path(snakemake.output.page).parent
    draw_all(figures_for(facts, about_others=False), results, folder / "figures")
    write_study(results, answer, facts, folder)
