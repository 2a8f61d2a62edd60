# Whether the study forecasts or only ranks, its evaluation holds the metrics.


rule publish_metrics:
    input:
        unpack(tracked(plan.metrics, evaluation=plan.evaluation)),
    output:
        plan.metrics,
    log:
        f"{LOGS}/publish_metrics.log",
    benchmark:
        f"{BENCHMARKS}/publish_metrics.tsv"
    localrule: True  # a copy is not worth a place in the queue
    threads: 1
    resources:
        **needs(mem_mb=500, runtime=10),
    shell:
        RUN_STAGE
