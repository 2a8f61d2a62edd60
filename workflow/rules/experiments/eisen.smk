# `snakemake thesis`: Eisen's thesis, repeated on this study.

from levelcast.experiments.eisen.plan import ThesisPlan

thesis = ThesisPlan(study)
TEACHER = study.network_of(thesis.teacher) if thesis.teacher in study.agents else []
TEACHER_KEYS = [f"agents.{thesis.teacher}"] if thesis.teacher else []
QUARTILE = thesis.params.quartile
QUARTILE_KEYS = [f"thesis.architectures.{QUARTILE.architecture}"] if QUARTILE else []
THESIS_EXAMPLES = expand("<results>/thesis/steps/examples/{sample}", sample=thesis.samples)
THESIS_RESULTS = {
    "levels": "<results>/data/levels",
    "tables": "<results>/data/tables",
    "splits": "<results>/data/splits.json",
    "search": expand("<results>/thesis/steps/search/{network}.json", network=thesis.searched),
    "quartile": expand("<results>/thesis/steps/quartile/{players}.json", players=thesis.players),
    "shards": [shard for shard in SHARDS if shard.split("/")[-2] in thesis.agents.values()],
}


rule thesis_examples:
    """Sample the moves that a part of the thesis trains on: all players', the best's or an agent's."""
    input:
        **by_content(
            levels="<results>/data/pinned/levels",
            tables="<results>/data/pinned/tables",
            splits="<results>/data/pinned/splits.json",
            network=lambda job: expand(
                "<results>/networks/main/{name}", name=TEACHER if job.sample == "search" else []
            ),
            after=DATA_CHECKED,
        ),
    output:
        update(directory("<results>/thesis/steps/examples/{sample}")),
    log:
        "<logs>/thesis_examples/{sample}.log",
    benchmark:
        "<benchmarks>/thesis_examples/{sample}.tsv"
    priority: 2
    resources:
        **needs(mem_mb=4000, runtime=240),
    params:
        settings(
            "game",
            "seed",
            "thesis.search.agent",
            "thesis.search.moves_per_level",
            "thesis.quartile.moves_per_level",
            *TEACHER_KEYS,
        ),
    shell:
        call("levelcast.experiments.eisen.steps:thesis_examples")


rule thesis_search:
    """Train one architecture at every point of the grid."""
    input:
        **by_content(
            levels="<results>/data/pinned/levels",
            tables="<results>/data/pinned/tables",
            examples="<results>/thesis/steps/examples/search",
            after=THESIS_EXAMPLES,
        ),
    output:
        update("<results>/thesis/steps/search/{network}.json"),
    log:
        "<logs>/thesis_search/{network}.log",
    benchmark:
        "<benchmarks>/thesis_search/{network}.tsv"
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=study.params.compute.training_gpus),
    params:
        settings("game", "seed", "thesis.search", "thesis.architectures.{wildcards.network}"),
    shell:
        call("levelcast.experiments.eisen.steps:thesis_search")


rule thesis_quartile:
    """Train every seed of one architecture, on all players' moves or on the best quarter's."""
    input:
        **by_content(
            levels="<results>/data/pinned/levels",
            tables="<results>/data/pinned/tables",
            examples="<results>/thesis/steps/examples/{players}",
            after=THESIS_EXAMPLES,
        ),
    output:
        update("<results>/thesis/steps/quartile/{players}.json"),
    log:
        "<logs>/thesis_quartile/{players}.log",
    benchmark:
        "<benchmarks>/thesis_quartile/{players}.tsv"
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=study.params.compute.training_gpus),
    params:
        settings("game", "seed", "thesis.quartile", *QUARTILE_KEYS),
    shell:
        call("levelcast.experiments.eisen.steps:thesis_quartile")


rule thesis_metrics:
    """Write the thesis's figures as JSON."""
    input:
        **by_content(**THESIS_RESULTS),
    output:
        "<results>/thesis/metrics.json",
    log:
        "<logs>/thesis_metrics.log",
    benchmark:
        "<benchmarks>/thesis_metrics.tsv"
    resources:
        **needs(mem_mb=2000, runtime=30),
    params:
        settings("study", "game", "data.source", "data.bots", "agents", "thesis", "thesis_plan"),
    shell:
        call("levelcast.experiments.eisen.page:thesis_metrics")


rule thesis_page:
    """Write the thesis's tables and plots, beside Eisen's own."""
    input:
        **by_content(**THESIS_RESULTS),
    output:
        report("<results>/thesis/thesis.html", category="Experiments"),
    log:
        "<logs>/thesis_page.log",
    benchmark:
        "<benchmarks>/thesis_page.tsv"
    resources:
        **needs(mem_mb=2000, runtime=30),
    params:
        settings("study", "game", "data.source", "data.bots", "agents", "thesis", "thesis_plan"),
    shell:
        call("levelcast.experiments.eisen.page:thesis_page")


rule thesis:
    """Repeat Eisen's thesis."""
    input:
        "<results>/thesis/thesis.html",
        "<results>/thesis/metrics.json",
