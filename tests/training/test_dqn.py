import json
from functools import cache

import numpy as np
import pytest
from countdown import Countdown, Pile

from levelcast.core.documents import validate
from levelcast.core.errors import LevelcastError
from levelcast.games.interface import positions_of
from levelcast.games.match3.game import Match3
from levelcast.networks.policy import load_policy
from levelcast.training.dqn import fit_dqn
from levelcast.training.params import DqnParams
from levelcast.training.trainer import MetricsLogger

GAME = Countdown()
PILES = [Pile(f"pile{count}", count, 2) for count in range(1, 8)]
BRIEF = DqnParams(moves=300, attempts=40, batch=32)
DISCOUNT = 0.8


@cache
def exact_value(pile, moves_left, taken):
    if taken == pile:
        return 1.0
    if moves_left == 1:
        return 0.0

    def best(left):
        return max(exact_value(left, moves_left - 1, each) for each in range(1, min(3, left) + 1))

    return DISCOUNT * (0.7 * best(pile - taken) + 0.3 * best(pile - taken + 1))


def test_it_learns_the_known_values_of_a_tiny_game(tmp_path):
    params = DqnParams(
        discount=DISCOUNT, moves=20_000, attempts=500, epsilon=0.7, replays=4, sync_every=20
    )
    params = params.model_copy(update={"learning_rate": 0.01, "weight_decay": 0})
    fit_dqn(GAME, PILES, params, seed=0, target=tmp_path / "dqn")

    policy, learnt, exact = load_policy(tmp_path / "dqn", GAME), [], []
    for pile in range(1, 8):
        for moves_left in (1, 2):
            batch = GAME.reset(Pile("any", pile, moves_left), [0])
            moves = GAME.legal_moves(batch)
            learnt += policy.logits(positions_of(GAME, batch, moves)).tolist()
            exact += [exact_value(pile, moves_left, code + 1) for code in moves.codes]
    assert sorted(set(np.round(exact, 2))) == [0, 0.56, 0.8, 1]
    np.testing.assert_allclose(learnt, exact, atol=0.05)


def test_the_curves_are_stored_and_logged(tmp_path):
    points = []
    logger = MetricsLogger(lambda metrics, step: points.append((step, metrics)))
    final = fit_dqn(GAME, PILES, BRIEF, seed=0, target=tmp_path / "dqn", logger=logger)
    curves = json.loads((tmp_path / "dqn/curves.json").read_text())
    assert points == [(point["moves"], point) for point in curves]
    assert final == curves[-1]
    assert curves[-2]["moves"] < BRIEF.moves <= final["moves"]
    assert (curves[0]["epsilon"], final["epsilon"]) == (1, BRIEF.epsilon)
    assert all(point["return"] == point["win_rate"] > 0 and point["loss"] > 0 for point in curves)


def test_the_seed_decides_the_weights(tmp_path):
    weights = []
    for name, seed in {"first": 0, "again": 0, "other": 1}.items():
        fit_dqn(GAME, PILES, BRIEF, seed=seed, target=tmp_path / name)
        weights.append((tmp_path / name / "weights.safetensors").read_bytes())
    assert weights[0] == weights[1] != weights[2]


@pytest.mark.parametrize(
    "entry", [{"reward": "mean_refills"}, {"architecture": "deng", "extra_features": True}]
)
def test_it_trains_on_boards_of_several_sizes(tmp_path, entry):
    game = Match3()
    levels = [game.score_attack(side=side, colours=4, moves=3, specials=False) for side in (5, 6)]
    params = DqnParams(objective="score", moves=24, attempts=4, batch=8, **entry)
    final = fit_dqn(game, levels, params, seed=0, target=tmp_path / "dqn")
    assert final["moves"] == 24
    assert final["return"] >= 3 * 3  # each move removes at least three


@pytest.mark.parametrize(
    ("levels", "entry", "message"),
    [
        ([], {}, "no level"),
        (PILES, {"reward": "mean_refills"}, "Searchable"),
        (PILES, {"architecture": "deng"}, "MoveCells"),
        (PILES, {"objective": "score"}, "keeps no score"),
        ([Pile("hopeless", 9, 2)], {}, "none of the DQN's .* moves was rewarded"),
        ([Pile("empty", 0, 2)], {}, "before its first move"),
        (PILES, {"learning_rate": 1e30}, "diverged"),
    ],
)
def test_a_training_that_cannot_work_writes_nothing(tmp_path, levels, entry, message):
    params = BRIEF.model_copy(update=entry)
    with pytest.raises(LevelcastError, match=message):
        fit_dqn(GAME, levels, params, seed=0, target=tmp_path / "dqn")
    assert not list(tmp_path.iterdir())


def test_defaults_suit_the_architecture_and_yield_to_the_entry():
    deng = validate(DqnParams, {"architecture": "deng", "objective": "score", "batch": 7})
    assert deng.moves < DqnParams().moves
    assert deng.batch == 7
    assert DqnParams(**deng.model_dump()) == deng
