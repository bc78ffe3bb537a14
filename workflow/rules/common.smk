# The checked config, the paths and the helpers that the rules share.

import os
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import yaml
from snakemake.exceptions import WorkflowError

from varsure.core.checksums import checksum
from varsure.core.errors import InputError
from varsure.methods.registry import JOBS, METHODS
from varsure.papers.replication.problems import problems_of
from varsure.papers.replication.questions import FAMILIES, FILES, FITS
from varsure.pipeline.config import load_config
from varsure.pipeline.events import tell
from varsure.pipeline.fingerprint import fingerprint
from varsure.pipeline.launch import expose_checkout, workflow_root
from varsure.pipeline.plan import Plan
from varsure.pipeline.results import EQUATION_FILES, PAGES, accept, take_config
from varsure.report.catalogue import figures_for, tables_for

try:
    SETTINGS = load_config(
        config,
        yaml.safe_load(Path(workflow.source_path("../../config/config.yaml")).read_bytes()),
    )
    PLANS = {name: Plan(name, study) for name, study in SETTINGS.studies.items()}
    PROBLEMS = problems_of(SETTINGS.replication) if SETTINGS.replication else {}
    # An unreadable table stops the run here. A cluster's jobs parse this too, and need no table.
    if workflow.is_main_process:
        for each in PLANS.values():
            each.source
            each.check_installed()
except (InputError, OSError) as error:
    raise WorkflowError(str(error)) from None

RESULTS = Path(SETTINGS.results)
STUDY = RESULTS / "{study}" if SETTINGS.study_folders else RESULTS
WORK = STUDY / "work"
REPORT = WORK / "report"
LOGS = STUDY / "logs"
BENCHMARK = RESULTS / "selection_benchmark.csv"
REPLICATION = RESULTS / "replication"
# The paper reports on these too, once config/benchmarks.yaml has made them.
OPTIONAL_STUDIES = ("authors_honest", "authors_published", "wdbc_alternatives")

PROFILES = "varsure.methods.invase.invase_job:profiles"
AUDIT = "varsure.methods.invase.audit:run"
PREDICTORS = [method.predict for method in METHODS.values() if method.predict]
# The priority of what the report waits for, above that of any job.
FIRST = 2 + max(job.priority for job in JOBS.values())
VERSIONS = {"snakemake": version("snakemake")}

expose_checkout()


wildcard_constraints:
    study="|".join(PLANS),
    batch=r"\d+-\d+",


def plan(wildcards):
    return PLANS[wildcards.get("study") or next(iter(PLANS))]


def report_plan(wildcards):
    return plan(wildcards).of_the_report


def study(wildcards):
    return plan(wildcards).study


def of(name, path):
    """`path` for the study called `name`. It may be a function of wildcards, and give a list."""
    path = path({"study": name}) if callable(path) and not isinstance(path, str) else path
    if isinstance(path, list):
        return [of(name, each) for each in path]
    return Path(path).as_posix().replace("{study}", name)


@cache
def code(script, *named):
    """A param that changes with the library code that the script imports, or loads by name."""
    return fingerprint(Path(workflow.source_path(f"../../scripts/{script}.py")), *named)


def jobs_by_rule():
    rules = {job.rule: [] for job in JOBS.values()}
    for job in JOBS.values():
        rules[job.rule].append(job)
    return rules


def rising(amount):
    """Each retry asks for more."""
    return lambda wildcards, attempt: attempt * amount


def gpus(wildcards):
    return int(study(wildcards).accelerator == "gpu")


def downloaded(wildcards):
    return rules.download.output.table if study(wildcards).wdbc else []


def user_files(wildcards):
    """A param holds their checksums, so their times are ignored. Snakemake cannot name a `{`."""
    drive = Path.cwd().drive
    files = map(Path.absolute, plan(wildcards).files)
    paths = (os.path.relpath(file) if file.drive == drive else str(file) for file in files)
    return [ancient(path) for path in paths if "{" not in path]


def stored_dataset(wildcards):
    """A generated batch is drawn on its own, so that more splits do not outdate it."""
    return [] if study(wildcards).generated else WORK / "dataset.safetensors"


def fit_files(jobs, batches):
    return [WORK / "fits" / job / f"{batch}.zip" for job in jobs for batch in batches]


def fits_of(plan):
    jobs = [*plan.jobs, "audit"] if plan.audited_jobs else plan.jobs
    fits = fit_files(jobs, plan.batches)
    if "conventional" in plan.facts:
        fits.append(WORK / "fits/conventional.zip")
    if plan.study.profiles:
        fits.append(WORK / "fits/profiles.zip")
    return fits


def model_fits(plan):
    return fit_files(plan.saved_jobs, plan.batches[:1])


def equation_job(wildcards):
    return "formula" if study(wildcards).formula else "shortlist"


def fit_priority(wildcards):
    return JOBS[wildcards.job].priority + FIRST * (wildcards.job in report_plan(wildcards).jobs)


def scoring_priority(wildcards):
    return 2 * FIRST * is_all_shown(plan(wildcards))


def is_all_shown(plan):
    return fits_of(plan) == fits_of(plan.of_the_report)


def for_report(name):
    """The report's scores. Where it shows every method, they are the study's own."""
    collected, scored = (
        (rules.collect, rules.evaluate)
        if is_all_shown(PLANS[name])
        else (rules.collect_for_report, rules.evaluate_for_report)
    )
    files = {"raw": collected.output.raw, "splits": collected.output.splits}
    files |= {"scores": scored.output.scores, "dataset": rules.prepare.output.dataset}
    return {key: of(name, file) for key, file in files.items()}


