# One rule for each method. A job fits a batch of splits on one thread, which fixes its bytes.


rule train_invase:
    input:
        folds=rules.split.output.folds,
    output:
        fit=WORK / "fits/{method}/{batch}.zip",
    log:
        LOGS / "{method}/{batch}.log",
    cache: True
    conda:
        "../../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=2500,
        runtime=60,
        gpu=gpus,
    params:
        method="{method}",
        settings=lambda wildcards: study(wildcards)
        .invase.for_variant(wildcards.method)
        .model_dump(),
        accelerator=lambda wildcards: study(wildcards).accelerator,
        code=code("train_invase"),
    script:
        "../../scripts/train_invase.py"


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
        mem_mb=2500,
        runtime=30,
        gpu=gpus,
    params:
        features=lambda wildcards: study(wildcards).profiles,
        settings=lambda wildcards: study(wildcards)
        .invase.for_variant("invase_uncertainty")
        .model_dump(),
        accelerator=lambda wildcards: study(wildcards).accelerator,
        code=code("train_profiles"),
    script:
        "../../scripts/train_profiles.py"


rule train_recipe:
    input:
        folds=rules.split.output.folds,
    output:
        fit=WORK / "fits/recipe/{batch}.zip",
    log:
        LOGS / "recipe/{batch}.log",
    cache: True
    # The long jobs start first, so that the short ones fill the cores at the end.
    priority: 1
    conda:
        "../../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=3500,
        runtime=60,
        gpu=gpus,
    params:
        methods=lambda wildcards: plan(wildcards).among(RECIPE_METHODS),
        settings=lambda wildcards: study(wildcards).recipe.model_dump(),
        accelerator=lambda wildcards: study(wildcards).accelerator,
        code=code("train_recipe"),
    script:
        "../../scripts/train_recipe.py"


rule audit:
    input:
        folds=rules.split.output.folds,
        fits=lambda wildcards: fit_files(plan(wildcards).selectors, [wildcards.batch]),
    output:
        fit=WORK / "fits/audit/{batch}.zip",
    log:
        LOGS / "audit/{batch}.log",
    cache: True
    conda:
        "../../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=3500,
        runtime=60,
        gpu=gpus,
    params:
        accelerator=lambda wildcards: study(wildcards).accelerator,
        code=code("audit"),
    script:
        "../../scripts/audit.py"


rule fit_gp:
    input:
        folds=rules.split.output.folds,
    output:
        fit=WORK / "fits/gp/{batch}.zip",
    log:
        LOGS / "gp/{batch}.log",
    cache: True
    priority: 2
    conda:
        "../../envs/gpflow.yaml"
    threads: 1
    resources:
        mem_mb=3500,
        runtime=120,
    params:
        settings=lambda wildcards: study(wildcards).gp.model_dump(),
        code=code("fit_gp"),
    script:
        "../../scripts/fit_gp.py"


rule sample_gp:
    input:
        folds=rules.split.output.folds,
    output:
        fit=WORK / "fits/hmc/{batch}.zip",
    log:
        LOGS / "hmc/{batch}.log",
    cache: True
    conda:
        "../../envs/gpflow.yaml"
    threads: 1
    resources:
        mem_mb=3500,
        runtime=240,
    params:
        gp=lambda wildcards: study(wildcards).gp.model_dump(),
        settings=lambda wildcards: study(wildcards).hmc.model_dump(),
        code=code("sample_gp"),
    script:
        "../../scripts/sample_gp.py"


rule compare_selections:
    input:
        folds=rules.split.output.folds,
    output:
        fit=WORK / "fits/alternatives/{batch}.zip",
    log:
        LOGS / "alternatives/{batch}.log",
    cache: True
    conda:
        "../../envs/gpflow.yaml"
    threads: 1
    resources:
        mem_mb=3500,
        runtime=240,
    params:
        gp=lambda wildcards: study(wildcards).gp.model_dump(),
        settings=lambda wildcards: study(wildcards).alternatives.model_dump(),
        code=code("compare_selections"),
    script:
        "../../scripts/compare_selections.py"


rule fit_reference:
    input:
        folds=rules.split.output.folds,
    output:
        fit=WORK / "fits/linear/{batch}.zip",
    log:
        LOGS / "linear/{batch}.log",
    cache: True
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        code=code("fit_reference"),
    script:
        "../../scripts/fit_reference.py"
