# Snakemake reads this file by itself. docs/workflow.md explains how reruns are decided.
cores: all

# Receipts say what is stale, so Snakemake's own records of code, parameters and checksums,
# which live in .snakemake/ and do not follow a checkout, must have no say.
rerun-triggers: mtime
max-checksum-file-size: "0"

# A killed run resumes by the same command: outputs appear whole or not at all, and the
# study's lock is one that the operating system releases.
ignore-incomplete: true
nolock: true
