# From telemetry to a difficulty forecast. docs/workflow.md is the manual.
#
# A rule runs the module of its own name in levelcast.stages. `tracked` declares its inputs, and
# reruns it when the content of an input, a parameter that it read or a module that it used changes.
# An output marked `update` is kept if the jobs before it run again and change nothing that it uses.

import shlex
import sys

from levelcast.stages.jobs.orders import Orders
from levelcast.stages.study.adapt_plan import AdaptPlan
from levelcast.stages.study.compute import lift_default_job_rate, needs, threads_of
from levelcast.stages.study.dqn_plan import DqnPlan
from levelcast.stages.study.opening import lock_study, open_study, warn_without_tracking_server
from levelcast.stages.study.thesis_plan import ThesisPlan
from levelcast.telemetry.params import is_inner

# `config` holds only what --configfile and --config lay over params.yaml.
plan = open_study(config, workflow.config_settings.configfiles)
kinds, compute = plan.players, plan.params.compute
thesis, dqn, adapt = ThesisPlan(plan), DqnPlan(plan), AdaptPlan(plan)
orders = Orders(plan.job_params() | thesis.job_params() | dqn.job_params(), workflow)
tracked = orders.tracked

PINNED = plan.pinned_parts  # all that networks may know of levels and players
TRAINING_THREADS = threads_of(compute.training_threads, workflow)
SIMULATION_THREADS = threads_of(compute.simulation_threads, workflow)
LOGS = f"{plan.root}/logs"
BENCHMARKS = f"{plan.root}/benchmarks"
PYTHON = shlex.quote(sys.executable)
JOB = "{rule} {input.order} {threads} {resources.gpu}"
RUN_STAGE = f"{PYTHON} -u -m levelcast.stages.jobs {JOB} 2>&1 | tee {{log}}"


wildcard_constraints:
    split=r"\w+",
    players="all|best",
    approach="cohorts|strategies",
    sample="search|all|best",
    network=r"[\w-]+",
    agent=r"[\w-]+",
    shard=r"\d+",


onstart:
    lock_study(plan.params.study)
    lift_default_job_rate(workflow)
    if workflow.non_local_exec:
        orders.issue()
        warn_without_tracking_server()


include: "workflow/rules/data.smk"
include: "workflow/rules/play.smk"
include: "workflow/rules/players.smk"
include: "workflow/rules/forecast.smk" if plan.calibrated else "workflow/rules/ranking.smk"
include: "workflow/rules/metrics.smk"
include: "workflow/rules/thesis.smk"
include: "workflow/rules/dqn.smk"
include: "workflow/rules/adapt.smk"


rule all:
    default_target: True
    input:
        plan.checked,
        plan.report,
        plan.metrics,
        plan.forecaster,


rule data:
    input:
        plan.all_data(),


rule networks:
    input:
        plan.all_networks(),


rule simulations:
    input:
        plan.all_shards(),
