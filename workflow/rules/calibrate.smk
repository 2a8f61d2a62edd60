# From the agents' attempts and the players' pass rates to the forecaster.
# Without players' attempts there is nothing to calibrate on. Levels are then ranked, with a
# reference player's rates where the game has one.

# All that an evaluation reads. The last four are from players.smk, and empty without it.
EVIDENCE = {
    "levels": "<results>/data/levels",
    "tables": "<results>/data/tables" if study.calibrated else [],
    "splits": "<results>/data/splits.json" if study.calibrated else [],
    "networks": networks_of(study.splits),
    "shards": SHARDS,
    "groups": GROUPS,
    "teams": teams_of(study.splits),
    "player_shards": PLAYER_SHARDS,
    "findings": PLAYER_FINDINGS,
}


rule evaluate:
    """Choose the agents, then calibrate and score them. Without players, rank the levels."""
    input:
        **by_content(**EVIDENCE),
    output:
        report(directory("<results>/evaluation"), category="Forecasts", patterns=["{name}.csv"]),
    log:
        "<logs>/evaluate.log",
    benchmark:
        "<benchmarks>/evaluate.tsv"
    resources:
        **needs(mem_mb=4000, runtime=30),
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
        ),
    shell:
        call("levelcast.pipeline.calibrate:evaluate")


rule save_forecaster:
    """Put the chosen agents, their networks and their calibration or ranking in one folder."""
    input:
        **by_content(
            evaluation="<results>/evaluation",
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
        settings("study", "game", "seed", "agents", "simulation", "players.temperature"),
    shell:
        call("levelcast.pipeline.calibrate:save_forecaster")
