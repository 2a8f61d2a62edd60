# The long work. It waits for the rehearsal, by when every input has been checked.


rule train:
    input:
        unpack(
            tracked(
                plan.network,
                levels=plan.training_input("levels"),
                tables=plan.training_input("tables"),
                splits=plan.training_input("splits"),
                examples=plan.training_input("examples"),
                start=plan.training_input("start"),
                after=plan.checked,
            )
        ),
    output:
        update(directory(plan.network)),
    log:
        f"{LOGS}/train/{{split}}-{{network}}.log",
    benchmark:
        f"{BENCHMARKS}/train/{{split}}-{{network}}.tsv"
    priority: 1  # simulations wait for it
    threads: TRAINING_THREADS
    resources:
        **needs(mem_mb=4000, runtime=240, gpu=lambda job: plan.gpus_to_train(job.network)),
    shell:
        RUN_STAGE


rule simulate:
    input:
        unpack(
            tracked(
                plan.shard,
                levels=plan.levels,
                network=lambda job: plan.network_of(job.agent, job.split),
                splits=lambda job: plan.splits if is_inner(job.split) else [],
                after=lambda job: plan.checks_before(job.agent),
            )
        ),
    output:
        update(plan.shard),
    log:
        f"{LOGS}/simulate/{{split}}-{{agent}}-{{shard}}.log",
    benchmark:
        f"{BENCHMARKS}/simulate/{{split}}-{{agent}}-{{shard}}.tsv"
    threads: SIMULATION_THREADS
    resources:
        **needs(mem_mb=2000, runtime=240, gpu=lambda job: plan.gpus_of(job.agent)),
    shell:
        RUN_STAGE
