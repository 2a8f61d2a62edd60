# From the agents' attempts and the players' pass rates to the forecaster.
# Without players' attempts there is nothing to calibrate on, and levels are only ranked.

# All that an evaluation reads.
EVIDENCE = {
    "levels": "<results>/data/levels",
    "tables": "<results>/data/tables",
    "splits": "<results>/data/splits.json",
    "networks": networks_of(study.splits),
    "shards": SHARDS,
    "groups": GROUPS,
    "teams": teams_of(study.splits),
    "player_shards": PLAYER_SHARDS,
    "findings": PLAYER_FINDINGS,
}


if study.calibrated:

    rule evaluate:
        """Choose the agents, calibrate them on the training levels, and score the held-out ones."""
        input:
            **by_content(**EVIDENCE),
        output:
            report(directory("<results>/evaluation"), category="Forecasts", patterns=["{name}.csv"]),
        log:
            "<logs>/evaluate.log",
        benchmark:
            "<benchmarks>/evaluate.tsv"
        resources:
            **needs(mem_mb=2000, runtime=30),
        params:
            settings(
                "study",
                "game",
                "data.source",
                "data.bots",
                "telemetry",
                "splits",
                "networks",
                "agents",
                "simulation.overtime",
                "forecast",
                "skipped",
                "extras",
            ),
        shell:
            call("levelcast.pipeline.calibrate:evaluate")

    rule save_forecaster:
        """Put the chosen agents, their networks and their calibration in one folder."""
        input:
            **by_content(
                evaluation="<results>/evaluation",
                tables="<results>/data/tables",
                splits="<results>/data/splits.json",
                networks=networks_of(["main"]),
                teams=teams_of(["main"]),
            ),
        output:
            directory("<results>/forecaster"),
        log:
            "<logs>/save_forecaster.log",
        benchmark:
            "<benchmarks>/save_forecaster.tsv"
        resources:
            **needs(mem_mb=1000, runtime=10),
        params:
            settings(
                "study",
                "game",
                "seed",
                "data.source",
                "data.bots",
                "telemetry",
                "agents",
                "simulation",
                "players.temperature",
            ),
        shell:
            call("levelcast.pipeline.calibrate:save_forecaster")

else:

    rule rank:
        """Rank the levels by how the strongest agents fare on them."""
        input:
            **by_content(levels="<results>/data/levels", shards=SHARDS),
        output:
            report(directory("<results>/evaluation"), category="Forecasts", patterns=["{name}.csv"]),
        log:
            "<logs>/rank.log",
        benchmark:
            "<benchmarks>/rank.tsv"
        resources:
            **needs(mem_mb=2000, runtime=10),
        params:
            settings("study", "game", "simulation.overtime", "forecast", "skipped", "extras"),
        shell:
            call("levelcast.pipeline.calibrate:rank")

    rule save_ranker:
        """Put those agents, their networks and the ranking in one folder."""
        input:
            **by_content(
                evaluation="<results>/evaluation",
                levels="<results>/data/levels",
                networks=networks_of(["main"]),
            ),
        output:
            directory("<results>/forecaster"),
        log:
            "<logs>/save_ranker.log",
        benchmark:
            "<benchmarks>/save_ranker.tsv"
        resources:
            **needs(mem_mb=1000, runtime=10),
        params:
            settings("study", "game", "seed", "agents", "simulation"),
        shell:
            call("levelcast.pipeline.calibrate:save_ranker")