def first_folds(wildcards):
    return WORK / "folds" / f"{plan(wildcards).batches[0]}.safetensors"


def all_roles(wildcards):
    return [WORK / "folds" / f"{batch}.parquet" for batch in plan(wildcards).batches]


def model_facts(wildcards):
    return [STUDY / "model_facts.json"] if plan(wildcards).saves_model else []


def shared_files(wildcards):
    names = EQUATION_FILES * ("equation" in plan(wildcards).facts)
    saved = plan(wildcards).methods if plan(wildcards).saves_model else []
    pages = [page for method, page in PAGES.items() if method in saved]
    return [STUDY / name for name in (*names, *pages)]


def shown(path, name, item, kind):
    """`path` as an entry of `snakemake --report`, which reads captions from files only."""
    caption = Path(".snakemake", "captions", f"{kind}_{item.name}.rst").resolve()
    if "--report" in " ".join(sys.argv):
        caption.parent.mkdir(parents=True, exist_ok=True)
        caption.write_text(f"**{item.title}.** {item.caption}\n", encoding="utf-8")
    return report(
        of(name, path),
        caption=str(caption),
        category=name,
        subcategory=item.category,
        labels={"result": item.title, "kind": kind},
    )


def table_files(name):
    folder, items = STUDY / "tables", tables_for(PLANS[name].facts)
    return [shown(folder / f"{item.name}.csv", name, item, "table") for item in items] + [
        of(name, folder / f"{item.name}.{suffix}")
        for item in items
        if item.typeset
        for suffix in ("md", "tex")
    ]


def figure_files(name, about_others=None):
    folder, items = STUDY / "figures", figures_for(PLANS[name].facts, about_others)
    return [shown(folder / f"{item.name}.png", name, item, "figure") for item in items] + [
        of(name, folder / f"{item.name}.pdf") for item in items
    ]


def study_tables(wildcards):
    return list(map(str, table_files(plan(wildcards).name)))


def study_figures(wildcards, about_others=None):
    return list(map(str, figure_files(plan(wildcards).name, about_others)))


def studies_for(outputs):
    return [name for name, plan in PLANS.items() if plan.study.outputs == outputs]


def paper_studies():
    ran = [name for name in OPTIONAL_STUDIES if (RESULTS / name / "manifest.json").exists()]
    return sorted({"wdbc", "friedman", *ran})


def paper_inputs(wildcards):
    """A manifest holds the checksums of its study's results, so it changes when they do."""
    benchmark = [path for path in [BENCHMARK] if path.exists()]
    return [RESULTS / name / "manifest.json" for name in paper_studies()] + benchmark


def replicated(wildcards):
    return PROBLEMS[wildcards.problem]


def table_source(wildcards):
    """All that decides a problem's table. A user's files are judged by checksum."""
    problem = replicated(wildcards)
    files = [problem.file, problem.reading.codebook] if problem.file else []
    return {
        "name": problem.name,
        "file": problem.file and str(problem.file),
        "reading": problem.reading and problem.reading.model_dump(exclude_unset=True),
        "checksums": [checksum(Path(file)) for file in files if file],
    }


def replicated_table(wildcards):
    return [] if replicated(wildcards).generated else rules.prepare_replicated.output.dataset


def replicated_batch(wildcards):
    problem = replicated(wildcards)
    return {
        "problem": problem.name,
        "source": problem.generated and problem.generated.model_dump(exclude={"draws"}),
        "seeds": problem.seeds(SETTINGS.replication.seed, wildcards.batch),
    }


def replication_files(folder):
    return [folder / name for name in FILES]


def shown_replication():
    """The folder whose replication the paper shows: this run's, or else the stored one."""
    folders = [RESULTS, workflow_root() / "results/reference"]
    found = (each for each in folders if all(map(Path.exists, replication_files(each))))
    return RESULTS if PROBLEMS else next(found, None)


def published_files(wildcards):
    files = [STUDY / "splits.csv", STUDY / "predictions.csv"]
    if study(wildcards).outputs != "benchmark":
        files += study_tables(wildcards)
    if plan(wildcards).reported:
        files += study_figures(wildcards) + model_facts(wildcards)
    return files + shared_files(wildcards)


def make_way(log, then=workflow._onstart):
    """Former results go to `earlier/`, once Snakemake has accepted the run."""
    if not workflow.touch:
        remade = {Path(path) for job in workflow.dag.needrun_jobs() for path in job.output}
        kept = {Path(path) for job in workflow.dag.jobs for path in job.output} - remade
        studies = {Path(of(name, STUDY)): [each.about, each.source] for name, each in PLANS.items()}
        try:
            for said in accept(studies, kept, remade):
                logger.info(said)
        except InputError as error:
            tell("error", text=str(error))
            raise WorkflowError(str(error)) from None
        take_config(workflow.configfiles)
    then(log)


# The directive `onstart` is ignored where this workflow is another's module.
workflow._onstart = make_way


def targets():
    files = [of(name, STUDY / "manifest.json") for name in PLANS]
    for name in studies_for("all"):
        files += of(name, [STUDY / each for each in ("report.html", "other_methods.html")])
        files += of(name, [STUDY / "answer.txt", *[STUDY / "model"] * PLANS[name].saves_model])
    if studies_for("benchmark"):
        files.append(BENCHMARK)
    if PROBLEMS:
        files += replication_files(RESULTS)
    if SETTINGS.paper:
        files += [RESULTS / "claims.csv", RESULTS / "paper.pdf"]
    return files
