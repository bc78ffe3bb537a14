from pathlib import Path

from varsure.fitting.conventional import conventional
from varsure.methods.base.results import MethodResult
from varsure.pipeline.bundle import Bundle, write_bundle
from varsure.pipeline.job import job
from varsure.tables.storage import load_folds

with job(snakemake):
    fold = load_folds(Path(snakemake.input.folds))[0][0].on_all_rows()
    models = Bundle(snakemake.input.fit[0]).models()
    is_specified = "formula" in models
    table = conventional(
        models["formula" if is_specified else "equation"].equation,
        fold.table_train,
        fold.y_train,
        patients=fold.train_patients,
        weights=fold.train_weights,
        sites=None if is_specified else fold.train_sites,
        names=fold.outcome.names or None,
        imputations=snakemake.params.imputations,
        seed=fold.seed,
        method="formula" if is_specified else "shortlist",
    )
    write_bundle(MethodResult({"conventional": table}), snakemake.output.fit)
