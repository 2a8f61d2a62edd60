"""What a study plans for each method of training, and for each amount of telemetry."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from studies import REPOSITORY

from levelcast import LevelcastError
from levelcast.agents.reference import REFERENCE_PLAYERS, reference_version
from levelcast.pipeline.params import read_params
from levelcast.pipeline.study import Study, threads_of

NEWCOMERS = {
    "networks": {"q": {"method": "dqn"}, "tuned": {"method": "fine_tune", "start": "fast"}},
    "agents": {
        "q": {"kind": "dqn", "network": "q"},
        "tuned": {"kind": "imitation", "network": "tuned"},
        "guided": {"kind": "guided", "network": "fast"},
    },
}
IMITATORS = {"cnn", "cnn_best", "cnn_sampled", "deep_cnn", "tuned", "guided"}


@pytest.fixture
def study_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/raw/levels").mkdir(parents=True)

    def plan(*tables, **overrides):
        for table in tables:
            Path("data/raw", table).touch()
        settings = {"data": {"source": "files"}} | NEWCOMERS | overrides
        return Study(read_params(settings, "params.yaml", REPOSITORY))

    return plan


@pytest.mark.parametrize(("found", "wanted"), [(True, True), (True, False), (False, True)])
def test_only_a_cnn_takes_a_gpu_that_is_found(study_with, monkeypatch, found, wanted):
    monkeypatch.setattr("levelcast.pipeline.study.has_gpu", lambda: found)
    study = study_with("attempts.csv", "moves.csv", compute={"find_gpu": wanted})
    assert [name for name in study.networks if study.gpus_to_train(name)] == ["deep"] * (
        found and wanted
    )


def test_without_moves_all_that_imitates_is_skipped(study_with):
    assert not study_with("attempts.csv", "moves.csv").skipped
    Path("data/raw/moves.csv").unlink()
    Path("data/raw/moves").mkdir()  # an empty folder is no table
    study = study_with()
    assert study.calibrated
    assert (study.agents, study.networks) == (
        ["random", "greedy", "mcts", "planner", *REFERENCE_PLAYERS, "q"],
        ["planner", "q"],
    )
    for name in (*IMITATORS, "network tuned", "player modelling"):
        assert study.skipped[name] == "data/raw holds no table of players' moves"
    assert study.player_splits == []


def test_a_study_without_players_gets_reference_players_unless_it_offers_others(study_with):
    none = dict.fromkeys(REFERENCE_PLAYERS)
    study = study_with(agents=none)
    assert (study.gives_rates, study.agents[-3:]) == (True, list(REFERENCE_PLAYERS))
    assert study.settings["reference_versions"]["expert"] == reference_version(study.game)
    assert not study_with(forecast={"candidates": ["greedy"]}).gives_rates
    assert "typical" not in study_with("attempts.csv", agents=none).agents


def test_another_game_hears_of_reference_players_only_if_it_asks_for_one(study_with):
    study = study_with(game="rush_hour")
    assert (study.gives_rates, {*study.agents, *study.skipped} & {*REFERENCE_PLAYERS}) == (
        False,
        set(),
    )
    with pytest.raises(LevelcastError, match="'expert' cannot play: rush_hour has no reference"):
        study_with(game="rush_hour", forecast={"candidates": ["expert"]})


def test_a_method_that_is_not_cross_fitted_gets_no_inner_splits(study_with, monkeypatch):
    study = study_with("attempts.csv", "moves.csv", splits={"folds": 3})
    assert len(study.splits_to_play("cnn")) == len(study.bundle_of("fast")) == 4 + 3
    assert study.splits_to_play("random") == ["any"]


def test_moves_without_attempts_are_not_passed_over(study_with):
    assert study_with("moves.csv").calibrated  # so `ingest` runs, and asks for the attempts


def test_only_imitation_trains_on_a_gpu_and_a_tuned_network_plays_like_its_start(study_with):
    networks = NEWCOMERS["networks"] | {"fast": {"architecture": "edge"}}
    compute = {"training_gpus": 1, "simulation_gpus": 1}
    study = study_with("attempts.csv", "moves.csv", networks=networks, compute=compute)
    assert [study.gpus_to_train(name) for name in ("fast", "q", "tuned")] == [1, 0, 0]
    assert [study.gpus_to_play(name) for name in ("tuned", "q", "random")] == [1, 0, 0]


def test_a_retry_gets_more_memory_and_time(study_with):
    asked = study_with().needs(mem_mb=4000, runtime=30)
    assert [asked["mem_mb"]({}, attempt) for attempt in (1, 2, 3)] == [4500, 8500, 12500]
    assert [asked["runtime"]({}, attempt) for attempt in (1, 2, 3)] == [30, 60, 90]
    assert "slurm_partition" not in asked


def test_a_node_uses_no_more_threads_than_were_submitted(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    node, login = (SimpleNamespace(remote_exec=remote) for remote in (True, False))
    assert [threads_of(16, node), threads_of(2, node), threads_of(16, login)] == [4, 2, 16]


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
def test_a_wrong_reference_is_refused(study_with, section, entry, message):
    with pytest.raises(LevelcastError, match=message):
        study_with(**{section: NEWCOMERS[section] | {"new": entry}})


def test_attempts_that_go_missing_do_not_turn_a_forecaster_into_a_ranking(study_with):
    Path("results/demo/data/tables").mkdir(parents=True)
    with pytest.raises(LevelcastError, match="Restore"):
        study_with()
    assert not study_with(study="anew").calibrated
