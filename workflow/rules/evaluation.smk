# From the jobs' results to predictions, tables, figures and the saved model.


rule answer:
    """It waits for as few jobs as it can, and comes with a model of the methods that it speaks of."""
    input:
        dataset=rules.prepare.output.dataset,
        folds=first_folds,
        fits=lambda wildcards: fit_files(report_plan(wildcards).jobs, plan(wildcards).batches),
    output:
        answer=directory(WORK / "answer"),
    log:
        LOGS / "answer.log",
    cache: True
    priority: 3 * FIRST
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=3500,
        runtime=20,
    params:
        methods=lambda wildcards: report_plan(wildcards).methods,
        scoring=lambda wildcards: report_plan(wildcards).scoring,
        code=code("answer", *PREDICTORS),
    script:
        "../../scripts/answer.py"


rule collect:
    input:
        fits=lambda wildcards: fits_of(plan(wildcards)),
        roles=all_roles,
    output:
        splits=STUDY / "splits.csv",
        predictions=STUDY / "predictions.csv",
        raw=WORK / "raw.zip",
    log:
        LOGS / "collect.log",
    priority: scoring_priority
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=3000,
        runtime=10,
    params:
        methods=lambda wildcards: plan(wildcards).methods,
        protocol=lambda wildcards: study(wildcards).protocol,
        code=code("collect"),
    script:
        "../../scripts/collect.py"


rule evaluate:
    input:
        dataset=rules.prepare.output.dataset,
        raw=rules.collect.output.raw,
        folds=first_folds,
        fits=lambda wildcards: model_fits(plan(wildcards)),
    output:
        scores=directory(WORK / "scores"),
    log:
        LOGS / "evaluate.log",
    cache: True
    priority: scoring_priority
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=rising(3500),
        runtime=rising(30),
    params:
        methods=lambda wildcards: plan(wildcards).methods,
        scoring=lambda wildcards: plan(wildcards).scoring,
        code=code("evaluate", *PREDICTORS),
    script:
        "../../scripts/evaluate.py"


# The report waits only for the methods that it shows, and so they are scored a first time here.
use rule collect as collect_for_report with:
    input:
        fits=lambda wildcards: fits_of(report_plan(wildcards)),
        roles=all_roles,
    output:
        splits=REPORT / "splits.csv",
        raw=REPORT / "raw.zip",
    log:
        LOGS / "collect_for_report.log",
    priority: 2 * FIRST
    params:
        methods=lambda wildcards: report_plan(wildcards).methods,
        protocol=lambda wildcards: study(wildcards).protocol,
        code=code("collect"),


use rule evaluate as evaluate_for_report with:
    input:
        dataset=rules.prepare.output.dataset,
        raw=rules.collect_for_report.output.raw,
        folds=first_folds,
        fits=lambda wildcards: model_fits(report_plan(wildcards)),
    output:
        scores=directory(REPORT / "scores"),
    log:
        LOGS / "evaluate_for_report.log",
    priority: 2 * FIRST
    params:
        methods=lambda wildcards: report_plan(wildcards).methods,
        scoring=lambda wildcards: report_plan(wildcards).scoring,
        code=code("evaluate", *PREDICTORS),


# Which files there are depends on the study, and outputs cannot be functions. The first two rules
# copy from work/, so that a user who edits a result does not edit Snakemake's cache.
for name in PLANS:

    rule:
        name:
            f"answer_{name}"
        input:
            of(name, rules.answer.output.answer),
        output:
            of(name, [STUDY / "answer.txt", *shared_files({"study": name})]),
        log:
            of(name, LOGS / "publish_answer.log"),
        priority: 3 * FIRST
        localrule: True
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=1000,
            runtime=5,
        script:
            "../../scripts/publish.py"

    rule:
        name:
            f"publish_{name}"
        input:
            of(name, rules.evaluate.output.scores),
        output:
            table_files(name),
            of(name, model_facts),
            [directory(of(name, STUDY / "model"))] * PLANS[name].saves_model,
        log:
            of(name, LOGS / "publish.log"),
        localrule: True
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=1000,
            runtime=5,
        script:
            "../../scripts/publish.py"

    rule:
        name:
            f"figures_{name}"
        input:
            dataset=of(name, rules.prepare.output.dataset),
            raw=of(name, rules.collect.output.raw),
            scores=of(name, rules.evaluate.output.scores),
        output:
            figure_files(name, about_others=True),
        log:
            of(name, LOGS / "figures.log"),
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=rising(3000),
            runtime=rising(15),
        params:
            scoring=PLANS[name].scoring,
            code=code("figures"),
        script:
            "../../scripts/figures.py"


if studies_for("benchmark"):

    rule selection_benchmark:
        input:
            datasets=[of(name, rules.prepare.output.dataset) for name in studies_for("benchmark")],
            raw=[of(name, rules.collect.output.raw) for name in studies_for("benchmark")],
        output:
            scores=BENCHMARK,
        log:
            RESULTS / "logs/selection_benchmark.log",
        localrule: True
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=3000,
            runtime=15,
        params:
            problems=[PLANS[name].study.generated.problem for name in studies_for("benchmark")],
            code=code("selection_benchmark"),
        script:
            "../../scripts/selection_benchmark.py"
