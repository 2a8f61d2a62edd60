"""Training a network to predict players' moves."""

import math
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch.nn import functional

from levelcast.core.errors import LevelcastError
from levelcast.core.files import MIB, atomic, write_json
from levelcast.core.seeds import generator, stable_hash
from levelcast.games.interface import Game
from levelcast.networks.module import Network, disable_tf32
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network
from levelcast.telemetry.examples import select_positions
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
    diverged,
    training_session,
)

Examples = Callable[[Any], Iterable[LevelExamples]]
"""For train, validation, test or unseen: each level's states, and the moves chosen in them."""

_MONITORED = "validation_loss"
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
    devices: Devices = ONE_CPU,
) -> dict[str, dict[str, float]]:
    """Trains a new network, and stores it with its accuracy and curves.

    Args:
        target: The folder to write.
        checkpoints: Where a killed call keeps its last whole epoch, from which the next resumes.
        logger: Gets each epoch's losses and accuracy.

    Returns:
        What accuracy.json holds: `top1`, `top3`, `random` and `moves` for each part but train.
    """
    network = build_network(game, params, seed)
    scores, curves = learn(
        game, network, examples, params, seed, checkpoints, logger=logger, devices=devices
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
    devices: Devices = ONE_CPU,
) -> tuple[dict[str, dict[str, float]], list[dict[str, float]]]:
    """Like `fit`, but trains `network` in place and leaves it at its best epoch.

    Returns:
        Its accuracy on each part, and its curves.
    """
    # On the study's disk, since /tmp may be memory. A killed run's is emptied by the next.
    scratch, devices = checkpoints / "scratch", devices.suited_to(params.architecture)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    with training_session(), ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        data = _read(game, examples, network, params, scratch, seed)
        train, validation = data.pop("train"), data["validation"]
        checkpoint = checkpoints / checkpoint_name(game, params, seed, devices, (train, validation))
        module = Imitation(network, params, seed, train, validation)
        most_batches = math.ceil(params.epoch_moves / params.batch) if params.epoch_moves else None
        Trainer(
            **devices.trainer_options(scratch),
            plugins=[LightningEnvironment(), SafetensorsIO()],  # behave the same inside a Slurm job
            callbacks=[
                EarlyStopping(_MONITORED, patience=params.patience),
                SaveEachEpoch(checkpoint),
            ],
            logger=logger or False,
            max_epochs=params.max_epochs,
            limit_train_batches=most_batches,
            max_time=timedelta(minutes=params.max_minutes) if params.max_minutes else None,
            num_sanity_val_steps=0,
            enable_model_summary=False,
            enable_progress_bar=False,  # its output is a job's log
        ).fit(module, ckpt_path=checkpoint if checkpoint.exists() else None)
        if not module.best_weights:
            raise diverged()
        network.to(devices.kind).load_state_dict(module.best_weights)
        scores = {part: _accuracy(network, moves, params.batch) for part, moves in data.items()}
        network.cpu()
    return scores, module.curves


