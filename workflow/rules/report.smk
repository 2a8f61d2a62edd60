# From the evaluation to what people read, and to the ledger of forecasts.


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
        **needs(mem_mb=4000, runtime=60),
    params:
        settings("study", "game", "seed", "splits", "simulation.overtime", "forecast"),
    shell:
        call("levelcast.pipeline.report:review")


rule advise:
    """Find the unreleased levels outside the band, why they are lost, and a limit that fits."""
    input:
        **by_content(
            evaluation="<results>/evaluation",
            forecaster="<results>/forecaster",
            levels="<results>/data/levels",
        ),
    output:
        directory("<results>/advice"),
    log:
        "<logs>/advise.log",
    benchmark:
        "<benchmarks>/advise.tsv"
    resources:
        **needs(mem_mb=2000, runtime=60),
    params:
        settings("game", "seed", "band"),
    shell:
        call("levelcast.pipeline.report:advise")


rule report:
    """Show the stored results as one page."""
    input:
        **by_content(
            evaluation="<results>/evaluation",
            advice="<results>/advice",
            review="<results>/review" if study.calibrated else [],
            quality="<results>/data/tables/quality.json" if study.calibrated else [],
        ),
    output:
        report("<results>/report.html", category="Report"),
    log:
        "<logs>/report.log",
    benchmark:
        "<benchmarks>/report.tsv"
    resources:
        **needs(mem_mb=1000, runtime=10),
    params:
        settings("networks", "agents"),
    shell:
        call("levelcast.pipeline.report:report")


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
