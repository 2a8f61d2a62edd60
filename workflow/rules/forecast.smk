# Calibration against the players, the study's three results, and its review by the ledger.

OUTCOMES = {
    "levels": plan.levels,
    "tables": plan.tables,
    "splits": plan.splits,
    "networks": plan.all_networks(plan.params.splits.names),
    "shards": plan.all_shards(),
    "groups": kinds.all_groups(),
    "teams": kinds.all_networks(),
    "player_shards": kinds.all_shards(),
    "findings": kinds.findings(),
}


rule evaluate:
    input:
        unpack(tracked(plan.evaluation, **OUTCOMES)),
    output:
        directory(plan.evaluation),
    log:
        f"{LOGS}/evaluate.log",
    benchmark:
        f"{BENCHMARKS}/evaluate.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30),
    shell:
        RUN_STAGE


rule review:
    input:
        unpack(
            tracked(
                plan.review,
                evaluation=plan.evaluation,
                forecaster=plan.forecaster,
                **OUTCOMES,
            )
        ),
    output:
        directory(plan.review),
    log:
        f"{LOGS}/review.log",
    benchmark:
        f"{BENCHMARKS}/review.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=60),
    shell:
        RUN_STAGE


rule report:
    input:
        unpack(tracked(plan.report, review=plan.review, **OUTCOMES)),
    output:
        plan.report,
    log:
        f"{LOGS}/report.log",
    benchmark:
        f"{BENCHMARKS}/report.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30),
    shell:
        RUN_STAGE


rule save_forecaster:
    input:
        unpack(
            tracked(
                plan.forecaster,
                evaluation=plan.evaluation,
                tables=plan.tables,
                splits=plan.splits,
                networks=plan.all_networks(["main"]),
                teams=kinds.all_networks(["main"]),
            )
        ),
    output:
        directory(plan.forecaster),
    log:
        f"{LOGS}/save_forecaster.log",
    benchmark:
        f"{BENCHMARKS}/save_forecaster.tsv"
    threads: 1
    resources:
        **needs(mem_mb=1000, runtime=10),
    shell:
        RUN_STAGE
