# In place of forecast.smk where there are no players: the same results, with levels only ranked.

PLAY = {"levels": plan.levels, "shards": plan.all_shards()}


rule rank:
    input:
        unpack(tracked(plan.evaluation, **PLAY)),
    output:
        directory(plan.evaluation),
    log:
        f"{LOGS}/rank.log",
    benchmark:
        f"{BENCHMARKS}/rank.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=10),
    shell:
        RUN_STAGE


rule report_ranking:
    input:
        unpack(tracked(plan.report, **PLAY)),
    output:
        plan.report,
    log:
        f"{LOGS}/report_ranking.log",
    benchmark:
        f"{BENCHMARKS}/report_ranking.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=10),
    shell:
        RUN_STAGE


rule save_ranker:
    input:
        unpack(
            tracked(
                plan.forecaster,
                evaluation=plan.evaluation,
                levels=plan.levels,
                networks=plan.all_networks(),
            )
        ),
    output:
        directory(plan.forecaster),
    log:
        f"{LOGS}/save_ranker.log",
    benchmark:
        f"{BENCHMARKS}/save_ranker.tsv"
    threads: 1
    resources:
        **needs(mem_mb=1000, runtime=10),
    shell:
        RUN_STAGE
