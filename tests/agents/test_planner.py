import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pegs import Tower, distances_from, pegs_of, problem, successors
from scipy.optimize import approx_fprime

from levelcast import LevelcastError
from levelcast.agents.baselines import RandomAgent
from levelcast.agents.planner import Planner, Weights, read_planner, usual_weights
from levelcast.agents.simulation import Playthrough, Series, attempt_seeds, simulate
from levelcast.agents.win_chance import log_chance, ways_to_win
from levelcast.design.curves import limit_of
from levelcast.games.interface import LONGEST_ATTEMPT
from levelcast.games.look_ahead import with_look_ahead
from levelcast.telemetry.tables import write_arrow
from levelcast.training.planner import fit_to_moves, fit_to_rates

GAME = with_look_ahead(Tower())
USUAL = usual_weights(GAME)
LEVEL = problem("123//", "3/21/", 8)


def planner(patience=1.0, **weights):
    return Planner(
        GAME, Weights(weights=dict.fromkeys(USUAL.weights, 0) | weights, patience=patience)
    )


def all_levels(spare):
    start = pegs_of("12/3/")
    texts = {
        "/".join("".join(map(str, peg)) for peg in pegs): far
        for pegs, far in distances_from(start).items()
    }
    return {it.id: it for it in (problem("12/3/", k, v + spare) for k, v in texts.items() if v)}


@pytest.mark.parametrize("patience", [1.0, 0.9])
def test_the_chance_of_a_win_is_that_of_every_path_summed(patience):
    def chance(pegs, left):
        if pegs == LEVEL.target or not left:
            return float(pegs == LEVEL.target)
        return patience * np.mean([chance(it, left - 1) for it in successors(pegs).values()])

    found = planner(patience).measures(LEVEL, 8)["log_chance"]
    assert found == pytest.approx(np.log(chance(LEVEL.start, 8)), abs=2e-3)


def test_its_gradient_matches_differences():
    ways = ways_to_win(GAME.searches.of(LEVEL).graph, 8)
    point = np.append(np.random.default_rng(0).normal(size=len(ways.edges)), -0.1)
    _, by_logit, by_patience = log_chance(ways, point[:-1], np.exp(point[-1]), True)
    numeric = approx_fprime(point, lambda at: log_chance(ways, at[:-1], np.exp(at[-1]), False)[0])
    assert [*by_logit, by_patience] == pytest.approx(numeric, abs=1e-5)


def test_walking_the_graph_gives_the_attempts_that_playing_the_game_does():
    agent = Planner(GAME, USUAL)
    walked = simulate(GAME, LEVEL, agent, attempts=300, seed=0)
    play = Playthrough(GAME, LEVEL, agent, *attempt_seeds(LEVEL.id, np.arange(300), 0))
    play.finish()
    assert set(walked["ending"]) == {"won", "out_of_moves", "gave_up"}
    for name, values in play.columns().items():
        assert walked[name].tolist() == values.tolist(), name


def test_levels_that_no_attempt_wins_are_still_ranked():
    agent, levels = (
        planner(further=3),
        [problem("123//", it, 8) for it in ("3/21/", "/12/3", "321//")],
    )
    tables = [simulate(GAME, level, agent, attempts=50, seed=0) for level in levels]
    lengths = [distances_from(level.start)[level.target] for level in levels]
    assert not any(table["won"].any() for table in tables)
    assert [table["measure_winnable"][0] for table in tables] == [1, 1, 1]
    assert [np.exp(table["measure_log_optimal"][0]) for table in tables] == pytest.approx(lengths)
    assert len({table["measure_log_chance"][0] for table in tables}) == 3


def test_a_limit_below_the_fewest_moves_cannot_be_won():
    found = [planner().measures(problem("123//", "3/21/", it), it) for it in (2, 8)]
    assert [each["winnable"] for each in found] == [0, 1]
    assert -np.inf < found[0]["log_chance"] < found[1]["log_chance"]


def test_with_no_limit_it_tries_until_it_wins_and_a_longer_level_takes_more_effort():
    agent = Planner(GAME, USUAL)
    near, far = (
        simulate(GAME, problem("123//", it), agent, attempts=50, seed=0)
        for it in ("1/3/2", "321//")
    )
    assert far["won"].all()
    assert near["measure_log_effort"][0] < far["measure_log_effort"][0]


def test_any_other_agent_gives_up_at_a_level_with_no_limit():
    endless = problem("123//", "111//")
    played = simulate(GAME, endless, RandomAgent(), attempts=3, seed=0)
    assert played[["ending", "moves"]].values.tolist() == [["gave_up", LONGEST_ATTEMPT]] * 3
    with pytest.raises(LevelcastError, match="no move limit to tune"):
        limit_of(endless)


def test_a_fit_to_moves_finds_the_weights_that_made_them(tmp_path):
    truth, levels = planner(0.95, closer=1.5, undoes=-2), all_levels(spare=6)
    for level in levels.values():
        play, rows = Series(level, truth, 40, 0).batches(40)[0].start(GAME), []
        for _, codes in play.turns():
            rows += [(f"a{n:02}", play.moves[n], codes[n]) for n in np.flatnonzero(codes >= 0)]
        moves = pd.DataFrame(sorted(rows), columns=["attempt", "step", "move"])
        (tmp_path / "train").mkdir(exist_ok=True)
        write_arrow(pa.table(moves.assign(is_example=True)), tmp_path / f"train/{level.id}.parquet")
    fitted, _ = fit_to_moves(GAME, levels, tmp_path, USUAL)
    found = fitted.weights
    assert found["closer"] - found["further"] == pytest.approx(1.5, abs=0.4)
    assert found["undoes"] + found["revisits"] == pytest.approx(-2, abs=0.3)
    assert fitted.patience == pytest.approx(0.95, abs=0.015)


def test_a_fit_to_rates_ranks_levels_more_as_the_players_do():
    levels = {f"{k}{spare}": it for spare in (0, 3) for k, it in all_levels(spare).items()}

    def log_chances(agent):
        return pd.Series(
            {k: agent.measures(it, it.move_limit)["log_chance"] for k, it in levels.items()}
        )

    truth = log_chances(planner(progress=2, closer=0.5))
    rates = pd.DataFrame({"wins": 1000 * np.exp(truth), "attempts": 1000})
    fitted = fit_to_rates(GAME, levels, rates, USUAL)
    before, after = (log_chances(Planner(GAME, it)).corr(truth) for it in (USUAL, fitted))
    assert after > max(before + 0.02, 0.95)


def test_a_planner_for_other_layers_is_refused(tmp_path):
    (tmp_path / "planner.json").write_text(json.dumps({"format": 1, "weights": {}, "patience": 1}))
    with pytest.raises(LevelcastError, match="other layers or counters"):
        read_planner(tmp_path, GAME)
