"""Training a network to predict players' moves."""

import logging
import math
import shutil
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping, TQDMProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch.nn import functional

from levelcast.core.errors import LevelcastError
from levelcast.core.files import MIB, atomic, write_json
from levelcast.core.seeds import generator, stable_hash
from levelcast.games.interface import Game
from levelcast.networks.module import Network, torch_threads
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network
from levelcast.training.dataset import (
    Batch,
    Batches,
    Dataset,
    LevelExamples,
    Order,
    Source,
    dataset_of,
    gather,
)
from levelcast.training.params import NetworkParams
from levelcast.training.trainer import (
    ONE_CPU,
    Devices,
    SafetensorsIO,
    SaveEachEpoch,
    checkpoint_name,
)

# How often a network's likeliest legal moves include the one that was played.


def hits(logits: np.ndarray, owners: np.ndarray, played: np.ndarray) -> np.ndarray:
    """Each state's chance of a hit with the best move, the best three and a random move, (3, n).

    Moves with equal logits count as being in a random order, so a network that says nothing
    scores exactly the random baseline.
    """
    of_played = logits[played][owners]
    better = np.bincount(owners, logits > of_played)
    tied = np.bincount(owners, logits == of_played)
    top1, top3 = (np.clip((top - better) / np.maximum(tied, 1), 0, tied > 0) for top in (1, 3))
    return np.stack([top1, top3, 1 / np.bincount(owners)])


def hits_of(scores: torch.Tensor, batch: Batch) -> np.ndarray:
    logits = scores[batch.owners, batch.classes].float()
    return hits(*(each.cpu().numpy() for each in (logits, batch.owners, batch.played)))


def accuracy(network: Network, batches: Batches) -> dict[str, float]:
    network.eval()
    with torch.inference_mode():
        sums = sum(hits_of(network(*batch.inputs), batch).sum(axis=1) for batch in batches)
    return _means(np.asarray(sums), len(batches.data))


def summarise(every: np.ndarray) -> dict[str, float]:
    """From the `hits` of all the states."""
    return _means(every.sum(axis=1), every.shape[1])


def _means(sums: np.ndarray, moves: int) -> dict[str, float]:
    top1, top3, random = (sums / moves).tolist()
    return {"top1": top1, "top3": top3, "random": random, "moves": moves}


# The Lightning module: predict the played move, and remember the best epoch.


MONITORED = "validation_loss"


class Imitation(LightningModule):
    def __init__(
        self,
        network: Network,
        params: NetworkParams,
        seed: int,
        train: Source,
        validation: Source,
        *,
        expands: bool,
    ) -> None:
        super().__init__()
        self.network, self.params, self.seed = network, params, seed
        self._train, self._validation, self._expands = train, validation, expands
        self.curves: list[dict[str, float]] = []
        self.best_loss = math.inf
        self.best_weights: dict[str, torch.Tensor] = {}

    def configure_optimizers(self) -> Any:
        # Without weight decay this is plain Adam.
        optimiser = torch.optim.AdamW(
            self.parameters(),
            lr=self.params.learning_rate,
            weight_decay=self.params.weight_decay,
            fused=True,
        )
        decay = torch.optim.lr_scheduler.ExponentialLR(optimiser, self.params.learning_rate_decay)
        return [optimiser], [decay]

    def train_dataloader(self) -> Batches:
        def shuffle() -> Order:
            return generator(self.seed, "batches", self.current_epoch).permutation

        return replace(self._batches(self._train), order=shuffle)

    def val_dataloader(self) -> Batches:
        return self._batches(self._validation)

    def _batches(self, data: Source) -> Batches:
        return Batches(
            self.network,
            data,
            self.params.batch,
            expands=self._expands,
            rank=self.global_rank,
            ranks=self.trainer.world_size,
        )

    def transfer_batch_to_device(self, batch: Batch, *_: Any, **__: Any) -> Batch:
        return batch  # it is there already, and Lightning's walk through it takes time

    def on_train_epoch_start(self) -> None:
        # By epoch, so that a resumed run drops the same units.
        torch.manual_seed(stable_hash(self.seed, "dropout", self.current_epoch) ^ self.global_rank)
        self._train_loss, self._trained = torch.zeros((), device=self.device), 0
        self._validation_sums = np.zeros(4)  # the loss, top-1, top-3 and the states

    def training_step(self, batch: Batch) -> torch.Tensor:
        loss = _loss(self.network(*batch.inputs), batch) * batch.weight
        self._train_loss += loss.detach()
        self._trained += len(batch.played) * batch.weight
        # A short last batch counts for no more, and the devices' gradients are averaged.
        return loss / (self.params.batch / self.trainer.world_size)

    def validation_step(self, batch: Batch) -> None:
        scores = self.network(*batch.inputs)
        top1, top3, _ = hits_of(scores, batch).sum(axis=1)
        sums = [float(_loss(scores, batch)), top1, top3, len(batch.played)]
        self._validation_sums += np.array(sums) * batch.weight

    def on_validation_epoch_end(self) -> None:
        own = [float(self._train_loss), self._trained, *self._validation_sums]
        sums = torch.tensor(own, dtype=torch.float64, device=self.device)
        of_all = self.trainer.strategy.reduce(sums, reduce_op="sum").tolist()
        train_loss, trained, *measures, validated = of_all
        loss, top1, top3 = (measure / validated for measure in measures)
        self.log_dict({MONITORED: loss, "top1": top1}, prog_bar=True, logger=False)
        point = {
            "train_loss": train_loss / trained,
            MONITORED: loss,
            "validation_top1": top1,
            "validation_top3": top3,
        }
        if not all(map(math.isfinite, point.values())):
            return  # early stopping ends a run that has diverged
        self.curves.append({"epoch": self.current_epoch + 1, **point})
        if self.logger and self.trainer.is_global_zero:
            self.logger.log_metrics(point, step=self.current_epoch + 1)
        if loss < self.best_loss:
            self.best_loss = loss
            self.best_weights = {name: w.clone() for name, w in self.network.state_dict().items()}

    def get_extra_state(self) -> Any:
        """It goes wherever the weights go: into checkpoints, and back from other processes."""
        return [self.curves, self.best_loss, self.best_weights]

    def set_extra_state(self, state: Any) -> None:
        self.curves, self.best_loss, self.best_weights = state


def _loss(scores: torch.Tensor, batch: Batch) -> torch.Tensor:
    return functional.cross_entropy(scores, batch.classes[batch.played], reduction="sum")


# Train a network on players' moves, and store it with its accuracy.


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
