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
