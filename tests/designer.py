"""A quick match-3 forecaster for the tests of the designer's tools."""

from importlib.util import find_spec

import numpy as np
import pandas as pd

from levelcast.agents.params import ImitationParams
from levelcast.forecast.manifest import Cohort, NamedAgent, write_forecaster
from levelcast.forecast.predictors import win_predictors
from levelcast.forecast.regression import fit_best
from levelcast.games.registry import load_game
from levelcast.networks.fast import weight_shapes
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.policy import save_untrained
from levelcast.networks.stored import write_network

ATTEMPTS = 200


def made_up_calibration(odds=1.0):
    """For players whose odds of a win are so many times those of the agent "bot"."""
    wins = pd.Series(range(4, ATTEMPTS, 6))
    rates = odds * wins / (odds * wins + ATTEMPTS - wins)
    players = pd.DataFrame({"wins": np.round(2000 * rates), "attempts": 2000})
    predictors = win_predictors("bot", wins, ATTEMPTS).assign(position=0.0)
    return fit_best(predictors, players, 0.9).calibration


def untrained_network(game, folder):
    """scripts/lowest_versions.py runs these tests without torch."""
    if find_spec("torch"):
        return save_untrained(game, "fast", folder)
    random, params = np.random.default_rng(0), ArchitectureParams()
    shapes = weight_shapes(game, params)
    weights = {name: random.normal(0, 0.1, shape).astype("f4") for name, shape in shapes.items()}
    return write_network(folder, game, params, weights)


def made_up_forecaster(folder, game=None, temperature=0):
    """Players win as often as an untrained network: "weak" at half the odds, "strong" at twice."""
    game = game or load_game("match3")
    untrained_network(game, folder / "untrained")
    bot = ImitationParams(network="net", attempts=ATTEMPTS, temperature=temperature)
    write_forecaster(
        folder / "forecaster",
        game,
        agents=[NamedAgent(name="bot", params=bot)],
        networks={"net": folder / "untrained"},
        calibration=made_up_calibration(),
        batch=ATTEMPTS,
        overtime=5,
        order=[],
        synthetic=True,
        pass_rate={"until_first_win": True},
        trained_on={"levels": 33},
        cohorts={
            name: Cohort(share=0.5, agents=(), calibration=made_up_calibration(odds))
            for name, odds in (("weak", 0.5), ("strong", 2.0))
        },
    )
    return folder / "forecaster"
