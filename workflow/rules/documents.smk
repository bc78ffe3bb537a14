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
        versions=VERSIONS,
        code=code("manifest"),
    script:
        "../../scripts/manifest.py"


# Its figures depend on the study, and outputs cannot be functions.
for name in studies_for("all"):

    rule:
        name:
            f"report_{name}"
        input:
            **for_report(name),
            answer=of(name, rules.answer.output.answer),
        output:
            figure_files(name, about_others=False),
            page=report(
                of(name, STUDY / "report.html"),
                caption="../report/study.rst",
                category="Documents",
                labels={"document": f"Report on {name}" if SETTINGS.study_folders else "Report"},
            ),
            manuscript=of(name, STUDY / "manuscript.docx"),
        log:
            of(name, LOGS / "report.log"),
        priority: 2 * FIRST
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=rising(3000),
            runtime=rising(15),
        params:
            scoring=PLANS[name].of_the_report.scoring,
            about=PLANS[name].of_the_report.about,
            versions=VERSIONS,
            asked=PLANS[name].asked,
            code=code("study_report"),
        script:
            "../../scripts/study_report.py"


rule other_methods:
    input:
        dataset=rules.prepare.output.dataset,
        raw=rules.collect.output.raw,
        scores=rules.evaluate.output.scores,
        figures=lambda wildcards: study_figures(wildcards, about_others=True),
    output:
        page=STUDY / "other_methods.html",
    log:
        LOGS / "other_methods.log",
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        scoring=lambda wildcards: plan(wildcards).scoring,
        left_out=lambda wildcards: plan(wildcards).left_out,
        code=code("other_methods"),
    script:
        "../../scripts/other_methods.py"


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
            replication=replication_files(shown_replication()) if shown_replication() else [],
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
