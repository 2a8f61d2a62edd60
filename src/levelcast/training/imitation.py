"""The Lightning module: predict the played move, and remember the best epoch."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch.nn import functional

from levelcast.core.seeds import generator, stable_hash
from levelcast.networks.module import Network
from levelcast.training.accuracy import hits_of
from levelcast.training.batches import Batch, Batches
from levelcast.training.dataset import Order, Source
from levelcast.training.params import NetworkParams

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
