"""The jobs that the rules plan, for a study that has not been built."""

import re

import pytest
from studies import REPOSITORY, SMOKE, Study

RULES = sorted((REPOSITORY / "workflow/rules").rglob("*.smk"))
JOB = r"rule (\w+):\n +input: ([^\n]*)\n +output: (\S+).*?resources: (.*?)\n(.*?tee)"


def jobs_of(study, *arguments):
    """By output: the rule, its inputs among the results, its resources and its command."""
    output = study.run("snakemake", "--dry-run", "--printshellcmds", *arguments)
    return {
        made.split("/", 2)[2]: (
            rule,
            set(re.findall(r"results/[^/]+/([^\s,]+)", inputs)),
            dict(re.findall(r"(\w+)=([^,]+)", resources)),
            command,
        )
        for rule, inputs, made, resources, command in re.findall(JOB, output, re.S)
    }


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """Of every target and every method of training, in three folds, on a cluster with GPUs."""
    study = Study.create(tmp_path_factory.mktemp("planned"))
    study.set("splits.folds", 3)
    compute = {"training_gpus": 2, "simulation_gpus": 1, "simulation_threads": 3}
    study.set("compute", compute | {"gpu_partition": "cards", "cpu_partition": "plain"})
    presets = [*SMOKE, "workflow/presets/stronger.yaml"]
    cluster = ["--profile", "profiles/slurm", "--cores", "8"]
    return jobs_of(study, "all", "thesis", "dqn", "adapt", *cluster, *presets)


def test_each_method_learns_from_its_own_splits_pinned_data(jobs):
    checked = {"data/pinned", "data/baselines_checked"}
    assert jobs["networks/main/fast"][1] == {*checked, "data/examples/main/all"}
    assert jobs["networks/fold1/dqn"][1] == checked
    assert jobs["networks/fold1/fast_tuned"][1] == {*checked, "networks/main/fast"}
    assert "networks/fold0/eisen" in jobs["simulations/fold0/eisen/0.parquet"][1]


def test_only_a_slow_network_has_a_job_for_each_split(jobs):
    shards = [made for made in jobs if made.startswith("simulations/")]
    assert sum("/random/" in shard for shard in shards) == 1
    assert sum("/cnn/" in shard for shard in shards) == 1
    assert sum("/eisen/" in shard for shard in shards) == 4 + 3  # and each pair of folds


def test_folds_add_no_jobs_to_the_default_study(unbuilt):
    targets = ("all", "networks", "simulations", "players")
    without = unbuilt.planned(*targets)
    unbuilt.set("splits.folds", 5)
    assert unbuilt.planned(*targets) == without


def test_jobs_ask_for_what_the_user_says_there_is(jobs):
    assert len(jobs) > 60
    for made, (rule, _, resources, command) in jobs.items():
        imitates = re.search(r"by_imitation|:train_|:thesis_search|:thesis_quartile", command)
        plays = rule.startswith("simulate")
        gpus = 2 if imitates else int(plays and "/eisen/" in made)
        threads = 3 if plays else {"ingest": 3, "generate_levels": 4}.get(rule, max(gpus, 1))
        assert f" {threads} {gpus} 2>&1" in command, made
        assert (resources["gpu"], resources["nodes"]) == (str(gpus), "1"), made
        assert resources["slurm_partition"] == ("cards" if gpus else "plain"), made
        assert int(resources["runtime"]) > 0
        assert not imitates or resources["mem_mb"] == "8500"


def test_without_attempts_a_dqn_learns_from_all_levels_and_they_are_ranked(unbuilt):
    (unbuilt.folder / "data/raw/levels").mkdir()
    unbuilt.set("splits.folds", 3)
    jobs = jobs_of(unbuilt, "--configfile", "workflow/presets/cold-start.yaml")
    assert {made for made in jobs if made.startswith(("data/", "networks/"))} == {
        "data/levels",
        "networks/main/dqn",
        "networks/main/planner",
    }
    assert jobs["networks/main/dqn"][1] == {"data/levels"}
    assert {"report.html", "forecaster", "metrics.json"} <= set(jobs)


def test_a_variable_limits_the_cores_of_dvcs_commands(unbuilt, monkeypatch):
    monkeypatch.setenv("LEVELCAST_CORES", "3")
    unbuilt.set("compute.simulation_threads", 64)
    shard = "simulations/any/random/0.parquet"
    assert " 3 0 2>&1" in jobs_of(unbuilt, f"results/demo/{shard}")[shard][3]


def test_one_line_is_given_for_a_misspelt_key_of_an_experiment(unbuilt):
    unbuilt.set("thesis", {"attemps": [1]})
    output = unbuilt.run("snakemake", fails=True)
    assert "params.yaml, thesis: unknown key 'attemps'. Did you mean 'attempts'?" in output
    assert "Traceback" not in output
    assert not (unbuilt.folder / "results").exists()


@pytest.mark.parametrize("file", RULES, ids=lambda file: file.name)
def test_every_rule_says_what_it_does(file):
    following = re.findall(r"rule \w+:\n +(.*)", file.read_text())
    assert following
    assert all(re.fullmatch(r'""".+\."""', line) for line in following)
