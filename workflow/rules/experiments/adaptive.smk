# `snakemake adapt`: adaptive difficulty. Each experiment brings its own game and players.

from levelcast.experiments.adaptive.plan import AdaptParams, human_records

EXPERIMENTS = [name for name, params in study.section("adapt", AdaptParams) if params]
ADAPT_FINDINGS = expand("<results>/adapt/steps/{experiment}.json", experiment=EXPERIMENTS)


rule adapt_experiment:
    """Run one experiment: tetris, shooter or match3."""
    input:
        **by_content(records=lambda job: human_records(job.experiment)),
    output:
        update("<results>/adapt/steps/{experiment}.json"),
    log:
        "<logs>/adapt_experiment/{experiment}.log",
    benchmark:
        "<benchmarks>/adapt_experiment/{experiment}.tsv"
    resources:
        **needs(mem_mb=2000, runtime=60),
    params:
        settings("seed", "adapt.{wildcards.experiment}"),
    shell:
        call("levelcast.experiments.adaptive.steps:{wildcards.experiment}")


rule adapt_models:
    """Save each fitted skill model as a file that a game can load."""
    input:
        **by_content(findings=ADAPT_FINDINGS),
    output:
        directory("<results>/adapt/models"),
    log:
        "<logs>/adapt_models.log",
    benchmark:
        "<benchmarks>/adapt_models.tsv"
    localrule: True
    resources:
        **needs(mem_mb=500, runtime=10),
    params:
        settings(),
    shell:
        call("levelcast.experiments.adaptive.steps:adapt_models")


rule adapt_metrics:
    """Write each experiment's headline figures as JSON."""
    input:
        **by_content(findings=ADAPT_FINDINGS),
    output:
        "<results>/adapt/metrics.json",
    log:
        "<logs>/adapt_metrics.log",
    benchmark:
        "<benchmarks>/adapt_metrics.tsv"
    localrule: True
    resources:
        **needs(mem_mb=500, runtime=10),
    params:
        settings(),
    shell:
        call("levelcast.experiments.adaptive.steps:adapt_metrics")


rule adapt_page:
    """Write the experiments' page."""
    input:
        **by_content(findings=ADAPT_FINDINGS),
    output:
        report("<results>/adapt/adapt.html", category="Experiments"),
    log:
        "<logs>/adapt_page.log",
    benchmark:
        "<benchmarks>/adapt_page.tsv"
    resources:
        **needs(mem_mb=2000, runtime=10),
    params:
        settings("study"),
    shell:
        call("levelcast.experiments.adaptive.page:adapt_page")


rule adapt:
    """Measure adaptive difficulty."""
    input:
        "<results>/adapt/adapt.html",
        "<results>/adapt/metrics.json",
        "<results>/adapt/models",
