# Adaptive difficulty, which needs none of the study's data. docs/adapt.md is the manual.


rule adapt_experiment:
    input:
        unpack(tracked(adapt.findings, people=lambda job: adapt.records_of(job.experiment))),
    output:
        update(adapt.findings),
    log:
        f"{LOGS}/adapt_experiment/{{experiment}}.log",
    benchmark:
        f"{BENCHMARKS}/adapt_experiment/{{experiment}}.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=60),
    shell:
        RUN_STAGE


rule adapt_models:
    input:
        unpack(tracked(adapt.models, findings=adapt.all_findings())),
    output:
        directory(adapt.models),
    log:
        f"{LOGS}/adapt_models.log",
    benchmark:
        f"{BENCHMARKS}/adapt_models.tsv"
    localrule: True
    threads: 1
    resources:
        **needs(mem_mb=500, runtime=10),
    shell:
        RUN_STAGE


rule adapt_metrics:
    input:
        unpack(tracked(adapt.metrics, findings=adapt.all_findings())),
    output:
        adapt.metrics,
    log:
        f"{LOGS}/adapt_metrics.log",
    benchmark:
        f"{BENCHMARKS}/adapt_metrics.tsv"
    localrule: True
    threads: 1
    resources:
        **needs(mem_mb=500, runtime=10),
    shell:
        RUN_STAGE


rule adapt_page:
    input:
        unpack(tracked(adapt.page, findings=adapt.all_findings())),
    output:
        adapt.page,
    log:
        f"{LOGS}/adapt_page.log",
    benchmark:
        f"{BENCHMARKS}/adapt_page.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=10),
    shell:
        RUN_STAGE


rule adapt:
    input:
        adapt.page,
        adapt.metrics,
        adapt.models,
