"""`forecast` in params.yaml."""

from pydantic import PositiveInt

from levelcast.core.documents import Attempts, Model, Share

FORECASTER = "forecaster"  # its name among the agents and baselines that it is compared with


class CalibrationParams(Model):
    candidates: tuple[str, ...] | None = None  # the agents that it may choose from; null is all
    most_agents: PositiveInt = 2  # that it may choose
    attempts: Attempts = 1000  # at each level, shared among the chosen agents
    coverage: Share = 0.9  # of the prediction intervals
    fewest_players: PositiveInt = 10  # a level with fewer is provisional
    cutoff: Share = 0.01  # of Eisen's regression, which predicts a constant below this agent rate
    equal_attempts: Attempts = 100  # agents are also compared on their first so many attempts
    baseline_features: tuple[str, ...] = ()  # level features, each of which forecasts alone
