"""`simulation` in params.yaml."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from levelcast.core.documents import Model

GPU_NETWORK_BATCH = 8000


class SimulationParams(Model):
    shards: PositiveInt = 2
    batch: PositiveInt = 250
    overtime: NonNegativeInt = 0  # moves that an agent may play past the limit
    device: Literal["auto", "cpu", "cuda"] = "auto"  # of the networks that play through torch
    network_batch: PositiveInt | None = None  # the most states, of any levels, in a call of one

    def device_for(self, gpus: int) -> str:
        """For a job that has been granted so many GPUs."""
        return ("cuda" if gpus else "cpu") if self.device == "auto" else self.device

    def network_batch_for(self, gpus: int) -> int | None:
        """None, for a call per batch, is as fast as any on a CPU."""
        on_gpu = self.device_for(gpus) == "cuda"
        return self.network_batch or (GPU_NETWORK_BATCH if on_gpu else None)
