"""A quick match-3 forecaster for the tests of the designer's tools."""

import numpy as np
import pandas as pd

from levelcast.agents.params import ImitationParams
from levelcast.calibration.fitting import fit
from levelcast.calibration.predictors import win_predictors
from levelcast.forecast.manifest import Cohort, NamedAgent
from levelcast.forecast.saving import save_forecaster
from levelcast.games.registry import load_game
from levelcast.networks.policy import save_untrained

ATTEMPTS = 200


def made_up_calibration(odds=1.0):
    """For players whose odds of a win are so many times those of the agent "bot"."""
    wins = pd.Series(range(4, ATTEMPTS, 6))
    rates = odds * wins / (odds * wins + ATTEMPTS - wins)
    players = pd.DataFrame({"wins": np.round(2000 * rates), "attempts": 2000})
    predictors = win_predictors("bot", wins, ATTEMPTS).assign(position=0.0)
    return fit(predictors, players, 0.9).calibration


def made_up_forecaster(folder, game=None):
    """Players win as often as an untrained network: "weak" at half the odds, "strong" at twice."""
    game = game or load_game("match3")
    save_untrained(game, "fast", folder / "untrained")
    save_forecaster(
        folder / "forecaster",
        game,
        agents=[NamedAgent(name="bot", params=ImitationParams(network="net", attempts=ATTEMPTS))],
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
