# Kinds of player, by two approaches. docs/players.md is the manual.

TELEMETRY = {"levels": plan.levels, "tables": plan.tables, "splits": plan.splits}


rule find_cohorts:
    input:
        unpack(
            tracked(
                plan.cohorts,
                tables=PINNED["tables"],
                splits=PINNED["splits"],
                after=plan.rehearsal,
            )
        ),
    output:
        update(directory(plan.cohorts)),
    log:
        f"{LOGS}/find_cohorts/{{split}}.log",
    benchmark:
        f"{BENCHMARKS}/find_cohorts/{{split}}.tsv"
    priority: 2
    threads: 1
    resources:
        **needs(mem_mb=4000, runtime=60),
    shell:
        RUN_STAGE


rule rate_cohorts:
    input:
        unpack(tracked(kinds.groups, cohorts=plan.cohorts, pinned=plan.pinned, **TELEMETRY)),
    output:
        directory(kinds.groups),
    log:
        f"{LOGS}/rate_cohorts/{{split}}.log",
    benchmark:
        f"{BENCHMARKS}/rate_cohorts/{{split}}.tsv"
    threads: 1
    resources:
        **needs(mem_mb=4000, runtime=30),
    shell:
        RUN_STAGE


rule train_cohorts:
    input:
        unpack(tracked(kinds.networks_of("cohorts"), groups=plan.cohorts, **PINNED)),
    output:
        update(directory(kinds.networks_of("cohorts"))),
    log:
        f"{LOGS}/train_cohorts/{{split}}.log",
    benchmark:
        f"{BENCHMARKS}/train_cohorts/{{split}}.tsv"
    priority: 2
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=compute.training_gpus),
    shell:
        RUN_STAGE


rule train_strategies:
    input:
        unpack(tracked(kinds.networks_of("strategies"), groups=plan.cohorts, **PINNED)),
    output:
        update(directory(kinds.networks_of("strategies"))),
    log:
        f"{LOGS}/train_strategies/{{split}}.log",
    benchmark:
        f"{BENCHMARKS}/train_strategies/{{split}}.tsv"
    priority: 2
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=compute.training_gpus),
    shell:
        RUN_STAGE


rule simulate_players:
    input:
        unpack(tracked(kinds.shard, levels=plan.levels, networks=kinds.networks)),
    output:
        update(kinds.shard),
    log:
        f"{LOGS}/simulate_players/{{approach}}-{{split}}-{{shard}}.log",
    benchmark:
        f"{BENCHMARKS}/simulate_players/{{approach}}-{{split}}-{{shard}}.tsv"
    threads: SIMULATION_THREADS
    resources:
        **needs(mem_mb=2000, runtime=240, gpu=plan.gpus_of_players()),
    shell:
        RUN_STAGE


rule compare_players:
    input:
        unpack(
            tracked(
                kinds.comparison,
                tables=plan.tables,
                splits=plan.splits,
                groups=kinds.all_groups(),
                shards=kinds.all_shards(),
            )
        ),
    output:
        kinds.comparison,
    log:
        f"{LOGS}/compare_players.log",
    benchmark:
        f"{BENCHMARKS}/compare_players.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30),
    shell:
        RUN_STAGE


rule level_demands:
    input:
        unpack(tracked(kinds.demands, networks=kinds.all_networks(["main"]), **TELEMETRY)),
    output:
        kinds.demands,
    log:
        f"{LOGS}/level_demands.log",
    benchmark:
        f"{BENCHMARKS}/level_demands.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=60),
    shell:
        RUN_STAGE


rule players:
    input:
        kinds.findings(),
