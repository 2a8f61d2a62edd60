import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from levelcast import Match3Env, Match3VectorEnv
from levelcast.games.environment import PATIENCE
from levelcast.games.match3.level_file import parse_level

STARTERS = sorted((Path(__file__).parents[2] / "levels").glob("*.yaml"))
# B1 down to B2 lines up the blues of row 1; A2 across to B2 would be illegal.
SMALL = parse_level(
    "small", {"moves": 2, "colours": 4, "goals": {"blue": 3}, "board": "b g b\no b p\np o g"}
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", STARTERS[::4], ids=lambda path: path.stem)
def test_gymnasium_accepts_the_environment(path):
    check_env(gymnasium.make("levelcast/Match3-v0", level=path).unwrapped)


def test_actions_follow_eisens_numbering():
    env = Match3Env(SMALL, render_mode="ansi")
    _, info = env.reset(seed=0)
    assert env.render() == "b g b\no b p\np o g"
    assert env.action_space.n == 144
    assert list(np.flatnonzero(info["action_mask"])) == [72 + 1]
    assert env.step(73)[1:4] == (2.0, True, False)
    assert env.step(73)[1:4] == (0.0, True, False)

    turned = {"moves": 2, "colours": 4, "goals": {"blue": 3}, "board": "p o b\no b g\ng p b"}
    env = Match3Env(parse_level("turned", turned))
    env.reset()
    assert list(np.flatnonzero(env.action_masks())) == [8 + 1]


def test_an_illegal_action_changes_nothing_until_patience_runs_out():
    env = Match3Env(SMALL)
    before, _ = env.reset(seed=0)
    steps = [env.step(0) for _ in range(PATIENCE)]
    after, reward, terminated, _, info = steps[-1]
    assert data_equivalence(before, after, exact=True)
    assert (reward, terminated, info["illegal"]) == (0.0, False, True)
    assert [step[3] for step in steps] == [False] * (PATIENCE - 1) + [True]


@pytest.mark.parametrize("action", [-1, 144, 1.5])
def test_an_action_outside_the_space_is_an_error(action):
    env = Match3Env(SMALL)
    env.reset()
    with pytest.raises(ValueError, match=r"action|whole number"):
        env.step(action)


@pytest.mark.parametrize("path", STARTERS, ids=lambda path: path.stem)
def test_the_spaces_are_the_same_for_every_level_and_hold_what_is_seen(path):
    env = Match3Env(path)
    assert env.observation_space == Match3Env(SMALL).observation_space
    env.action_space.seed(0)
    (seen, info), total, over = env.reset(seed=0), 0.0, False
    while not over:
        seen, reward, over, _, info = env.step(env.action_space.sample(info["action_mask"]))
        total += reward
        assert seen in env.observation_space
    assert 1 < total < 2.001 if info["ending"] == "won" else total < 1.001


def test_the_vector_environment_equals_gymnasiums_own_through_restarts():
    ours = gymnasium.make_vec("levelcast/Match3-v0", 3, level=STARTERS[8])
    theirs = gymnasium.vector.SyncVectorEnv([lambda: Match3Env(STARTERS[8])] * 3)
    assert isinstance(ours, Match3VectorEnv)
    assert data_equivalence(ours.reset(seed=7), theirs.reset(seed=7), exact=True)
    random, endings = np.random.default_rng(0), 0
    for _ in range(120):
        # Mostly legal, so that the three fall out of step.
        actions = (random.random((3, 144)) + 0.2 * ours.action_masks()).argmax(axis=1)
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        endings += result[2].sum()
    assert endings >= 6


def test_importing_levelcast_does_not_import_gymnasium():
    code = "import sys, levelcast; sys.exit('gymnasium' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
