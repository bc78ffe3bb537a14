from pathlib import Path

from varsure.pipeline.job import job
from varsure.report.calculator.calculator_page import write_calculator
from varsure.saved.equation import write_equation
from varsure.saved.model import load_model

with job(snakemake):
    saved = load_model(Path(snakemake.input.model))
    write_equation(saved, Path(snakemake.output.as_json), Path(snakemake.output.as_text))
    write_calculator(saved, Path(snakemake.output.calculator))
