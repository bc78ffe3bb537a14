import json
from pathlib import Path

from varsure.decisions.referral_settings import ReferralSettings
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.saved.writing import write_model
from varsure.tables.storage import load_dataset_file, load_folds

with job(snakemake):
    fitted = [item for path in snakemake.input.fits for item in Bundle(path).models().items()]
    facts = write_model(
        Path(snakemake.output.model),
        load_dataset_file(Path(snakemake.input.dataset)),
        *load_folds(Path(snakemake.input.folds))[0],
        {method: model for method, model in fitted if method in snakemake.params.methods},
        ReferralSettings(**snakemake.params.referral),
    )
    Path(snakemake.output.facts).write_text(json.dumps(facts, indent=2))
