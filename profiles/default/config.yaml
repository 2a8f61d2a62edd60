# Snakemake reads this file by itself. docs/workflow.md explains how reruns are decided.
__use_yte__: true
__definitions__: [import os]

# A variable, since `dvc repro` passes no flags on.
cores: ?os.environ.get("LEVELCAST_CORES", "all")

# Snakemake's records of parameters, inputs and checksums live in .snakemake/ and do not follow a
# checkout, so receipts stand in for them. Its trigger on a rule's own command is sound, and stays.
rerun-triggers: [mtime, code]
max-checksum-file-size: "0"

# A killed run resumes by the same command: outputs appear whole or not at all, and the
# study's lock is one that the operating system releases.
ignore-incomplete: true
keep-incomplete: true
nolock: true

# Snakemake plans the waiting jobs again every second, and its ILP solver would take up to a core.
scheduler: greedy
