# From the jobs' results to predictions, tables, figures and the saved model.


rule clear:
    """Whatever a study publishes waits for this, so two studies' results never stand together."""
    input:
        stored_dataset,
    output:
        cleared=touch(WORK / "cleared"),
    log:
        LOGS / "clear.log",
    priority: FIRST + 1
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        about=lambda wildcards: plan(wildcards).about,
        code=lambda wildcards: [code("split"), *map(FIT_CODE.get, plan(wildcards).jobs)],
    script:
        "../../scripts/clear.py"


rule collect:
    input:
        cleared=rules.clear.output.cleared,
        fits=all_fits,
        roles=all_roles,
    output:
        splits=STUDY / "splits.csv",
        predictions=STUDY / "predictions.csv",
        raw=WORK / "raw.zip",
    log:
        LOGS / "collect.log",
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


# Which tables and figures there are depends on the study, and outputs cannot be functions.
for name in PLANS:

    rule:
        name:
            f"evaluate_{name}"
        input:
            dataset=of(name, rules.prepare.output.dataset),
            raw=of(name, rules.collect.output.raw),
            # The model that came with the answer gains the other methods here.
            model=[of(name, STUDY / "model")] * PLANS[name].saves_model,
            folds=of(name, first_folds),
            fits=of(name, model_fits),
        output:
            tables=table_files(name),
            facts=of(name, model_facts),
        log:
            of(name, LOGS / "evaluate.log"),
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=rising(3500),
            runtime=rising(30),
        params:
            methods=PLANS[name].methods,
            scoring=PLANS[name].scoring,
            code=code("evaluate", *PREDICTORS),
        script:
            "../../scripts/evaluate.py"

    rule:
        name:
            f"figures_{name}"
        input:
            dataset=of(name, rules.prepare.output.dataset),
            raw=of(name, rules.collect.output.raw),
            tables=list(map(str, table_files(name))),
            model=of(name, model_facts) + of(name, shared_files),
        output:
            figure_files(name),
        log:
            of(name, LOGS / "figures.log"),
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=rising(3000),
            runtime=rising(15),
        params:
            facts=sorted(PLANS[name].facts),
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
