# Name an account or a partition on the command line:
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 100
local-cores: 2
retries: 2
latency-wait: 30

# sacct hangs on a cluster with no accounting database, and squeue works on all.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
seconds-between-status-checks: 10

# Each retry asks for more. So do the rules for tables and figures, which are named by study.
# All others are small, and run beside the controller.
set-resources:
  train_invase:
    mem_mb: attempt * 2500
    runtime: attempt * 60
  train_profiles:
    mem_mb: attempt * 2500
    runtime: attempt * 30
  train_recipe:
    mem_mb: attempt * 3500
    runtime: attempt * 60
  audit:
    mem_mb: attempt * 3500
    runtime: attempt * 60
  fit_gp:
    mem_mb: attempt * 3500
    runtime: attempt * 120
  sample_gp:
    mem_mb: attempt * 3500
    runtime: attempt * 240
  compare_selections:
    mem_mb: attempt * 3500
    runtime: attempt * 240
