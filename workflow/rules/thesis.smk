# Eisen's thesis, repeated on this study. docs/thesis.md is the manual.

FINDINGS = {
    "levels": plan.levels,
    "tables": plan.tables,
    "splits": plan.splits,
    "search": thesis.all_searches(),
    "quartile": thesis.all_quartiles(),
    "shards": thesis.all_shards(),
}


rule thesis_examples:
    input:
        unpack(
            tracked(
                thesis.examples,
                levels=PINNED["levels"],
                tables=PINNED["tables"],
                splits=PINNED["splits"],
                network=lambda job: thesis.teacher_of(job.sample),
                after=plan.rehearsal,
            )
        ),
    output:
        update(directory(thesis.examples)),
    log:
        f"{LOGS}/thesis_examples/{{sample}}.log",
    benchmark:
        f"{BENCHMARKS}/thesis_examples/{{sample}}.tsv"
    priority: 2
    threads: 1
    resources:
        **needs(mem_mb=4000, runtime=240),
    shell:
        RUN_STAGE


# Trainings wait for every sample, so that a lack of moves stops the run before them.
rule thesis_search:
    input:
        unpack(
            tracked(
                thesis.search,
                levels=PINNED["levels"],
                tables=PINNED["tables"],
                examples=thesis.examples_of("search"),
                after=thesis.all_examples(),
            )
        ),
    output:
        update(thesis.search),
    log:
        f"{LOGS}/thesis_search/{{network}}.log",
    benchmark:
        f"{BENCHMARKS}/thesis_search/{{network}}.tsv"
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=compute.training_gpus),
    shell:
        RUN_STAGE


rule thesis_quartile:
    input:
        unpack(
            tracked(
                thesis.quartile,
                levels=PINNED["levels"],
                tables=PINNED["tables"],
                examples=lambda job: thesis.examples_of(job.players),
                after=thesis.all_examples(),
            )
        ),
    output:
        update(thesis.quartile),
    log:
        f"{LOGS}/thesis_quartile/{{players}}.log",
    benchmark:
        f"{BENCHMARKS}/thesis_quartile/{{players}}.tsv"
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=compute.training_gpus),
    shell:
        RUN_STAGE


rule thesis_metrics:
    input:
        unpack(tracked(thesis.metrics, **FINDINGS)),
    output:
        thesis.metrics,
    log:
        f"{LOGS}/thesis_metrics.log",
    benchmark:
        f"{BENCHMARKS}/thesis_metrics.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30),
    shell:
        RUN_STAGE


rule thesis_page:
    input:
        unpack(tracked(thesis.page, **FINDINGS)),
    output:
        thesis.page,
    log:
        f"{LOGS}/thesis_page.log",
    benchmark:
        f"{BENCHMARKS}/thesis_page.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30),
    shell:
        RUN_STAGE


rule thesis:
    input:
        thesis.page,
        thesis.metrics,
