import json
from pathlib import Path

from varsure.core.csvfiles import read_csv
from varsure.decisions.referral_settings import ReferralSettings
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.collect import stored_models
from varsure.pipeline.job import job
from varsure.pipeline.results import complete_model
from varsure.saved.writing import calibrated, model_facts
from varsure.tables.storage import load_dataset_file, load_folds

with job(snakemake):
    fold, preparation = load_folds(Path(snakemake.input.folds))[0]
    saved = calibrated(
        load_dataset_file(Path(snakemake.input.dataset)),
        fold,
        preparation,
        stored_models(list(map(Bundle, snakemake.input.fits)), snakemake.params.methods),
        ReferralSettings(**snakemake.params.referral),
        read_csv(Path(snakemake.input.chance)),
    )
    complete_model(saved, Path(snakemake.input.model))
    Path(snakemake.output.facts).write_text(json.dumps(model_facts(saved, fold), indent=2))
