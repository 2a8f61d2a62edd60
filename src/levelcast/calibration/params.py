"""`forecast` in params.yaml."""

from typing import Annotated

from pydantic import Field, PositiveInt

from levelcast.core.documents import Model

Share = Annotated[float, Field(gt=0, lt=1)]


class CalibrationParams(Model):
    default: str = "imitation"  # the agent that the forecaster ships
    cutoff: Share = 0.01  # an agent's rate below this says only that the level is hard
    coverage: Share = 0.9  # of the prediction intervals
    equal_attempts: PositiveInt = 100  # agents are also compared on their first so many attempts
    baseline_features: tuple[str, ...] = ()  # level features, each of which forecasts alone
