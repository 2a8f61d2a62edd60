"""Deep Q-learning from a network's own play.

Each epoch plays a round of whole attempts ε-greedily, then learns from the replay buffer.
"""

import copy
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.loggers import Logger
from torch.nn import functional

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import Seeds, derive, generator, stable_hash, streams
from levelcast.games.capabilities import GoalProgress, Searchable, require
from levelcast.games.interface import WAIT, Batch, Ending, Game, Level, positions_of
from levelcast.networks.module import Network, encoded
from levelcast.networks.states import States, join, live_states, pack
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network
from levelcast.training.params import DqnParams
from levelcast.training.trainer import diverged, shuffled_cycle, train_in_rounds

DONE = -1  # in place of the next state, after an attempt's last move

_PURPOSE = "dqn training"  # of its seeds, so that no evaluation meets a board that it has met
_UNREWARDED = {
    "score": "Choose the objective `goals`, since this game keeps no score",
    "goals": "Add easier levels or more `moves`, or choose the objective `score`",
}


def fit_dqn(
    game: Game,
    levels: Sequence[Level],
    params: DqnParams,
    *,
    seed: int,
    target: Path,
    logger: Logger | None = None,
) -> dict[str, float]:
    """Trains a Q-network on `levels`, and stores it in the folder `target` as any other network.

    Returns:
        The last point of its curves.json.
    """
    if not levels:
        raise LevelcastError("a DQN has no level to train on", remedy="Add levels")
    if reason := params.unmet_need(game):
        raise LevelcastError(reason, remedy="Choose the reward `instant`")
    dqn = Dqn(game, levels, build_network(game, params, seed), params, seed)
    train_in_rounds(dqn, logger)
    if not dqn.reward_scale:
        problem = f"none of the DQN's {dqn.moves:,} moves was rewarded"
        raise LevelcastError(problem, remedy=_UNREWARDED[params.objective])
    dqn.q_network.scale(dqn.reward_scale)
    with atomic(target) as draft:
        write_network(draft, game, params, dqn.q_network.weights())
        write_json(draft / "curves.json", dqn.curves)
    return dqn.curves[-1]


@dataclass(frozen=True)
class Transitions:
    """n moves, and the states that they join."""

    states: States
    observations: np.ndarray  # int64 (n,), indices into `states`
    actions: np.ndarray  # int64 (n,), the move's place among the legal ones
    rewards: np.ndarray  # float32 (n,)
    next_observations: np.ndarray  # like `observations`, or `DONE`

    def __len__(self) -> int:
        return len(self.actions)


class ReplayBuffer:
    """The fewest of the latest rounds that hold `size` moves."""

    def __init__(self, size: int) -> None:
        self._size, self._rounds = size, deque[Transitions]()

    def add(self, played: Transitions) -> None:
        self._rounds.append(played)
        while sum(map(len, self._rounds)) - len(self._rounds[0]) >= self._size:
            self._rounds.popleft()

    def transitions(self) -> Transitions:
        rounds, start, columns = self._rounds, 0, []
        for each in rounds:
            following = each.next_observations + start * (each.next_observations != DONE)
            columns.append((each.observations + start, each.actions, each.rewards, following))
            start += len(each.states.shapes)
        states = join([each.states for each in rounds])
        return Transitions(states, *map(np.concatenate, zip(*columns, strict=True)))


