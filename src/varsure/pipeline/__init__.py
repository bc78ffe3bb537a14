"""What the Snakemake rules stand on: the config, the jobs and the launcher."""
