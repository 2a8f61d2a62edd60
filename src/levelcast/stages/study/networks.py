"""An entry of `networks` in params.yaml, whichever its method."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from levelcast.core.spelling import among
from levelcast.training.dqn.params import DqnParams
from levelcast.training.params import NetworkParams
from levelcast.training.tuning.params import FineTuneParams

# The methods of the networks that an agent of each kind can play by.
PLAYS_BY = {
    "imitation": ("imitation", "fine_tune"),
    "dqn": ("dqn",),
    "guided": ("imitation", "fine_tune", "dqn"),
}


def _imitation_by_default(entry: Any) -> Any:
    if isinstance(entry, Mapping) and not any(among(key, ["method"]) for key in entry):
        return {"method": "imitation", **entry}
    return entry


AnyNetwork = Annotated[
    NetworkParams | DqnParams | FineTuneParams,
    Field(discriminator="method"),
    BeforeValidator(_imitation_by_default),
]
