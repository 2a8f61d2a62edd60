# raw telemetry -> checked tables -> splits -> networks -> simulations -> calibration -> report
#
# docs/workflow.md is the manual. Every rule has the same parts:
#   input: by_content(...)   reruns the job when an input's content changes, whatever its date
#   params: settings(...)    the keys of params.yaml that the job may read
#   resources: needs(...)    memory, minutes and GPUs, with more for each retry
#   shell: call(...)         the Python function that makes the output
# An output marked update() is kept if the jobs before it run again and change nothing that it uses.
# With by_content(bundle=...), the job of the split `main` makes the output of each of those splits.

import shlex
import sys

from levelcast.pipeline.opening import open_study, start_run
from levelcast.pipeline.reruns import Reruns
from levelcast.pipeline.study import threads_of

# `config` holds only what --configfile and --config lay over params.yaml.
study = open_study(config, workflow.config_settings.configfiles)
reruns = Reruns(workflow, study.results, study.settings)
by_content, in_bundles = reruns.by_content, reruns.in_bundles
settings, needs = reruns.settings, study.needs

PYTHON = shlex.quote(sys.executable)
TRAINING_THREADS = threads_of(study.params.compute.training_threads, workflow)
SIMULATION_THREADS = threads_of(study.params.compute.simulation_threads, workflow)


def call(function):
    """`by_content` adds the input `job`: a file with the job's paths and parameters."""
    arguments = "{input.job} {threads} {resources.gpu}"
    return (
        "{PYTHON} -u -m levelcast.pipeline.job " + f"{function} {arguments}" + " 2>&1 | tee {log}"
    )


pathvars:
    results=study.results,
    logs=f"{study.results}/logs",
    benchmarks=f"{study.results}/benchmarks",


wildcard_constraints:
    split=r"\w+",
    players="all|best",
    approach="cohorts|strategies",
    sample="search|all|best",
    experiment=r"\w+",
    network=r"[\w-]+",
    agent=r"[\w-]+",
    shard=r"\d+",


onstart:
    start_run(study, workflow.non_local_exec)


include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/players.smk"
include: "workflow/rules/calibrate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/summary.smk"
include: "workflow/rules/experiments/reference.smk"
include: "workflow/rules/experiments/eisen.smk"
include: "workflow/rules/experiments/deng.smk"
include: "workflow/rules/experiments/adaptive.smk"
include: "workflow/rules/experiments/headlines.smk"


rule all:
    """Build the forecaster, its report and its metrics."""
    default_target: True
    input:
        DATA_CHECKED,
        "<results>/forecaster",
        "<results>/report.html",
        "<results>/metrics.json",
        "<results>/summary",
