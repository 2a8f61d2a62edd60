import dataclasses

import numpy as np
import pandas as pd
import pytest
from drawn import GAME, open_level

from levelcast.agents.simulation import simulate
from levelcast.core.seeds import generator
from levelcast.experiments.synthetic import (
    SyntheticPlayers,
    draw_population,
    write_levels,
    write_telemetry,
)
from levelcast.games.registry import load_levels
from levelcast.pipeline.params import SyntheticParams
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry


def write_study(folder):
    write_levels(GAME, folder / "levels", count=4, seed=5)
    levels = load_levels(GAME, folder / "levels")
    write_telemetry(GAME, levels, folder, params=SyntheticParams(players=200), seed=5)
    return levels


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("raw")
    return folder, write_study(folder)


def test_players_join_play_in_order_and_retry_until_they_win(study):
    attempts = pd.read_csv(study[0] / "attempts.csv").sort_values("time")
    by_level = attempts.groupby(["player", "level"])["won"]
    assert (by_level.cumsum() - attempts["won"] == 0).all()
    assert by_level.size().max() > 3
    assert attempts.groupby("player")["level"].is_monotonic_increasing.all()
    assert attempts.groupby("player")["level"].first().nunique() > 1
    assert (attempts["won"] & (attempts["extra_moves"] > 0)).any()


def test_the_raw_files_pass_the_checks_and_log_whole_attempts(study, tmp_path):
    folder, levels = study
    ingest_telemetry(IngestConfig(GAME, levels), folder, tmp_path / "tables")
    logged = pd.read_parquet(folder / "moves/level004.parquet").groupby("attempt").size()
    used = pd.read_csv(folder / "attempts.csv", index_col="attempt")["moves_used"]
    assert len(logged) > 10
    assert (logged == used[logged.index]).all()


def test_a_seed_gives_the_same_files(study, tmp_path):
    write_study(tmp_path)
    for name in ("attempts.csv", "levels/level003.yaml", "moves/level002.parquet"):
        assert (tmp_path / name).read_bytes() == (study[0] / name).read_bytes()


def test_talent_and_practice_each_win_more():
    def rate(talent, practice):
        people = draw_population(400, GAME.move_features, generator(0))
        people = dataclasses.replace(people, talent=np.full(400, talent), learning=np.full(400, 4))
        agent = SyntheticPlayers(GAME, people, np.full(400, practice))
        level = open_level(goals={"red": 55})
        return simulate(GAME, level, agent, attempts=400, seed=0, batch=400)["won"].mean()

    assert min(rate(2.0, 0), rate(-2.0, 5000)) > rate(-2.0, 0) + 0.08
