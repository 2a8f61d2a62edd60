"""The Lightning module. Each epoch plays a round, then learns from the memory."""

import copy
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch.nn import functional

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds, generator, streams
from levelcast.games.interface import Game, Level
from levelcast.networks.module import Network
from levelcast.training.dqn.params import DqnParams
from levelcast.training.dqn.replay import ENDED, Memory, Transitions
from levelcast.training.dqn.rewards import Rewards
from levelcast.training.dqn.rounds import play_round
from levelcast.training.dqn.values import legal_values

PURPOSE = "dqn training"  # of its seeds, so that no evaluation meets a board that it has met


class QLearner(LightningModule):
    """The network learns values in multiples of `unit`, so that one step size suits any game."""

    def __init__(
        self, game: Game, levels: Sequence[Level], network: Network, params: DqnParams, seed: int
    ) -> None:
        super().__init__()
        self.network, self.params, self.seed = network, params, seed
        self.target = copy.deepcopy(network).requires_grad_(False).eval()
        self.curves: list[dict[str, float]] = []
        self.moves, self.unit = 0, 0.0
        self._rewards, self._memory = Rewards(game, params), Memory(params.memory)
        self._random = generator(seed, PURPOSE)
        self._levels, self._level_count = _in_turn(levels, self._random), len(levels)
        self._attempts = 0

    def configure_optimizers(self) -> Any:
        return torch.optim.AdamW(
            self.network.parameters(), weight_decay=self.params.weight_decay, fused=True
        )

    def train_dataloader(self) -> Any:
        """Called anew for each epoch. A batch is places in the memory."""
        params, progress = self.params, self.moves / self.params.moves
        epsilon = max(params.epsilon, 1 - (1 - params.epsilon) * progress / params.exploration)
        played, attempts, wins = play_round(
            self._rewards, self.network.eval(), self._deal(), epsilon, self._random
        )
        if not len(played):
            problem = "every attempt of a round ended before its first move"
            raise LevelcastError(problem, remedy="Mend the levels that `levelcast check` names")
        self.network.train()
        self.moves += len(played)
        self.unit = self.unit or math.sqrt(np.square(played.rewards, dtype=np.float64).mean())
        self._memory.add(played)
        self._recalled, self._losses = self._memory.recall(), list[float]()
        self._point = {
            "moves": self.moves,
            "epsilon": epsilon,
            "return": float(played.rewards.sum(dtype=np.float64)) / attempts,
            "win_rate": wins / attempts,
        }
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = params.learning_rate * (1 - progress)
        steps = math.ceil(len(played) * params.replays / params.batch)
        return self._random.integers(len(self._recalled), size=(steps, params.batch))

    def _deal(self) -> list[tuple[Level, Seeds]]:
        count = min(self.params.levels_per_round, self.params.attempts, self._level_count)
        shares = np.array_split(self._attempts + np.arange(self.params.attempts), count)
        self._attempts += self.params.attempts
        return [
            (level, streams(self.seed, PURPOSE, level.id, attempts))
            for level, attempts in zip(islice(self._levels, count), shares, strict=True)
        ]

    def transfer_batch_to_device(self, batch: np.ndarray, *_: Any, **__: Any) -> np.ndarray:
        return batch

    def training_step(self, batch: np.ndarray) -> torch.Tensor:
        if self.global_step % self.params.sync_every == 0:
            self.target.load_state_dict(self.network.state_dict())
        recalled = self._recalled
        values = legal_values(self.network, recalled.states, recalled.before[batch])
        of_chosen = values[torch.arange(len(batch)), torch.from_numpy(recalled.chosen[batch])]
        loss = functional.mse_loss(of_chosen, self.targets(recalled, batch))
        self._losses.append(loss.item())
        return loss

    @torch.no_grad()
    def targets(self, recalled: Transitions, batch: np.ndarray) -> torch.Tensor:
        """The reward, plus the discounted value of the best legal move that follows."""
        targets = torch.from_numpy(recalled.rewards[batch] / np.float32(self.unit or 1))
        after = recalled.after[batch]
        if self.params.discount and (goes_on := after != ENDED).any():
            best = legal_values(self.target, recalled.states, after[goes_on]).amax(dim=1)
            targets[torch.from_numpy(goes_on)] += self.params.discount * best
        return targets

    def on_train_epoch_end(self) -> None:
        point = {**self._point, "loss": float(np.mean(self._losses)) * (self.unit or 1) ** 2}
        if not math.isfinite(point["loss"]):
            raise LevelcastError("training diverged", remedy="Lower the network's learning_rate")
        self.curves.append(point)
        if self.logger:
            self.logger.log_metrics(point, step=self.moves)
        self.trainer.should_stop = self.moves >= self.params.moves


def _in_turn(levels: Sequence[Level], random: np.random.Generator) -> Iterator[Level]:
    """Every level once before any comes again."""
    while True:
        yield from (levels[index] for index in random.permutation(len(levels)))
