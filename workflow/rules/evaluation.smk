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


rule save_model:
    """Adds the other methods to the model that came with the answer."""
    input:
        model=STUDY / "model",
        dataset=rules.prepare.output.dataset,
        folds=first_folds,
        fits=model_fits,
        chance=STUDY / "tables/chance.csv",
    output:
        facts=STUDY / "model_facts.json",
    log:
        LOGS / "save_model.log",
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        methods=lambda wildcards: plan(wildcards).methods,
        referral=lambda wildcards: study(wildcards).referral.model_dump(exclude_unset=True),
        code=code("save_model", *PREDICTORS),
    script:
        "../../scripts/save_model.py"


# Which tables and figures there are depends on the study, and outputs cannot be functions.
for name in PLANS:

    rule:
        name:
            f"evaluate_{name}"
        input:
            dataset=of(name, rules.prepare.output.dataset),
            raw=of(name, rules.collect.output.raw),
        output:
            table_files(name),
        log:
            of(name, LOGS / "evaluate.log"),
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=rising(3500),
            runtime=rising(30),
        params:
            tables=[item.name for item in tables_for(PLANS[name].facts)],
            settings=PLANS[name].study.evaluation.model_dump(),
            threshold=PLANS[name].study.referral.threshold,
            seed=PLANS[name].seed("evaluation"),
            design=PLANS[name].design,
            code=code("evaluate"),
        script:
            "../../scripts/evaluate.py"

    rule:
        name:
            f"figures_{name}"
        input:
            dataset=of(name, rules.prepare.output.dataset),
            raw=of(name, rules.collect.output.raw),
            tables=list(map(str, table_files(name))),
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
