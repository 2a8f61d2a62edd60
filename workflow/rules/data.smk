# From raw files (supplied, imported or generated) to checked tables and splits.
# These rules come first in the queue, since the longest chain of jobs starts with them.

RAW_LEVELS, RAW_TELEMETRY = {
    "files": (f"{study.folder}/levels", study.folder),
    "import": ("<results>/data/imported", study.folder),
    "levels": (f"{study.folder}/levels", "<results>/data/generated_telemetry"),
    "synthetic": ("<results>/data/generated_levels", "<results>/data/generated_telemetry"),
}[study.params.data.source]

# `study.releases` is the optional table that says when each level was released or retuned.

# What long work waits for: by then every input has been checked.
DATA_CHECKED = "<results>/data/baselines_checked" if study.calibrated else "<results>/data/levels"


rule generate_levels:
    """Generate the levels of a synthetic study."""
    input:
        **by_content(),
    output:
        directory("<results>/data/generated_levels"),
    log:
        "<logs>/generate_levels.log",
    benchmark:
        "<benchmarks>/generate_levels.tsv"
    threads: threads_of(4, workflow)  # no other job can start before it ends
    resources:
        **needs(mem_mb=1000, runtime=30),
    params:
        settings("game", "seed", "synthetic.levels", "synthetic.unreleased"),
    shell:
        call("levelcast.experiments.synthetic:generate_levels")


rule generate_telemetry:
    """Have synthetic players play the levels, and write the logs that a game would."""
    input:
        **by_content(levels="<results>/data/levels"),
    output:
        directory("<results>/data/generated_telemetry"),
    log:
        "<logs>/generate_telemetry.log",
    benchmark:
        "<benchmarks>/generate_telemetry.tsv"
    priority: 2
    resources:
        **needs(mem_mb=2000, runtime=60),
    params:
        settings("game", "seed", "synthetic", "data.source"),
    shell:
        call("levelcast.experiments.synthetic:generate_telemetry")


rule download:
    """Fetch a published data set that data.folder lacks, and check its hash."""
    input:
        **by_content(),
    output:
        update(directory("<results>/data/downloaded")),
    log:
        "<logs>/download.log",
    benchmark:
        "<benchmarks>/download.tsv"
    localrule: True  # a cluster's nodes may reach no other site
    resources:
        **needs(mem_mb=1000, runtime=10),
    params:
        settings("data.download"),
    shell:
        call("levelcast.pipeline.data:download")


rule import_study:
    """Convert the levels of a data set that is in a game's own form."""
    input:
        **by_content(source=study.folder),
    output:
        directory("<results>/data/imported"),
    log:
        "<logs>/import_study.log",
    benchmark:
        "<benchmarks>/import_study.tsv"
    resources:
        **needs(mem_mb=2000, runtime=30),
    params:
        settings("game"),
    shell:
        call("levelcast.pipeline.data:import_study")


rule check_levels:
    """Check that every level loads, and keep a copy of each version that was played."""
    input:
        **by_content(raw=RAW_LEVELS, releases=study.releases),
    output:
        update(directory("<results>/data/levels")),
    log:
        "<logs>/check_levels.log",
    benchmark:
        "<benchmarks>/check_levels.tsv"
    resources:
        **needs(mem_mb=1000, runtime=10),
    params:
        settings("game", "data.source", "data.last_level", "tables"),
    shell:
        call("levelcast.pipeline.data:check_levels")


rule ingest:
    """Check the raw telemetry, and store it as tables of attempts, moves and pass rates."""
    input:
        **by_content(
            levels="<results>/data/levels",
            raw=RAW_TELEMETRY,
            studio="data/studio" if study.params.data.studio else [],
        ),
    output:
        directory("<results>/data/tables"),
    log:
        "<logs>/ingest.log",
    benchmark:
        "<benchmarks>/ingest.tsv"
    priority: 2
    # One reads, while the others check and write. Asking for every core would hold the study up.
    threads: threads_of(min(3, max(1, (workflow.cores or 4) - 1)), workflow)
    resources:
        **needs(mem_mb=4000, runtime=60),
    params:
        settings(
            "game", "data.source", "data.bots", "data.studio", "tables", "quality", "telemetry"
        ),
    shell:
        call("levelcast.pipeline.data:ingest")


rule split:
    """Divide the played levels into training levels and held-out levels."""
    input:
        **by_content(levels="<results>/data/levels", tables="<results>/data/tables"),
    output:
        "<results>/data/splits.json",
    log:
        "<logs>/split.log",
    benchmark:
        "<benchmarks>/split.tsv"
    priority: 2
    resources:
        **needs(mem_mb=1000, runtime=10),
    params:
        settings(
            "game",
            "seed",
            "splits.held_out",
            "splits.first_held_out",
            "splits.folds",
            "splits.by_group",
            "splits.learn_until",
        ),
    shell:
        call("levelcast.pipeline.data:split")


rule check_baselines:
    """Score the simplest forecasts, so that a study that cannot be scored fails early."""
    input:
        **by_content(
            levels="<results>/data/levels",
            tables="<results>/data/tables",
            splits="<results>/data/splits.json",
        ),
    output:
        "<results>/data/baselines_checked",
    log:
        "<logs>/check_baselines.log",
    benchmark:
        "<benchmarks>/check_baselines.tsv"
    priority: 2
    resources:
        **needs(mem_mb=1000, runtime=10),
    params:
        settings("game", "forecast.baseline_features", "forecast.fewest_players"),
    shell:
        call("levelcast.pipeline.data:check_baselines")


rule pin:
    """Copy what networks may learn from: the levels, tables and splits as of splits.learn_until."""
    input:
        **by_content(levels="<results>/data/levels", tables="<results>/data/tables"),
    output:
        update(directory("<results>/data/pinned")),
    log:
        "<logs>/pin.log",
    benchmark:
        "<benchmarks>/pin.tsv"
    priority: 2
    resources:
        **needs(mem_mb=4000, runtime=30),
    params:
        settings(
            "game",
            "seed",
            "splits.held_out",
            "splits.first_held_out",
            "splits.folds",
            "splits.by_group",
            "splits.learn_until",
        ),
    shell:
        call("levelcast.pipeline.data:pin")


IMITATORS = [
    study.params.networks[name]
    for name in study.networks
    if study.params.networks[name].method == "imitation"
]


rule data:
    """Build everything that training needs."""
    input:
        DATA_CHECKED,
        "<results>/data/pinned" if study.calibrated else [],
        expand(
            "<results>/data/examples/{split}/{players}",
            split="main",  # whose job makes the others
            players=sorted({network.players for network in IMITATORS}),
        ),
