# The registry's jobs. Each fits a batch of splits on one thread, which fixes its bytes.

FIT_CODE = {name: code("fit", job.run) for name, job in JOBS.items()}

for name, jobs in jobs_by_rule().items():

    rule:
        name:
            name
        input:
            folds=rules.split.output.folds,
        output:
            fit=WORK / "fits/{job}/{batch}.zip",
        log:
            LOGS / "{job}/{batch}.log",
        wildcard_constraints:
            job="|".join(job.name for job in jobs),
        cache: True
        priority: fit_priority
        conda:
            f"../../envs/{jobs[0].environment}.yaml"
        threads: 1
        resources:
            mem_mb=rising(jobs[0].mem_mb),
            runtime=rising(jobs[0].minutes),
            gpu=gpus if jobs[0].environment == "torch" else 0,
        params:
            run=lambda wildcards: JOBS[wildcards.job].run,
            arguments=lambda wildcards: plan(wildcards).arguments(wildcards.job),
            code=lambda wildcards: FIT_CODE[wildcards.job],
        script:
            "../../scripts/fit.py"


rule train_profiles:
    input:
        folds=first_folds,
    output:
        fit=WORK / "fits/profiles.zip",
    log:
        LOGS / "profiles.log",
    cache: True
    conda:
        "../../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=rising(2500),
        runtime=rising(30),
        gpu=gpus,
    params:
        run=PROFILES,
        arguments=lambda wildcards: {
            "features": study(wildcards).profiles,
            "settings": study(wildcards).invase.for_variant("invase_uncertainty").model_dump(),
            "accelerator": study(wildcards).accelerator,
        },
        code=code("fit", PROFILES),
    script:
        "../../scripts/fit.py"


rule conventional:
    """Only the report reads it, so the answer does not wait for its imputations."""
    input:
        folds=first_folds,
        fit=lambda wildcards: fit_files([equation_job(wildcards)], plan(wildcards).batches[:1]),
    output:
        fit=WORK / "fits/conventional.zip",
    log:
        LOGS / "conventional.log",
    cache: True
    priority: FIRST - 1
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=rising(3500),
        runtime=rising(60),
    params:
        imputations=lambda wildcards: study(wildcards).imputations,
        code=code("conventional"),
    script:
        "../../scripts/conventional.py"


rule audit:
    input:
        folds=rules.split.output.folds,
        fits=lambda wildcards: fit_files(plan(wildcards).audited_jobs, [wildcards.batch]),
    output:
        fit=WORK / "fits/audit/{batch}.zip",
    log:
        LOGS / "audit/{batch}.log",
    cache: True
    conda:
        "../../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=rising(3500),
        runtime=rising(60),
        gpu=gpus,
    params:
        run=AUDIT,
        arguments=lambda wildcards: {"accelerator": study(wildcards).accelerator},
        code=code("audit", AUDIT),
    script:
        "../../scripts/audit.py"
