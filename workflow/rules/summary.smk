# From a finished build to what DVC and MLflow compare.


rule summarise:
    """Write the headline figures and plots for DVC, and record the build in MLflow."""
    input:
        **by_content(
            evaluation="<results>/evaluation",
            forecaster="<results>/forecaster",
            review="<results>/review" if study.calibrated else [],
            networks=networks_of(study.trained_splits),
            shards=SHARDS,
            teams=teams_of(study.splits),
            findings=PLAYER_FINDINGS,
            after=["<results>/report.html", "<results>/metrics.json"],
        ),
    output:
        directory("<results>/summary"),
    log:
        "<logs>/summarise.log",
    benchmark:
        "<benchmarks>/summarise.tsv"
    localrule: True  # so that no node of a cluster writes to MLflow's database
    resources:
        **needs(mem_mb=1000, runtime=10),
    params:
        settings("study"),
    shell:
        call("levelcast.pipeline.summary:summarise")
