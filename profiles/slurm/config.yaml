# snakemake --profile profiles/slurm. profiles/default applies too. docs/cluster.md is the manual.
executor: slurm
jobs: 100  # in the queue at once

# A job that is killed runs again, with more memory and time, and the others carry on meanwhile.
retries: 2
keep-going: true

latency-wait: 60  # seconds for a node's files to show on the shared disk
slurm-init-seconds-before-status-checks: 10

# If your cluster asks for an account. Its partitions go under `compute` in params.yaml.
# default-resources:
#   slurm_account: games
