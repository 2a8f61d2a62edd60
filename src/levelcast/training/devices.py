"""Where a network trains, and how Lightning is set up for it."""

import os
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from lightning.pytorch.strategies import DDPStrategy

from levelcast.core.errors import LevelcastError


@dataclass(frozen=True)
class Devices:
    """count: each device has a process, and an equal share of every batch.

    mixed: the forward pass is in 16 bits; weights and losses stay in 32.
    expands: compact boards are kept on the device, and become the network's inputs there.
    """

    kind: Literal["cpu", "cuda"] = "cpu"
    count: int = 1
    mixed: bool = False
    expands: bool = False

    def trainer_options(self, scratch: Path) -> dict[str, Any]:
        """`scratch` is an empty folder that lasts until training ends."""
        several = self.count > 1
        return {
            "accelerator": self.kind,
            "devices": self.count,
            "precision": self._precision(),
            "strategy": _OneMachine(scratch / "rendezvous") if several else "auto",
            "sync_batchnorm": several and self.kind == "cuda",  # torch has it only there
        }

    def _precision(self) -> str:
        if not self.mixed:
            return "32-true"
        old_gpu = self.kind == "cuda" and not torch.cuda.is_bf16_supported(False)
        return "16-mixed" if old_gpu else "bf16-mixed"


ONE_CPU = Devices()


def granted(gpus: int) -> Devices:
    """The devices of a job that was given so many GPUs."""
    if not gpus:
        return ONE_CPU
    if (found := torch.cuda.device_count()) < gpus:
        raise LevelcastError(
            f"training was given {gpus} GPU{'s' * (gpus > 1)}, but torch finds {found}",
            remedy="Ask for fewer, or install a build of torch with CUDA",
        )
    return Devices("cuda", gpus, mixed=True, expands=True)


class _OneMachine(DDPStrategy):
    """Processes that meet in a file and talk on loopback, where Lightning's would open ports
    to the network. They are spawned, since its default would run the whole job again in each."""

    def __init__(self, rendezvous: Path) -> None:
        super().__init__(start_method="spawn")
        self._rendezvous = rendezvous

    def setup_distributed(self) -> None:
        _, loopback = min(socket.if_nameindex())
        os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
        self.set_world_ranks()
        torch.distributed.init_process_group(
            self._get_process_group_backend(),
            store=torch.distributed.FileStore(str(self._rendezvous), self.world_size),
            rank=self.global_rank,
            world_size=self.world_size,
        )
        super().setup_distributed()
