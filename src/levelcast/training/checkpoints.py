"""Checkpoints that appear whole, hold no pickle, and resume only the run that wrote them."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins.io import CheckpointIO
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from levelcast import networks
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic
from levelcast.games.interface import Game
from levelcast.networks.stored import describe
from levelcast.training.dataset import Source
from levelcast.training.devices import Devices
from levelcast.training.params import NetworkParams


def checkpoint_name(
    game: Game, params: NetworkParams, seed: int, devices: Devices, data: Iterable[Source]
) -> str:
    """A name that changes with anything that training depends on, its own code included."""
    digest = hashlib.sha256(repr((describe(game, params), params, seed, devices)).encode())
    for package in (Path(networks.__file__).parent, Path(__file__).parent):
        for source in sorted(package.glob("*.py")):
            digest.update(source.read_bytes())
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
    """The checkpoint's tensors, with the nest of lists and dicts around them as JSON."""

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
