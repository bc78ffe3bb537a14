# Laid over config.yaml: the same rules, small. Its numbers show that things run, and no more.
results: results/quick
splits: 2
splits_per_job: 2
invase:
  steps: 150
recipe:
  steps: 150
  members: 3
gp:  # The studies keep their engine, GPflow.
  exact_rows: 500
  inducing_points: 64
evaluation:
  draws: 200
