# What a person reads: each study's manifest and report, the claims and the paper.


rule manifest:
    input:
        dataset=rules.prepare.output.dataset,
        raw=rules.collect.output.raw,
        results=published_files,
    output:
        manifest=STUDY / "manifest.json",
    log:
        LOGS / "manifest.log",
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=1500,
        runtime=5,
    params:
        about=lambda wildcards: plan(wildcards).about,
        snakemake_version=version("snakemake"),
        code=code("manifest"),
    script:
        "../../scripts/manifest.py"


# The answer waits for as few jobs as it can, and its model comes with it. Whether there is a model
# and an equation depends on the study, and outputs cannot be functions.
for name in PLANS:

    rule:
        name:
            f"answer_{name}"
        input:
            cleared=of(name, rules.clear.output.cleared),
            dataset=of(name, rules.prepare.output.dataset),
            folds=of(name, first_folds),
            fits=of(name, answer_fits),
        output:
            answer=of(name, STUDY / "answer.txt"),
            model=[directory(of(name, STUDY / "model"))] * PLANS[name].saves_model,
            shared=of(name, shared_files),
        log:
            of(name, LOGS / "answer.log"),
        priority: 2 * FIRST
        localrule: True
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=3500,
            runtime=20,
        params:
            methods=PLANS[name].answering,
            in_full=PLANS[name].answered_in_full,
            scoring=PLANS[name].scoring,
            code=code("answer", *PREDICTORS),
        script:
            "../../scripts/answer.py"


rule study_report:
    input:
        dataset=rules.prepare.output.dataset,
        raw=rules.collect.output.raw,
        manifest=rules.manifest.output.manifest,
        answer=STUDY / "answer.txt",
        model_facts=model_facts,
        results=published_files,
    output:
        page=report(
            STUDY / "report.html",
            caption="../report/study.rst",
            category="Documents",
            labels={"document": "Report on {study}" if SETTINGS.study_folders else "Report"},
        ),
        others=[STUDY / name for name in DOCUMENTS[1:]],
    log:
        LOGS / "report.log",
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        facts=lambda wildcards: sorted(plan(wildcards).facts),
        left_out=lambda wildcards: plan(wildcards).left_out,
        settings=lambda wildcards: study(wildcards).evaluation.model_dump(),
        design=lambda wildcards: plan(wildcards).design,
        imputations=lambda wildcards: study(wildcards).imputations,
        code=code("study_report"),
    script:
        "../../scripts/study_report.py"


if SETTINGS.paper:

    rule claims:
        input:
            paper_inputs,
        output:
            claims=report(
                RESULTS / "claims.csv",
                caption="../report/claims.rst",
                category="Documents",
                labels={"document": "Claims"},
            ),
        log:
            RESULTS / "logs/claims.log",
        localrule: True
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=1500,
            runtime=10,
        params:
            code=code("claims"),
        script:
            "../../scripts/claims.py"

    rule paper:
        input:
            paper_inputs,
            claims=rules.claims.output.claims,
        output:
            paper=report(
                RESULTS / "paper.pdf",
                caption="../report/paper.rst",
                category="Documents",
                labels={"document": "Paper"},
            ),
        log:
            RESULTS / "logs/paper.log",
        localrule: True
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=1500,
            runtime=10,
        params:
            studies=paper_studies() + [BENCHMARK.stem] * BENCHMARK.exists(),
            code=code("paper"),
        script:
            "../../scripts/paper.py"
