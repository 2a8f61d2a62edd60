# Deng's comparison, which needs none of the study's data. docs/dqn-study.md is the manual.

COMPARISON = {"plays": dqn.all_plays(), "networks": dqn.all_networks()}


rule dqn_train:
    input:
        unpack(tracked(dqn.network)),
    output:
        update(directory(dqn.network)),
    log:
        f"{LOGS}/dqn_train/{{network}}.log",
    benchmark:
        f"{BENCHMARKS}/dqn_train/{{network}}.tsv"
    priority: 1  # the baselines then fill the core that the last training leaves free
    threads: 1
    resources:
        **needs(mem_mb=4000, runtime=240),
    shell:
        RUN_STAGE


rule dqn_play:
    input:
        unpack(tracked(dqn.play, network=lambda job: dqn.network_of(job.agent))),
    output:
        update(dqn.play),
    log:
        f"{LOGS}/dqn_play/{{agent}}.log",
    benchmark:
        f"{BENCHMARKS}/dqn_play/{{agent}}.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=240),
    shell:
        RUN_STAGE


rule dqn_metrics:
    input:
        unpack(tracked(dqn.metrics, **COMPARISON)),
    output:
        dqn.metrics,
    log:
        f"{LOGS}/dqn_metrics.log",
    benchmark:
        f"{BENCHMARKS}/dqn_metrics.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30),
    shell:
        RUN_STAGE


rule dqn_page:
    input:
        unpack(tracked(dqn.page, **COMPARISON)),
    output:
        dqn.page,
    log:
        f"{LOGS}/dqn_page.log",
    benchmark:
        f"{BENCHMARKS}/dqn_page.tsv"
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30),
    shell:
        RUN_STAGE


rule dqn:
    input:
        dqn.page,
        dqn.metrics,
