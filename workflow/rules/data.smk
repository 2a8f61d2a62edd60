# From raw files, generated, imported or supplied, to checked tables and training examples.


rule generate_levels:
    input:
        unpack(tracked(plan.generated_levels)),
    output:
        directory(plan.generated_levels),
    log:
        f"{LOGS}/generate_levels.log",
    benchmark:
        f"{BENCHMARKS}/generate_levels.tsv"
    threads: 1
    resources:
        **needs(mem_mb=1000, runtime=30),
    shell:
        RUN_STAGE


rule generate_telemetry:
    input:
        unpack(tracked(plan.generated_telemetry, levels=plan.levels)),
    output:
        directory(plan.generated_telemetry),
    log:
        f"{LOGS}/generate_telemetry.log",
    benchmark:
        f"{BENCHMARKS}/generate_telemetry.tsv"
    priority: 2  # the longest chain of jobs starts here
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=60),
    shell:
        RUN_STAGE


rule import_study:
    input:
        unpack(tracked(plan.imported, source=plan.folder)),
    output:
        directory(plan.imported),
    log:
        f"{LOGS}/import_study.log",
    benchmark:
        f"{BENCHMARKS}/import_study.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30),
    shell:
        RUN_STAGE


rule check_levels:
    input:
        unpack(tracked(plan.levels, raw=plan.raw_levels, releases=plan.releases)),
    output:
        update(directory(plan.levels)),
    log:
        f"{LOGS}/check_levels.log",
    benchmark:
        f"{BENCHMARKS}/check_levels.tsv"
    threads: 1
    resources:
        **needs(mem_mb=1000, runtime=10),
    shell:
        RUN_STAGE


rule ingest:
    input:
        unpack(tracked(plan.tables, levels=plan.levels, raw=plan.raw_telemetry, **plan.recordings)),
    output:
        directory(plan.tables),
    log:
        f"{LOGS}/ingest.log",
    benchmark:
        f"{BENCHMARKS}/ingest.tsv"
    priority: 2
    threads: 1
    resources:
        **needs(mem_mb=4000, runtime=60),
    shell:
        RUN_STAGE


rule split:
    input:
        unpack(tracked(plan.splits, levels=plan.levels, tables=plan.tables)),
    output:
        plan.splits,
    log:
        f"{LOGS}/split.log",
    benchmark:
        f"{BENCHMARKS}/split.tsv"
    priority: 2
    threads: 1
    resources:
        **needs(mem_mb=1000, runtime=10),
    shell:
        RUN_STAGE


rule rehearse:
    input:
        unpack(tracked(plan.rehearsal, levels=plan.levels, tables=plan.tables, splits=plan.splits)),
    output:
        plan.rehearsal,
    log:
        f"{LOGS}/rehearse.log",
    benchmark:
        f"{BENCHMARKS}/rehearse.tsv"
    priority: 2
    threads: 1
    resources:
        **needs(mem_mb=1000, runtime=10),
    shell:
        RUN_STAGE


rule pin:
    input:
        unpack(tracked(plan.pinned, levels=plan.levels, tables=plan.tables)),
    output:
        update(directory(plan.pinned)),
    log:
        f"{LOGS}/pin.log",
    benchmark:
        f"{BENCHMARKS}/pin.tsv"
    priority: 2
    threads: 1
    resources:
        **needs(mem_mb=4000, runtime=30),
    shell:
        RUN_STAGE


rule sample_examples:
    input:
        unpack(tracked(plan.examples, tables=PINNED["tables"], splits=PINNED["splits"])),
    output:
        update(directory(plan.examples)),
    log:
        f"{LOGS}/sample_examples/{{split}}-{{players}}.log",
    benchmark:
        f"{BENCHMARKS}/sample_examples/{{split}}-{{players}}.tsv"
    priority: 2
    threads: 1
    resources:
        **needs(mem_mb=4000, runtime=30),
    shell:
        RUN_STAGE
