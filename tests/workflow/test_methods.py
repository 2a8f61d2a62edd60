"""What a study plans for each method of training, and for each amount of telemetry."""

from pathlib import Path

import pytest
from studies import REPOSITORY

from levelcast import LevelcastError
from levelcast.experiments.deng.plan import DqnStudyParams
from levelcast.pipeline.params import read_params
from levelcast.pipeline.study import Plan

NEWCOMERS = {
    "networks": {"q": {"method": "dqn"}, "tuned": {"method": "fine_tune", "start": "fast"}},
    "agents": {
        "q": {"kind": "dqn", "network": "q"},
        "tuned": {"kind": "imitation", "network": "tuned"},
        "guided": {"kind": "guided", "network": "fast"},
    },
}
IMITATORS = {"cnn", "cnn_best", "cnn_sampled", "tuned", "guided"}


@pytest.fixture
def plan_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/raw/levels").mkdir(parents=True)

    def plan(*tables, **overrides):
        for table in tables:
            Path("data/raw", table).touch()
        settings = {"data": {"source": "files"}} | NEWCOMERS | overrides
        return Plan(read_params(settings, "params.yaml", REPOSITORY))

    return plan


def playing(plan):
    return {Path(shard).parent.name for shard in plan.all_shards()}


def test_with_moves_each_method_learns_from_its_own_splits_pinned_data(plan_with):
    plan = plan_with("attempts.csv", "moves.csv", splits={"folds": 2})
    assert not plan.skipped
    assert plan.training_inputs("q", "fold1") == {
        "levels": "results/demo/data/pinned/levels",
        "splits": "results/demo/data/pinned/splits.json",
    }
    assert plan.training_inputs("tuned", "fold1")["start"] == "results/demo/networks/fold1/fast"
    assert plan.network_of("guided", "fold0") == ["results/demo/networks/fold0/fast"]


def test_without_moves_all_that_imitates_is_skipped(plan_with):
    Path("data/raw/moves").mkdir()  # an empty folder is no table
    plan = plan_with("attempts.csv")
    assert plan.calibrated
    assert playing(plan) == {"random", "greedy", "mcts", "q"}
    for name in (*IMITATORS, "network tuned", "player modelling"):
        assert plan.skipped[name] == "data/raw holds no table of players' moves"
    assert plan.all_examples() == plan.players.findings() == []


def test_without_attempts_nothing_is_held_out(plan_with):
    plan = plan_with(splits={"folds": 3})
    assert not plan.calibrated
    assert plan.all_networks() == ["results/demo/networks/main/q"]
    assert plan.training_inputs("q", "main") == {"levels": plan.levels}
    assert plan.all_data() == plan.checks_before("q") == [plan.levels]


def test_moves_without_attempts_are_not_passed_over(plan_with):
    assert plan_with("moves.csv").calibrated  # so `ingest` runs, and asks for the attempts


def test_only_imitation_trains_on_a_gpu_and_a_tuned_network_plays_like_its_start(plan_with):
    networks = NEWCOMERS["networks"] | {"fast": {"architecture": "edge"}}
    compute = {"training_gpus": 1, "simulation_gpus": 1}
    plan = plan_with("attempts.csv", "moves.csv", networks=networks, compute=compute)
    assert [plan.gpus_to_train(name) for name in ("fast", "q", "tuned")] == [1, 0, 0]
    assert [plan.gpus_of(name) for name in ("tuned", "q")] == [1, 0]


@pytest.mark.parametrize(
    ("section", "entry", "message"),
    [
        ("agents", {"kind": "dqn", "network": "fast"}, "whose method is imitation. Name a"),
        ("agents", {"kind": "imitation", "network": "q"}, "whose method is dqn. Name a"),
        ("networks", {"method": "fine_tune", "start": "fats"}, "new.start.*Did you mean 'fast'"),
        ("networks", {"method": "fine_tune", "start": "new"}, "whose method is fine_tune"),
        ("networks", {"method": "sarsa"}, "networks.new.*'imitation', 'dqn', 'fine_tune'"),
        ("networks", {"method": "dqn", "players": "best"}, "unknown key 'players'"),
    ],
)
def test_a_wrong_reference_is_refused(plan_with, section, entry, message):
    with pytest.raises(LevelcastError, match=message):
        plan_with(**{section: NEWCOMERS[section] | {"new": entry}})


def test_a_preset_drops_one_contender_and_keeps_the_rest(plan_with):
    kept = plan_with(dqn={"networks": {"dqn_deng": None}}).params.dqn
    assert (len(kept.networks), len(kept.baselines)) == (4, 4)


def test_attempts_that_go_missing_do_not_turn_a_forecaster_into_a_ranking(plan_with):
    Path("results/demo/data/tables").mkdir(parents=True)
    with pytest.raises(LevelcastError, match="Restore"):
        plan_with()
    assert not plan_with(study="anew").calibrated


def test_params_yaml_lists_the_contenders_that_a_study_without_them_gets(plan_with):
    assert plan_with().params.dqn == DqnStudyParams()
