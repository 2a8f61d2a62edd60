# For the optional targets that DVC builds.


rule extra_headline:
    """Pick the figure of an experiment that `dvc metrics show` prints."""
    input:
        **by_content(metrics="<results>/{extra}/metrics.json"),
    output:
        "<results>/{extra}/headline.json",
    log:
        "<logs>/extra_headline/{extra}.log",
    benchmark:
        "<benchmarks>/extra_headline/{extra}.tsv"
    wildcard_constraints:
        extra="thesis|dqn|adapt",
    localrule: True
    resources:
        **needs(mem_mb=500, runtime=10),
    params:
        settings(),
    shell:
        call("levelcast.experiments.headlines:write_headline")
