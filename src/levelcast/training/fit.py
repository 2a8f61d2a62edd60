"""Train a network on players' moves, and store it with its accuracy."""

import logging
import shutil
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import EarlyStopping, TQDMProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.limits import MIB
from levelcast.games.interface import Game
from levelcast.networks.build import build_network
from levelcast.networks.module import Network, torch_threads
from levelcast.networks.stored import write_network
from levelcast.training.accuracy import accuracy
from levelcast.training.batches import Batches
from levelcast.training.checkpoints import SafetensorsIO, SaveEachEpoch, checkpoint_name
from levelcast.training.dataset import Dataset, LevelExamples, Source, dataset_of
from levelcast.training.devices import ONE_CPU, Devices
from levelcast.training.imitation import MONITORED, Imitation
from levelcast.training.params import NetworkParams
from levelcast.training.spool import gather

Examples = Callable[[Any], Iterable[LevelExamples]]
"""For train, validation, test or unseen: each level's states, and the moves chosen in them."""

_SHARES_OF_BUFFER = {"train": 1, "validation": 0.25, "test": 0.25, "unseen": 0.25}


def fit(
    game: Game,
    examples: Examples,
    params: NetworkParams,
    *,
    seed: int,
    target: Path,
    checkpoints: Path,
    logger: Logger | None = None,
    threads: int = 1,
    devices: Devices = ONE_CPU,
) -> dict[str, dict[str, float]]:
    """Write the folder `target`, and return what its accuracy.json holds.

    A call that was killed carries on from its last whole epoch, which it keeps in `checkpoints`.
    """
    network = build_network(game, params, seed)
    scores, curves = learn(
        game,
        network,
        examples,
        params,
        seed,
        checkpoints,
        logger=logger,
        threads=threads,
        devices=devices,
    )
    with atomic(target) as draft:
        write_network(draft, game, params, network.weights())
        write_json(draft / "accuracy.json", scores)
        write_json(draft / "curves.json", curves)
    for spent in checkpoints.glob("checkpoint-*.safetensors"):
        spent.unlink()
    return scores


def learn(
    game: Game,
    network: Network,
    examples: Examples,
    params: NetworkParams,
    seed: int,
    checkpoints: Path,
    *,
    logger: Logger | None = None,
    threads: int = 1,
    devices: Devices = ONE_CPU,
) -> tuple[dict[str, dict[str, float]], list[dict[str, float]]]:
    """Leave the network at its best epoch. Returns its accuracy on each part, and its curves."""
    with (
        _scratch(checkpoints) as scratch,
        torch_threads(threads),
        torch.random.fork_rng(devices=[]),
        quiet_lightning(),
    ):
        data = _read(game, examples, network, params.buffer_mb * MIB, scratch, seed)
        train, validation = data.pop("train"), data["validation"]
        checkpoint = checkpoints / checkpoint_name(game, params, seed, devices, (train, validation))
        module = Imitation(network, params, seed, train, validation, expands=devices.expands)
        trainer = _trainer(params, checkpoint, logger, devices.trainer_options(scratch))
        trainer.fit(module, ckpt_path=checkpoint if checkpoint.exists() else None)
        if not module.best_weights:
            raise LevelcastError("training diverged", remedy="Lower the network's learning_rate")
        network.to(devices.kind).load_state_dict(module.best_weights)
        scores = {
            part: accuracy(network, Batches(network, moves, params.batch, expands=devices.expands))
            for part, moves in data.items()
        }
        network.cpu()
    return scores, module.curves


def _read(
    game: Game, examples: Examples, network: Network, buffer_bytes: float, scratch: Path, seed: int
) -> dict[str, Source]:
    """Every part at once, so that a fault in any of them shows before training."""

    def checked(part: str) -> Iterator[Dataset]:
        for level in examples(part):
            if moves := dataset_of(game, level):
                network.check(moves.states)
                yield moves

    data = {}
    for part, share in _SHARES_OF_BUFFER.items():
        if moves := gather(checked(part), share * buffer_bytes, scratch / part, seed):
            data[part] = moves
        elif part != "unseen":
            raise LevelcastError(
                f"the {part} set has no moves", remedy="Supply the moves of more attempts"
            )
    return data


@contextmanager
def _scratch(checkpoints: Path) -> Iterator[Path]:
    """On the study's disk, since /tmp may be memory. A killed run's is emptied by the next."""
    folder = checkpoints / "scratch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _trainer(
    params: NetworkParams, checkpoint: Path, logger: Logger | None, hardware: dict[str, Any]
) -> Trainer:
    return Trainer(
        **hardware,
        plugins=[LightningEnvironment(), SafetensorsIO()],  # behave the same inside a Slurm job
        callbacks=[
            EarlyStopping(MONITORED, patience=params.patience),
            SaveEachEpoch(checkpoint),
            TQDMProgressBar(refresh_rate=1 if sys.stdout.isatty() else 100),
        ],
        logger=logger or False,
        max_epochs=params.max_epochs,
        max_time=timedelta(minutes=params.max_minutes) if params.max_minutes else None,
        num_sanity_val_steps=0,
        enable_model_summary=False,
    )


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hold back Lightning's tips and its remarks on the hardware and on torch's internals."""
    log = logging.getLogger("lightning.pytorch")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"lightning\.")
            yield
    finally:
        log.setLevel(level)
