"""`simulation` in params.yaml."""

from pydantic import NonNegativeInt, PositiveInt

from levelcast.core.documents import Model


class SimulationParams(Model):
    shards: PositiveInt = 2
    batch: PositiveInt = 250
    overtime: NonNegativeInt = 0  # moves that an agent may play past the limit
