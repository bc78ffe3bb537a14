# From a download, a user's file or a generator to the folds of each batch of splits.


rule download:
    """The only rule that uses the network."""
    output:
        table=WORK / "wdbc.data",
    log:
        LOGS / "download.log",
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        url=lambda wildcards: study(wildcards).wdbc.url,
        sha256=lambda wildcards: study(wildcards).wdbc.sha256,
    script:
        "../../scripts/download.py"


rule downloads:
    """A target to build on a login node, before the controller runs where there is no network."""
    input:
        [of(name, rules.download.output.table) for name in PLANS if PLANS[name].study.wdbc],
    localrule: True


rule prepare:
    input:
        downloaded,
        user_files,
    output:
        dataset=WORK / "dataset.safetensors",
    log:
        LOGS / "prepare.log",
    cache: True
    priority: 2 * FIRST
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        source=lambda wildcards: plan(wildcards).source,
        code=code("prepare"),
    script:
        "../../scripts/prepare.py"


rule split:
    input:
        stored_dataset,
    output:
        folds=WORK / "folds/{batch}.safetensors",
        roles=WORK / "folds/{batch}.parquet",
    log:
        LOGS / "split/{batch}.log",
    cache: True
    priority: 2 * FIRST
    localrule: True
    conda:
        "../../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        # The cache key leaves out wildcards, so the seeds stand here and reach every later key.
        batch=lambda wildcards: plan(wildcards).batch(wildcards.batch),
        code=code("split"),
    script:
        "../../scripts/split.py"
