"""`simulation` in params.yaml."""

from typing import Annotated, Literal

from pydantic import Field

from levelcast.core.counts import Overtime, PlayBatch
from levelcast.core.documents import Model

GPU_NETWORK_BATCH = 8000


class SimulationParams(Model):
    shards: Annotated[int, Field(gt=0, le=10_000)] = 2
    batch: PlayBatch = 250
    overtime: Overtime = 0  # moves that an agent may play past the limit
    device: Literal["auto", "cpu", "cuda"] = "auto"  # of the networks that play through torch
    # The most states, of any levels, in a call of such a network.
    network_batch: Annotated[int, Field(gt=0, le=1_000_000)] | None = None

    def device_for(self, gpus: int) -> str:
        """For a job that has been granted so many GPUs."""
        return ("cuda" if gpus else "cpu") if self.device == "auto" else self.device

    def network_batch_for(self, gpus: int) -> int | None:
        """None, for a call per batch, is as fast as any on a CPU."""
        on_gpu = self.device_for(gpus) == "cuda"
        return self.network_batch or (GPU_NETWORK_BATCH if on_gpu else None)
