# The papers' central claims on many problems: batches of paired differences, then their pooling.

if PROBLEMS:

    rule prepare_replicated:
        """It comes first, so that a table that cannot be read stops the run before any fit."""
        output:
            dataset=REPLICATION / "work/tables/{problem}.safetensors",
        log:
            REPLICATION / "logs/prepare/{problem}.log",
        priority: 2 * FIRST
        localrule: True
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            source=table_source,
            code=code("prepare_replicated"),
        script:
            "../../scripts/prepare_replicated.py"

    for family, job in {"invase": JOBS["invase_shaped"], "gp": JOBS["gp"]}.items():
        uses_torch = job.environment == "torch"

        rule:
            name:
                f"replicate_{family}"
            input:
                replicated_table,
            output:
                draws=REPLICATION / "work" / family / "{problem}/{batch}.csv",
            log:
                REPLICATION / "logs" / family / "{problem}/{batch}.log",
            conda:
                f"../../envs/{job.environment}.yaml"
            threads: 1
            resources:
                mem_mb=rising(job.mem_mb),
                runtime=rising(job.minutes),
                gpu=int(uses_torch and SETTINGS.accelerator == "gpu"),
            params:
                batch=replicated_batch,
                run=FAMILIES[family],
                settings=getattr(SETTINGS.replication, family).model_dump(exclude_unset=True),
                options={"accelerator": SETTINGS.accelerator} if uses_torch else {},
                code=code("replicate", FAMILIES[family], FITS[family]),
            script:
                "../../scripts/replicate.py"

    rule replication:
        input:
            [
                REPLICATION / "work" / family / key / f"{batch}.csv"
                for key, problem in PROBLEMS.items()
                for family in FAMILIES
                for batch in problem.batches(family, SETTINGS.replication.draws_per_job)
            ],
        output:
            replication_files(RESULTS),
            draws=REPLICATION / "draws.csv",
        log:
            REPLICATION / "logs/pool.log",
        localrule: True
        conda:
            "../../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=1500,
            runtime=10,
        params:
            code=code("replication"),
        script:
            "../../scripts/replication.py"
