"""The Lightning module: play a round, and make the moves that turned out well likelier."""

import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch.utils.data import DataLoader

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


class PolicyGradient(LightningModule):
    """An epoch is a round. `as_policy` gives the network as it stands, for play."""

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
        self._game, self._as_policy = game, as_policy
        self._visits, self._moves = enumerate(_in_turn(levels, seed)), 0
        self.params, self.seed = params, seed
        self.curves: list[dict[str, float]] = []
        self._sums = np.zeros(2)  # the loss and the divergence, in this round

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.network.parameters(), self.params.learning_rate, fused=True)

    def train_dataloader(self) -> DataLoader:
        policy = self._as_policy()
        played = filter(None, (self._play(policy, *visit) for visit in self._visits))
        self._round = join_episodes(list(itertools.islice(played, self.params.levels_per_round)))
        order = generator(self.seed, "batches", self.current_epoch).permutation(self._round.live)
        steps: Any = np.split(order, range(self.params.batch, len(order), self.params.batch))
        return DataLoader(steps, batch_size=None, collate_fn=np.sort)

    def training_step(self, picks: np.ndarray) -> torch.Tensor:
        episodes = self._round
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
        self._sums += loss.item(), divergence.item()
        return loss / self.params.batch  # a short last batch counts for no more

    def on_train_epoch_end(self) -> None:
        loss, divergence = (self._sums / len(self._round.live)).tolist()
        self._sums[:] = 0
        self._moves += len(self._round.live)
        point = {
            "loss": loss,
            "divergence": divergence,
            "pass_rate": float(self._round.won.mean()),
            "progress": float(self._round.progress.mean()),
        }
        self.curves.append({"round": self.current_epoch + 1, "moves": self._moves, **point})
        if self.logger:
            self.logger.log_metrics(point, step=self.current_epoch + 1)

    def _play(self, policy: Policy, visit: int, level: Level) -> Episodes | None:
        numbers = visit * self.params.attempts + np.arange(self.params.attempts)
        luck, whim = attempt_seeds(level, numbers, seed=self.seed, purpose="tuning")
        return play_episodes(self._game, level, policy, luck, whim, self.params.discount)


def _in_turn(levels: Sequence[Level], seed: int) -> Iterator[Level]:
    """Without end: every level once, and then again in another order."""
    random = generator(seed, "tuning")
    while True:
        yield from (levels[index] for index in random.permutation(len(levels)))
