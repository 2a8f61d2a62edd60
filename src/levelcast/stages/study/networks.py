"""An entry of `networks` in params.yaml, whichever its method."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from levelcast.core.documents import with_folded_tag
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
    entry = with_folded_tag(entry, "method")
    return {"method": "imitation", **entry} if isinstance(entry, Mapping) else entry


AnyNetwork = Annotated[
    NetworkParams | DqnParams | FineTuneParams,
    Field(discriminator="method"),
    BeforeValidator(_imitation_by_default),
]
