# From the evaluation to what people read, and to the ledger of forecasts.


if study.calibrated:

    rule review:
        """Enter the forecasts in the ledger, and score earlier ones and the previous forecaster."""
        input:
            **by_content(
                evaluation="<results>/evaluation",
                forecaster="<results>/forecaster",
                **EVIDENCE,
            ),
        output:
            directory("<results>/review"),
        log:
            "<logs>/review.log",
        benchmark:
            "<benchmarks>/review.tsv"
        resources:
            **needs(mem_mb=2000, runtime=60),
        params:
            settings("study", "game", "seed", "splits", "simulation.overtime", "forecast"),
        shell:
            call("levelcast.pipeline.report:review")

    rule report:
        """Write the study's report as one page."""
        input:
            **by_content(review="<results>/review", **EVIDENCE),
        output:
            report("<results>/report.html", category="Report"),
        log:
            "<logs>/report.log",
        benchmark:
            "<benchmarks>/report.tsv"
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
            call("levelcast.pipeline.report:report")

else:

    rule report_ranking:
        """Write the report of a study without players."""
        input:
            **by_content(levels="<results>/data/levels", shards=SHARDS),
        output:
            report("<results>/report.html", category="Report"),
        log:
            "<logs>/report_ranking.log",
        benchmark:
            "<benchmarks>/report_ranking.tsv"
        resources:
            **needs(mem_mb=2000, runtime=10),
        params:
            settings("study", "game", "simulation.overtime", "forecast", "skipped", "extras"),
        shell:
            call("levelcast.pipeline.report:report_ranking")


rule publish_metrics:
    """Copy the evaluation's metrics to where DVC compares them."""
    input:
        **by_content(evaluation="<results>/evaluation"),
    output:
        report("<results>/metrics.json", category="Report"),
    log:
        "<logs>/publish_metrics.log",
    benchmark:
        "<benchmarks>/publish_metrics.tsv"
    localrule: True
    resources:
        **needs(mem_mb=500, runtime=10),
    params:
        settings(),
    shell:
        call("levelcast.pipeline.report:publish_metrics")
