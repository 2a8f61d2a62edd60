# snakemake --profile profiles/slurm. profiles/default applies too. docs/cluster.md is the manual.
executor: slurm
jobs: 100  # in the queue at once

# A job that is killed runs again, with more memory and time, and the others carry on meanwhile.
retries: 2
keep-going: true

# Outputs appear whole or not at all, so a failed job's earlier output is worth keeping.
keep-incomplete: true

latency-wait: 60  # seconds for a node's files to show on the shared disk
slurm-init-seconds-before-status-checks: 10

# What your cluster may ask for:
# default-resources:
#   slurm_account: games
#   slurm_partition: cpu
# set-resources:
#   train: {slurm_partition: gpu}
