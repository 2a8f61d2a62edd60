"""How Lightning is set up: devices, logging, and checkpoints that resume a killed run."""

import hashlib
import json
import logging
import os
import socket
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.plugins.io import CheckpointIO
from lightning.pytorch.strategies import DDPStrategy
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic
from levelcast.games.interface import Game, Level
from levelcast.networks.module import one_thread
from levelcast.networks.params import COMPILED
from levelcast.networks.stored import describe
from levelcast.training.dataset import Source
from levelcast.training.params import NetworkParams


@dataclass(frozen=True)
class Devices:
    """count: each device has a process, and an equal share of every batch.

    mixed: the forward pass is in 16 bits; weights and losses stay in 32.
    """

    kind: Literal["cpu", "cuda"] = "cpu"
    count: int = 1
    mixed: bool = False

    def suited_to(self, architecture: str) -> "Devices":
        """A processor with bfloat16 convolves faster in it. Sums of table rows gain nothing."""
        has_bfloat16 = self.kind == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return replace(self, mixed=self.mixed or (has_bfloat16 and architecture not in COMPILED))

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
    return Devices("cuda", gpus, mixed=True)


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


def train_in_rounds(
    module: LightningModule, logger: Logger | None, rounds: int = -1, device: str = "cpu"
) -> None:
    """Trains a module that plays for new data in each epoch."""
    with training_session():
        Trainer(
            accelerator=device,
            devices=1,
            plugins=[LightningEnvironment()],  # behave the same inside a Slurm job
            logger=logger or False,
            max_epochs=rounds,
            reload_dataloaders_every_n_epochs=1,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        ).fit(module)


@contextmanager
def training_session() -> Iterator[None]:
    """One thread, a random state of its own, and none of Lightning's tips and remarks."""
    log = logging.getLogger("lightning.pytorch")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        with one_thread(), torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"lightning\.")
            yield
    finally:
        log.setLevel(level)


def shuffled_cycle(levels: Sequence[Level], random: np.random.Generator) -> Iterator[Level]:
    """Without end: every level once, and then again in another order."""
    while True:
        yield from (levels[index] for index in random.permutation(len(levels)))


def diverged() -> LevelcastError:
    return LevelcastError("training diverged", remedy="Lower the network's learning_rate")


class MetricsLogger(Logger):
    """Passes each step's metrics to a function, which must pickle if there are several devices."""

    name, version = "levelcast", 0

    def __init__(self, log: Callable[[Mapping[str, float], int], None]) -> None:
        super().__init__()
        self._log = log

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self._log(metrics, step or 0)

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        pass


def checkpoint_name(
    game: Game, params: NetworkParams, seed: int, devices: Devices, data: Iterable[Source]
) -> str:
    """Changes with the parameters and the data. A job's fingerprint, in the folder, covers code."""
    digest = hashlib.sha256(repr((describe(game, params), params, seed, devices)).encode())
    for part in data:
        digest.update(part.digest().encode())
    return f"checkpoint-{digest.hexdigest()[:16]}.safetensors"


class SaveEachEpoch(Checkpoint):
    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not trainer.should_stop:  # a run resumed from its last epoch would train one more
            trainer.save_checkpoint(self.path, weights_only=False)


class SafetensorsIO(CheckpointIO):
    """Checkpoints that appear whole and hold no pickle: tensors, and the rest as JSON."""

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        tensors: dict[str, torch.Tensor] = {}
        nest = json.dumps(_without_tensors(checkpoint, tensors))
        with atomic(Path(path)) as draft:
            save_file(tensors, draft, metadata={"nest": nest})

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: Any = None) -> Any:
        try:
            with safe_open(path, framework="pt") as file:
                return _with_tensors(json.loads(file.metadata()["nest"]), file)
        except SafetensorError as error:
            problem, remedy = f"cannot be read ({error})", "Delete it to train from the start"
            raise LevelcastError(problem, file=path, remedy=remedy) from None

    def remove_checkpoint(self, path: Any) -> None:
        Path(path).unlink(missing_ok=True)


def _without_tensors(value: Any, tensors: dict[str, torch.Tensor]) -> Any:
    if isinstance(value, torch.Tensor):
        name = str(len(tensors))
        tensors[name] = value.detach().cpu().contiguous().clone()
        return {"tensor": name}
    if isinstance(value, dict):  # as pairs, since JSON would turn an optimiser's keys into text
        return {"pairs": [[key, _without_tensors(item, tensors)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [_without_tensors(item, tensors) for item in value]
    return value


def _with_tensors(value: Any, file: Any) -> Any:
    if isinstance(value, list):
        return [_with_tensors(item, file) for item in value]
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return file.get_tensor(value["tensor"]).clone()
    return {key: _with_tensors(item, file) for key, item in value["pairs"]}