class Dqn(LightningModule):
    """It learns values in multiples of `reward_scale`, so that one step size suits any game."""

    def __init__(
        self, game: Game, levels: Sequence[Level], q_network: Network, params: DqnParams, seed: int
    ) -> None:
        super().__init__()
        self.game, self.params, self.seed = game, params, seed
        self.q_network = q_network
        self.target_network = copy.deepcopy(q_network).requires_grad_(False).eval()
        self.buffer, self.random = ReplayBuffer(params.memory), generator(seed, _PURPOSE)
        self.curves: list[dict[str, float]] = []
        self.moves, self.reward_scale = 0, 0.0
        self._levels = shuffled_cycle(levels, self.random)
        self._levels_per_round = min(params.levels_per_round, params.attempts, len(levels))

    def configure_optimizers(self) -> Any:
        return torch.optim.AdamW(
            self.q_network.parameters(), weight_decay=self.params.weight_decay, fused=True
        )

    def on_fit_start(self) -> None:
        torch.manual_seed(stable_hash(self.seed, "dropout"))

    def train_dataloader(self) -> Any:
        """Plays the epoch's round. A batch is indices into the buffer's transitions."""
        params, progress = self.params, self.moves / self.params.moves
        epsilon = max(params.epsilon, 1 - (1 - params.epsilon) * progress / params.exploration)
        numbers = len(self.curves) * params.attempts + np.arange(params.attempts)
        shares = np.array_split(numbers, self._levels_per_round)
        starts = [
            (level, streams(self.seed, _PURPOSE, level.id, share))
            for level, share in zip(islice(self._levels, len(shares)), shares, strict=True)
        ]
        self.q_network.eval()
        played, wins = self.play_round(starts, epsilon)
        self.q_network.train()
        self.moves += len(played)
        if not self.reward_scale:
            self.reward_scale = math.sqrt(np.square(played.rewards, dtype=np.float64).mean())
        self.buffer.add(played)
        self._data, self._losses = self.buffer.transitions(), list[float]()
        self._point = {
            "moves": self.moves,
            "epsilon": epsilon,
            "return": float(played.rewards.sum(dtype=np.float64)) / params.attempts,
            "win_rate": wins / params.attempts,
        }
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = params.learning_rate * (1 - progress)
        steps = math.ceil(len(played) * params.replays / params.batch)
        return self.random.integers(len(self._data), size=(steps, params.batch))

    def play_round(
        self, starts: Sequence[tuple[Level, Seeds]], epsilon: float
    ) -> tuple[Transitions, int]:
        """Plays whole attempts in lockstep, from each level's seeds. Also returns the wins."""
        game, sizes = self.game, [len(seeds) for _, seeds in starts]
        batches = [game.reset(level, seeds) for level, seeds in starts]
        attempts, borders = sum(sizes), np.cumsum(sizes)[:-1]

        def observe() -> States:
            seen = (positions_of(game, batch, game.legal_moves(batch)) for batch in batches)
            return join([pack(game, positions) for positions in seen])

        steps, actions, rewards = [observe()], [], []
        self.q_network.check(steps[0])
        while len((states := steps[-1]).codes):
            actions.append(epsilon_greedy(self.q_network, states, epsilon, self.random))
            picks = np.where(actions[-1] < 0, -1, states.move_offsets[:-1] + actions[-1])
            codes = np.split(np.append(states.codes, np.int32(WAIT))[picks], borders)
            seeds = np.split(self.random.integers(2**64, size=attempts, dtype=np.uint64), borders)
            for of_level in zip(batches, codes, seeds, strict=True):
                rewards.append(rewarded_step(game, self.params, *of_level))
            steps.append(observe())
        if not actions:
            problem = "every attempt of a round ended before its first move"
            raise LevelcastError(problem, remedy="Mend the levels that `levelcast check` names")

        states = join(steps)
        live = live_states(states)
        following = live + attempts  # an attempt's next state lies one whole step further on
        played = Transitions(
            states,
            live,
            np.concatenate(actions)[live],
            np.concatenate(rewards)[live].astype(np.float32),
            np.where(np.isin(following, live), following, DONE),
        )
        return played, sum(int((game.outcome(each).ending == Ending.WON).sum()) for each in batches)

    def training_step(self, batch: np.ndarray) -> torch.Tensor:
        if self.global_step % self.params.sync_every == 0:
            self.target_network.load_state_dict(self.q_network.state_dict())
        data = self._data
        values = q_values(self.q_network, data.states, data.observations[batch])
        old_value = values[torch.arange(len(batch)), torch.from_numpy(data.actions[batch])]
        loss = functional.mse_loss(old_value, self.td_target(data, batch))
        self._losses.append(loss.item())
        return loss

    @torch.no_grad()
    def td_target(self, data: Transitions, batch: np.ndarray) -> torch.Tensor:
        """The reward, plus the discounted value of the best legal move that follows."""
        td_target = torch.from_numpy(data.rewards[batch] / np.float32(self.reward_scale or 1))
        following = data.next_observations[batch]
        if self.params.discount and (goes_on := following != DONE).any():
            target_max = q_values(self.target_network, data.states, following[goes_on]).amax(dim=1)
            td_target[torch.from_numpy(goes_on)] += self.params.discount * target_max
        return td_target

    def on_train_epoch_end(self) -> None:
        loss = float(np.mean(self._losses)) * (self.reward_scale or 1) ** 2
        if not math.isfinite(loss):
            raise diverged()
        self.curves.append({**self._point, "loss": loss})
        if self.logger:
            self.logger.log_metrics(self.curves[-1], step=self.moves)
        self.trainer.should_stop = self.moves >= self.params.moves


def q_values(network: Network, states: States, picks: np.ndarray) -> torch.Tensor:
    """(n, most moves): each picked state's legal moves in order, then minus infinity."""
    return encoded(network, states, picks).legal_scores(network)


@torch.no_grad()
def epsilon_greedy(
    q_network: Network, states: States, epsilon: float, random: np.random.Generator
) -> np.ndarray:
    """The place of a move among each state's legal ones, or -1 where there is none."""
    counts = np.diff(states.move_offsets)
    actions = np.where(counts > 0, random.integers(np.maximum(counts, 1)), -1)
    greedy = np.flatnonzero((counts > 0) & (random.random(len(counts)) >= epsilon))
    if len(greedy):
        actions[greedy] = q_values(q_network, states, greedy).argmax(dim=1).numpy()
    return actions


def rewarded_step(
    game: Game, params: DqnParams, batch: Batch, codes: np.ndarray, seeds: Seeds
) -> np.ndarray:
    """Plays the moves, and returns their rewards (n,). `seeds` give the sampled refills."""

    def earned(attempts: Batch) -> np.ndarray:
        outcome = game.outcome(attempts)
        if params.objective == "score":
            return outcome.score.astype(np.float64)
        won = outcome.ending == Ending.WON
        if isinstance(game, GoalProgress):
            return params.win_reward * won - game.goals_left(attempts)
        return won.astype(np.float64)

    before = earned(batch)
    if params.reward == "instant":
        game.step(batch, codes)
        return earned(batch) - before
    rows, refills = np.indices((len(codes), params.refills)).reshape(2, -1)
    searchable = require(game, Searchable, "the mean_refills reward")
    copies = searchable.copy(batch, rows, derive(seeds[rows], refills))
    game.step(copies, codes[rows])
    game.step(batch, codes)
    return earned(copies).reshape(len(codes), -1).mean(axis=1) - before
