"""The Lightning module: play a round, and make the moves that turned out well likelier."""

import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import generator
from levelcast.games.interface import Game, Level
from levelcast.networks.module import Network, by_state
from levelcast.networks.policy import Policy
from levelcast.networks.states import moves_of
from levelcast.simulation.series import attempt_seeds
from levelcast.training.tuning.episodes import Episodes, join_episodes, play_episodes
from levelcast.training.tuning.params import FineTuneParams

_CLIP = 0.2  # PPO's: how far a move's chance may drift from the one that it was played with

Step = tuple[Episodes, np.ndarray]
"""A round's episodes, and the states among them that one step learns from."""


class PolicyGradient(LightningModule):
    """The whole training is one epoch. `as_policy` gives the network as it stands, for play."""

    def __init__(
        self,
        game: Game,
        levels: Sequence[Level],
        network: Network,
        as_policy: Callable[[], Policy],
        params: FineTuneParams,
        seed: int,
    ) -> None:
        super().__init__()
        self.network = network.eval()  # it must learn as it played: no dropout, fixed norms
        self._start = copy.deepcopy(network).requires_grad_(False)
        self._game, self._levels, self._as_policy = game, levels, as_policy
        self.params, self.seed = params, seed
        self.curves: list[dict[str, float]] = []
        self._sums = np.zeros(3)  # the loss, the divergence and the states, in this round

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.network.parameters(), self.params.learning_rate, fused=True)

    def train_dataloader(self) -> Iterator[Step]:
        random, moves = generator(self.seed, "tuning"), 0
        queue = itertools.chain.from_iterable(
            random.permutation(len(self._levels)) for _ in itertools.count()
        )
        visits = enumerate(self._levels[index] for index in queue)
        for number in range(1, self.params.rounds + 1):
            policy, due = self._as_policy(), itertools.islice(visits, self.params.levels_per_round)
            if parts := [part for visit in due if (part := self._play(policy, *visit))]:
                episodes = join_episodes(parts)
                order, size = random.permutation(episodes.live), self.params.batch
                for first in range(0, len(order), size):
                    yield episodes, np.sort(order[first : first + size])
                moves += len(order)
                self._record(number, moves, episodes)

    def transfer_batch_to_device(self, batch: Step, *_: Any, **__: Any) -> Step:
        return batch

    def training_step(self, batch: Step, _: int) -> torch.Tensor:
        episodes, picks = batch
        arrays, classes = self.network.encode(episodes.states, picks)
        inputs = [torch.from_numpy(array) for array in arrays]
        owners, places = map(torch.from_numpy, moves_of(episodes.states, picks))

        def log_chances(network: Network) -> torch.Tensor:
            """Of each legal move: some architectures score the illegal ones too."""
            logits = network(*inputs)[owners, torch.from_numpy(classes).long()]
            return by_state(logits, owners, places, len(picks)).log_softmax(1)[owners, places]

        now, at_start = log_chances(self.network), log_chances(self._start)
        played = places == torch.from_numpy(episodes.chosen[picks])[owners]
        ratio = (now[played] - torch.from_numpy(episodes.log_chances[picks])).exp()
        advantage = torch.from_numpy(episodes.advantages[picks])
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantage)
        divergence = (now.exp() * (now - at_start)).sum()
        loss = self.params.anchor * divergence - gain.sum()
        if not loss.isfinite():
            raise LevelcastError("training diverged", remedy="Lower the network's learning_rate")
        self._sums += loss.item(), divergence.item(), len(picks)
        return loss / self.params.batch  # a short last batch counts for no more

    def _play(self, policy: Policy, visit: int, level: Level) -> Episodes | None:
        numbers = visit * self.params.attempts + np.arange(self.params.attempts)
        luck, whim = attempt_seeds(level, numbers, seed=self.seed, purpose="tuning")
        return play_episodes(self._game, level, policy, luck, whim, self.params.discount)

    def _record(self, number: int, moves: int, episodes: Episodes) -> None:
        loss, divergence, states = self._sums.tolist()
        self._sums[:] = 0
        point = {
            "loss": loss / states,
            "divergence": divergence / states,
            "pass_rate": float(episodes.won.mean()),
            "progress": float(episodes.progress.mean()),
        }
        self.curves.append({"round": number, "moves": moves, **point})
        if self.logger:
            self.logger.log_metrics(point, step=number)
