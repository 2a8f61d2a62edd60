"""Train a network on players' moves, and store it with its accuracy."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import EarlyStopping, TQDMProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import generator
from levelcast.games.interface import Game
from levelcast.networks.build import build_network
from levelcast.networks.module import Network, torch_threads
from levelcast.networks.stored import write_network
from levelcast.training.accuracy import accuracy
from levelcast.training.checkpoints import SafetensorsIO, SaveEachEpoch, checkpoint_name
from levelcast.training.dataset import Batches, Dataset, LevelExamples, collect
from levelcast.training.imitation import MONITORED, Imitation
from levelcast.training.params import NetworkParams

Examples = Callable[[Any], Iterable[LevelExamples]]
"""For train, validation, test or unseen: each level's states, and the moves chosen in them."""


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
) -> dict[str, dict[str, float]]:
    """Write the folder `target`, and return what its accuracy.json holds.

    A call that was killed carries on from its last whole epoch, which it keeps in `checkpoints`.
    """
    network = build_network(game, params, seed)
    scores, curves = learn(
        game, network, examples, params, seed, checkpoints, logger=logger, threads=threads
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
) -> tuple[dict[str, dict[str, float]], list[dict[str, float]]]:
    """Leave the network at its best epoch. Returns its accuracy on each part, and its curves."""
    data = _read(game, examples, network)
    train, validation = data.pop("train"), data["validation"]
    checkpoint = checkpoints / checkpoint_name(game, params, seed, (train, validation))
    module = Imitation(network, params, seed)

    def shuffle(count: int) -> np.ndarray:
        return generator(seed, "batches", module.current_epoch).permutation(count)

    with torch_threads(threads), torch.random.fork_rng(devices=[]), _quiet_lightning():
        _trainer(params, checkpoint, logger).fit(
            module,
            Batches(network, train, params.batch, shuffle),
            Batches(network, validation, params.batch),
            ckpt_path=checkpoint if checkpoint.exists() else None,
        )
        if not module.best_weights:
            raise LevelcastError("training diverged", remedy="Lower the network's learning_rate")
        network.cpu().load_state_dict(module.best_weights)
        scores = {
            part: accuracy(network, Batches(network, moves, params.batch))
            for part, moves in data.items()
        }
    return scores, module.curves


def _read(game: Game, examples: Examples, network: Network) -> dict[str, Dataset]:
    """Every part at once, so that a fault in any of them shows before training."""
    data = {}
    for part in ("train", "validation", "test", "unseen"):
        if moves := collect(game, examples(part)):
            network.check(moves.states)
            data[part] = moves
        elif part != "unseen":
            raise LevelcastError(
                f"the {part} set has no moves", remedy="Supply the moves of more attempts"
            )
    return data


def _trainer(params: NetworkParams, checkpoint: Path, logger: Logger | None) -> Trainer:
    return Trainer(
        accelerator="auto",
        devices=1,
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
def _quiet_lightning() -> Iterator[None]:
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
