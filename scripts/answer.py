from pathlib import Path

from varsure.decisions.referral_settings import ReferralSettings
from varsure.evaluation.design import Design
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.collect import collect, stored_models
from varsure.pipeline.job import job
from varsure.report.answer import TABLES, answer
from varsure.report.calculator.calculator_page import write_calculator
from varsure.report.catalogue import tables_for
from varsure.saved.equation import write_equation
from varsure.saved.model import save_model
from varsure.saved.writing import calibrated, model_facts
from varsure.tables.storage import load_dataset_file, load_folds

with job(snakemake):
    params, bundles = snakemake.params, list(map(Bundle, snakemake.input.fits))
    dataset, referral = (
        load_dataset_file(Path(snakemake.input.dataset)),
        ReferralSettings(**params.referral),
    )
    raw, settings = collect(bundles, params.methods), EvaluationSettings(**params.settings)
    served = {item.name for item in tables_for(frozenset([dataset.outcome.task]))}
    wanted = [name for name in TABLES if name in served]
    design = params.design and Design(params.design)
    tables = evaluate(raw, dataset, settings, wanted, params.seed, referral.threshold, design)
    fold, preparation = load_folds(Path(snakemake.input.folds))[0]
    models = stored_models(bundles, params.methods)
    saved = calibrated(dataset, fold, preparation, models, referral, tables["chance"])
    text = answer(tables | {"predictions": raw["predictions"]}, model_facts(saved, fold), dataset)
    for folder in snakemake.output.model:
        save_model(saved, Path(folder))
    if equation := list(map(Path, snakemake.output.equation)):
        write_equation(saved, *equation[:2])
        write_calculator(saved, equation[2])
    Path(snakemake.output.answer).write_text(f"{text}\n", encoding="utf-8")
