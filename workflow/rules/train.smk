# From players' moves, or from a network's own play, to a network for each split.


def learns_from(name):
    """The input of this name for a training, if its network's method has one."""

    def path(wildcards):
        network = study.params.networks[wildcards.network]
        if not study.calibrated:  # a DQN or a planner, with nothing to hold out
            return "<results>/data/levels" if name == "levels" else []
        inputs = {"levels": "<results>/data/pinned/levels"}
        if network.method != "dqn":
            inputs["tables"] = "<results>/data/pinned/tables"
        if network.method == "imitation":
            inputs["examples"] = "<results>/data/examples/{split}/" + network.players
        else:
            inputs["splits"] = "<results>/data/pinned/splits.json"
        if network.method == "planner" and not study.no_moves:
            inputs["examples"] = "<results>/data/examples/{split}/all"
        if network.method == "fine_tune":
            inputs["start"] = "<results>/networks/{split}/" + network.start
        return inputs.get(name, [])

    return path


def networks_of(splits):
    return expand("<results>/networks/{split}/{network}", network=study.networks, split=splits)


rule sample_examples:
    """Sample the moves, of all players or the best, on which a split's networks are trained."""
    input:
        **by_content(
            tables="<results>/data/pinned/tables",
            splits="<results>/data/pinned/splits.json",
            bundle=study.trained_splits,
        ),
    output:
        update(directory("<results>/data/examples/{split}/{players}")),
    log:
        "<logs>/sample_examples/{split}-{players}.log",
    benchmark:
        "<benchmarks>/sample_examples/{split}-{players}.tsv"
    priority: 2
    resources:
        **needs(mem_mb=4000, runtime=30),
    params:
        settings("seed", "splits.moves_per_level"),
    shell:
        call("levelcast.pipeline.data:sample_examples")


rule train:
    """Train one network for each split: by imitation, as a DQN or a planner, or by fine-tuning."""
    input:
        **by_content(
            levels=learns_from("levels"),
            tables=learns_from("tables"),
            splits=learns_from("splits"),
            examples=learns_from("examples"),
            start=learns_from("start"),
            after=DATA_CHECKED,
            bundle=lambda job: study.bundle_of(job.network),
        ),
    output:
        update(directory("<results>/networks/{split}/{network}")),
    log:
        "<logs>/train/{split}-{network}.log",
    benchmark:
        "<benchmarks>/train/{split}-{network}.tsv"
    priority: 1  # simulations wait for it
    threads: lambda job: TRAINING_THREADS if study.gpus_to_train(job.network) else 1
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=lambda job: study.gpus_to_train(job.network)),
    params:
        settings("game", "seed", "networks.{wildcards.network}", "splits.moves_per_level"),
        method=lambda job: study.params.networks[job.network].method,
    shell:
        call("levelcast.pipeline.train:by_{params.method}")


rule networks:
    """Train every network."""
    input:
        in_bundles(
            [
                f"<results>/networks/{split}/{network}"
                for network in study.networks
                for split in study.trained_splits
            ]
        ),