class Imitation(LightningModule):
    """Predicts the played move, and remembers the best epoch."""

    def __init__(
        self, network: Network, params: NetworkParams, seed: int, train: Source, validation: Source
    ) -> None:
        super().__init__()
        self.network, self.params, self.seed = network, params, seed
        self._train, self._validation = train, validation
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
        rank, ranks = self.global_rank, self.trainer.world_size
        return Batches(self.network, data, self.params.batch, rank=rank, ranks=ranks)

    def transfer_batch_to_device(self, batch: Batch, *_: Any, **__: Any) -> Batch:
        return batch  # it is there already, and Lightning's walk through it takes time

    def on_train_epoch_start(self) -> None:
        # By epoch, so that a resumed run drops the same units.
        torch.manual_seed(stable_hash(self.seed, "dropout", self.current_epoch) ^ self.global_rank)
        self._train_loss, self._trained = torch.zeros((), device=self.device), 0
        self._validation_sums = np.zeros(4)  # the loss, top-1, top-3 and the states

    def training_step(self, batch: Batch) -> torch.Tensor:
        loss = _loss(self.network(*batch.states.inputs), batch) * batch.weight
        self._train_loss += loss.detach()
        self._trained += len(batch.played) * batch.weight
        # A short last batch counts for no more, and the devices' gradients are averaged.
        return loss / (self.params.batch / self.trainer.world_size)

    def validation_step(self, batch: Batch) -> None:
        scores = self.network(*batch.states.inputs)
        top1, top3, _ = _hit_counts(scores, batch)
        sums = [float(_loss(scores, batch)), top1, top3, len(batch.played)]
        self._validation_sums += np.array(sums) * batch.weight

    def on_validation_epoch_end(self) -> None:
        own = [float(self._train_loss), self._trained, *self._validation_sums]
        sums = torch.tensor(own, dtype=torch.float64, device=self.device)
        of_all = self.trainer.strategy.reduce(sums, reduce_op="sum").tolist()
        train_loss, trained, *measures, validated = of_all
        loss, top1, top3 = (measure / validated for measure in measures)
        self.log(_MONITORED, loss, logger=False)
        self.print(f"Epoch {self.current_epoch + 1}: validation loss {loss:.4f}, top-1 {top1:.1%}")
        point = {
            "train_loss": train_loss / trained,
            _MONITORED: loss,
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


def hits(logits: np.ndarray, owners: np.ndarray, played: np.ndarray) -> np.ndarray:
    """Each state's probability of a hit by the best move, the best three and a random move.

    Moves with equal logits count as being in a random order, so a network that says nothing
    scores exactly the random baseline.

    Args:
        logits, owners: Each legal move's logit and state, (m,).
        played: Which of the m moves was played in each state, (n,).

    Returns:
        An array (3, n).
    """
    of_played = logits[played][owners]
    better = np.bincount(owners, logits > of_played)
    tied = np.bincount(owners, logits == of_played)
    top1, top3 = (np.clip((top - better) / np.maximum(tied, 1), 0, tied > 0) for top in (1, 3))
    return np.stack([top1, top3, 1 / np.bincount(owners)])


def summarise(every: np.ndarray) -> dict[str, float]:
    """The accuracy, from the `hits` of all the states."""
    return _means(every.sum(axis=1), every.shape[1])


def _read(
    game: Game,
    examples: Examples,
    network: Network,
    params: NetworkParams,
    scratch: Path,
    seed: int,
) -> dict[str, Source]:
    """Every part at once, so that a fault in any of them shows before training."""

    def checked(part: str) -> Iterator[Dataset]:
        random = generator(seed, "share", part)
        for level in examples(part):
            if params.train_share < 1 and part in ("train", "validation"):
                level = _some_of(level, params.train_share, random)
            if moves := dataset_of(game, level):
                network.check(moves.states)
                yield moves

    data = {}
    for part, share in _SHARES_OF_BUFFER.items():
        if moves := gather(checked(part), share * params.buffer_mb * MIB, scratch / part, seed):
            data[part] = moves
        elif part != "unseen":
            raise LevelcastError(
                f"the {part} set has no moves", remedy="Supply the moves of more attempts"
            )
    return data


def _some_of(level: LevelExamples, share: float, random: np.random.Generator) -> Any:
    positions, *columns = level
    count = len(positions.moves.counts)
    rows = np.sort(random.permutation(count)[: math.ceil(share * count)])
    return select_positions(positions, rows), *(column[rows] for column in columns)


def _loss(scores: torch.Tensor, batch: Batch) -> torch.Tensor:
    # CUDA's autocast, unlike the CPU's, would leave the softmax in 16 bits.
    played = batch.states.classes[batch.played]
    return functional.cross_entropy(scores.float(), played, reduction="sum")


def _hit_counts(scores: torch.Tensor, batch: Batch) -> np.ndarray:
    owners = batch.states.owners
    logits = scores[owners, batch.states.classes].float()
    return hits(*(each.cpu().numpy() for each in (logits, owners, batch.played))).sum(axis=1)


@torch.inference_mode()
def _accuracy(network: Network, data: Source, batch_size: int) -> dict[str, float]:
    disable_tf32()
    batches = Batches(network.eval(), data, batch_size)
    sums = sum(_hit_counts(network(*batch.states.inputs), batch) for batch in batches)
    return _means(np.asarray(sums), len(data))


def _means(sums: np.ndarray, moves: int) -> dict[str, float]:
    top1, top3, random = (sums / moves).tolist()
    return {"top1": top1, "top3": top3, "random": random, "moves": moves}
