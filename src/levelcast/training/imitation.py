"""The Lightning module: predict the played move, and remember the best epoch."""

import math
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch.nn import functional

from levelcast.core.seeds import stable_hash
from levelcast.networks.module import Network
from levelcast.training.accuracy import hits_of
from levelcast.training.dataset import Batch
from levelcast.training.params import NetworkParams

MONITORED = "validation_loss"


class Imitation(LightningModule):
    def __init__(self, network: Network, params: NetworkParams, seed: int) -> None:
        super().__init__()
        self.network, self.params, self.seed = network, params, seed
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

    def on_train_epoch_start(self) -> None:
        # By epoch, so that a resumed run drops the same units.
        torch.manual_seed(stable_hash(self.seed, "dropout", self.current_epoch))
        self._train_loss, self._trained = torch.zeros((), device=self.device), 0
        self._validation_loss = 0.0
        self._validation_hits: list[np.ndarray] = []

    def training_step(self, batch: Batch) -> torch.Tensor:
        loss = _loss(self.network(*batch.inputs), batch)
        self._train_loss += loss.detach()
        self._trained += len(batch.played)
        return loss / self.params.batch  # so that a short last batch counts for no more

    def validation_step(self, batch: Batch) -> None:
        scores = self.network(*batch.inputs)
        self._validation_loss += float(_loss(scores, batch))
        self._validation_hits.append(hits_of(scores, batch))

    def on_validation_epoch_end(self) -> None:
        top1, top3, _ = np.hstack(self._validation_hits)
        loss = self._validation_loss / len(top1)
        self.log_dict({MONITORED: loss, "top1": top1.mean().item()}, prog_bar=True, logger=False)
        point = {
            "train_loss": float(self._train_loss) / self._trained,
            MONITORED: loss,
            "validation_top1": top1.mean().item(),
            "validation_top3": top3.mean().item(),
        }
        if not all(map(math.isfinite, point.values())):
            return  # early stopping ends a run that has diverged
        self.curves.append({"epoch": self.current_epoch + 1, **point})
        if self.logger:
            self.logger.log_metrics(point, step=self.current_epoch + 1)
        if loss < self.best_loss:
            self.best_loss = loss
            self.best_weights = {name: w.clone() for name, w in self.network.state_dict().items()}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["so_far"] = [self.curves, self.best_loss, self.best_weights]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.curves, self.best_loss, self.best_weights = checkpoint["so_far"]


def _loss(scores: torch.Tensor, batch: Batch) -> torch.Tensor:
    return functional.cross_entropy(scores, batch.classes[batch.played], reduction="sum")
