# Kinds of player, by two approaches: cohorts and strategies. With `players: null` there are none.

APPROACHES = ["cohorts", "strategies"]
GROUPS = expand("<results>/players/groups/{split}", split=study.player_splits)
PLAYER_SHARDS = expand(
    "<results>/players/simulations/{approach}/{split}/{shard}.parquet",
    approach=APPROACHES,
    split=study.player_splits,
    shard=study.shards,
)
PLAYER_FINDINGS = expand(
    "<results>/players/{name}.json", name=["comparison", "demands"] if study.player_splits else []
)


def teams_of(splits):
    splits = [split for split in splits if split in study.player_splits]
    return expand(
        "<results>/players/networks/{approach}/{split}", approach=APPROACHES, split=splits
    )


rule find_cohorts:
    """Cluster the players by how they fared on a split's training levels."""
    input:
        **by_content(
            tables="<results>/data/pinned/tables",
            splits="<results>/data/pinned/splits.json",
            after=DATA_CHECKED,
            bundle=study.player_splits,
        ),
    output:
        update(directory("<results>/players/cohorts/{split}")),
    log:
        "<logs>/find_cohorts/{split}.log",
    benchmark:
        "<benchmarks>/find_cohorts/{split}.tsv"
    priority: 2
    resources:
        **needs(mem_mb=4000, runtime=60),
    params:
        settings("seed", "players.cohorts", "players.fewest_levels"),
    shell:
        call("levelcast.pipeline.players:find_cohorts")


rule rate_cohorts:
    """Work out each cohort's pass rate at every level that has been played."""
    input:
        **by_content(
            cohorts="<results>/players/cohorts/{split}",
            pinned="<results>/data/pinned",
            levels="<results>/data/levels",
            tables="<results>/data/tables",
            splits="<results>/data/splits.json",
            bundle=study.player_splits,
        ),
    output:
        directory("<results>/players/groups/{split}"),
    log:
        "<logs>/rate_cohorts/{split}.log",
    benchmark:
        "<benchmarks>/rate_cohorts/{split}.tsv"
    resources:
        **needs(mem_mb=4000, runtime=30),
    params:
        settings(),
    shell:
        call("levelcast.pipeline.players:rate_cohorts")


rule train_cohorts:
    """Train a network for each cohort and one for them all, on equally many moves."""
    input:
        **by_content(
            groups="<results>/players/cohorts/{split}",
            levels="<results>/data/pinned/levels",
            tables="<results>/data/pinned/tables",
            splits="<results>/data/pinned/splits.json",
            bundle=study.player_bundle,
        ),
    output:
        update(directory("<results>/players/networks/cohorts/{split}")),
    log:
        "<logs>/train_cohorts/{split}.log",
    benchmark:
        "<benchmarks>/train_cohorts/{split}.tsv"
    priority: 2
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=study.params.compute.training_gpus),
    params:
        settings(
            "game",
            "seed",
            "players.network",
            "players.moves_per_level",
            "players.strategies.states",
        ),
    shell:
        call("levelcast.pipeline.teams:train_cohorts")


rule train_strategies:
    """Train one network that knows a player's traits, and pick its most different agents."""
    input:
        **by_content(
            groups="<results>/players/cohorts/{split}",
            levels="<results>/data/pinned/levels",
            tables="<results>/data/pinned/tables",
            splits="<results>/data/pinned/splits.json",
            bundle=study.player_bundle,
        ),
    output:
        update(directory("<results>/players/networks/strategies/{split}")),
    log:
        "<logs>/train_strategies/{split}.log",
    benchmark:
        "<benchmarks>/train_strategies/{split}.tsv"
    priority: 2
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=study.params.compute.training_gpus),
    params:
        settings("game", "seed", "players.network", "players.moves_per_level", "players.strategies"),
    shell:
        call("levelcast.pipeline.teams:train_strategies")


rule simulate_players:
    """Have one approach's agents, and its single policy, play one shard of the levels."""
    input:
        **by_content(
            levels="<results>/data/levels",
            networks="<results>/players/networks/{approach}/{split}",
            bundle=study.player_bundle,
        ),
    output:
        update("<results>/players/simulations/{approach}/{split}/{shard}.parquet"),
    log:
        "<logs>/simulate_players/{approach}-{split}-{shard}.log",
    benchmark:
        "<benchmarks>/simulate_players/{approach}-{split}-{shard}.tsv"
    threads: SIMULATION_THREADS
    resources:
        **needs(mem_mb=2000, runtime=240, gpu=study.gpus_to_play()),
    params:
        settings("game", "seed", "players.attempts", "players.temperature", "simulation"),
    shell:
        call("levelcast.pipeline.simulate:simulate_players")


rule compare_players:
    """Score each approach's team of agents against a single policy."""
    input:
        **by_content(
            tables="<results>/data/tables",
            splits="<results>/data/splits.json",
            groups=GROUPS,
            shards=PLAYER_SHARDS,
        ),
    output:
        "<results>/players/comparison.json",
    log:
        "<logs>/compare_players.log",
    benchmark:
        "<benchmarks>/compare_players.tsv"
    resources:
        **needs(mem_mb=2000, runtime=30),
    params:
        settings("players.attempts", "forecast.fewest_players"),
    shell:
        call("levelcast.pipeline.players:compare_players")


rule level_demands:
    """Measure how much strategy and sight some levels require, and how much choice they leave."""
    input:
        **by_content(
            levels="<results>/data/levels",
            tables="<results>/data/tables",
            splits="<results>/data/splits.json",
            networks=teams_of(["main"]),
        ),
    output:
        "<results>/players/demands.json",
    log:
        "<logs>/level_demands.log",
    benchmark:
        "<benchmarks>/level_demands.tsv"
    resources:
        **needs(mem_mb=2000, runtime=60),
    params:
        settings("game", "seed", "players.demands", "players.temperature"),
    shell:
        call("levelcast.pipeline.players:level_demands")


rule players:
    """Model the kinds of player."""
    input:
        PLAYER_FINDINGS,
