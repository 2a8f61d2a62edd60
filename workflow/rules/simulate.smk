# From networks and levels to the agents' attempts.

from levelcast.telemetry.params import is_inner  # of a split that holds out two folds, to cross-fit

SHARDS = [
    f"<results>/simulations/{split}/{agent}/{shard}.parquet"
    for agent in study.agents
    for split in study.splits_of(agent)
    for shard in study.shards
]


def network_of(wildcards):
    return ["<results>/networks/{split}/" + name for name in study.network_of(wildcards.agent)]


def checks_before(wildcards):
    """An agent without a network can play while the synthetic players are being generated."""
    can_start = study.params.data.source == "synthetic" and not network_of(wildcards)
    return [] if can_start else DATA_CHECKED


rule simulate:
    """Have one agent play one shard of the levels, and store a row for each attempt."""
    input:
        **by_content(
            levels="<results>/data/levels",
            network=network_of,
            splits=lambda job: "<results>/data/splits.json" if is_inner(job.split) else [],
            after=checks_before,
        ),
    output:
        update("<results>/simulations/{split}/{agent}/{shard}.parquet"),
    log:
        "<logs>/simulate/{split}-{agent}-{shard}.log",
    benchmark:
        "<benchmarks>/simulate/{split}-{agent}-{shard}.tsv"
    threads: SIMULATION_THREADS
    resources:
        **needs(mem_mb=2000, runtime=240, gpu=lambda job: study.gpus_to_play(job.agent)),
    params:
        settings("game", "seed", "agents.{wildcards.agent}", "simulation"),
    shell:
        call("levelcast.pipeline.simulate:simulate")


rule simulations:
    """Have every agent play every level."""
    input:
        SHARDS,
