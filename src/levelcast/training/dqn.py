"""Deep Q-learning from a network's own play."""

import copy
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch.nn import functional

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import Seeds, derive, generator, stable_hash, streams
from levelcast.games.capabilities import GoalProgress, Searchable, require
from levelcast.games.interface import WAIT, Batch, Ending, Game, Level, positions_of
from levelcast.networks.module import Network, by_state, torch_threads
from levelcast.networks.states import States, join, moves_of, pack
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network
from levelcast.training.imitation import quiet_lightning
from levelcast.training.params import DqnParams

# A network's scores, read as the values of legal moves.


def legal_values(network: Network, states: States, picks: np.ndarray) -> torch.Tensor:
    """(n, most moves): each picked state's legal moves in order, then minus infinity.

    So a move that is not legal is never played, and never the best in a target.
    """
    inputs, classes = network.encode(states, picks)
    scores = network(*map(torch.from_numpy, inputs))
    owners, places, columns = map(torch.from_numpy, (*moves_of(states, picks), classes))
    return by_state(scores[owners, columns], owners, places, len(picks))


# What a move is worth to the learner.


@dataclass(frozen=True)
class Rewards:
    game: Game
    params: DqnParams

    def step(self, batch: Batch, codes: np.ndarray, seeds: Seeds) -> np.ndarray:
        """Play the moves, and return their rewards (n,). `seeds` give the imagined refills."""
        before = self._earned(batch)
        if self.params.reward == "instant":
            self.game.step(batch, codes)
            return self._earned(batch) - before
        expected = self._mean_earned_after(batch, codes, seeds)
        self.game.step(batch, codes)
        return expected - before

    def _mean_earned_after(self, batch: Batch, codes: np.ndarray, seeds: Seeds) -> np.ndarray:
        rows, refills = np.indices((len(codes), self.params.refills)).reshape(2, -1)
        searchable = require(self.game, Searchable, "the mean_refills reward")
        copies = searchable.copy(batch, rows, derive(seeds[rows], refills))
        self.game.step(copies, codes[rows])
        return self._earned(copies).reshape(len(codes), -1).mean(axis=1)

    def _earned(self, batch: Batch) -> np.ndarray:
        """A move's reward is the rise in this."""
        outcome = self.game.outcome(batch)
        if self.params.objective == "score":
            return outcome.score.astype(np.float64)
        won = outcome.ending == Ending.WON
        if isinstance(self.game, GoalProgress):
            return self.params.win_reward * won - self.game.goals_left(batch)
        return won.astype(np.float64)


# Moves that were played, kept to be learnt from again.


ENDED = -1


@dataclass(frozen=True)
class Transitions:
    """n moves, and the states that they join.

    before, after: int64 (n,), places in `states`; `after` is `ENDED` for an attempt's last move.
    chosen: int64 (n,), the move's place among the legal ones. rewards: float32 (n,).
    """

    states: States
    before: np.ndarray
    chosen: np.ndarray
    rewards: np.ndarray
    after: np.ndarray

    def __len__(self) -> int:
        return len(self.before)


def concatenate(parts: Sequence[Transitions]) -> Transitions:
    starts = np.cumsum([0, *(len(part.states.shapes) for part in parts[:-1])])
    placed = list(zip(parts, starts, strict=True))
    return Transitions(
        join([part.states for part in parts]),
        np.concatenate([part.before + start for part, start in placed]),
        np.concatenate([part.chosen for part in parts]),
        np.concatenate([part.rewards for part in parts]),
        np.concatenate([part.after + start * (part.after != ENDED) for part, start in placed]),
    )


class Memory:
    """The fewest of the latest rounds that hold `size` moves."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._rounds: deque[Transitions] = deque()

    def add(self, played: Transitions) -> None:
        self._rounds.append(played)
        while sum(map(len, self._rounds)) - len(self._rounds[0]) >= self._size:
            self._rounds.popleft()

    def recall(self) -> Transitions:
        return concatenate(list(self._rounds))


# Whole attempts at several levels, played ε-greedily in lockstep.


class Round(NamedTuple):
    played: Transitions
    attempts: int
    wins: int


def play_round(
    rewards: Rewards,
    network: Network,
    deals: Sequence[tuple[Level, Seeds]],
    epsilon: float,
    random: np.random.Generator,
) -> Round:
    """Each level comes with its attempts' seeds."""
    game = rewards.game
    batches = [game.reset(level, seeds) for level, seeds in deals]
    sizes = [len(seeds) for _, seeds in deals]
    attempts, borders = sum(sizes), np.cumsum(sizes)[:-1]
    seen, chosen, earned = [_states(game, batches)], [], []
    network.check(seen[0])
    while len((states := seen[-1]).codes):
        places = choose(network, states, epsilon, random)
        picks = np.where(places < 0, -1, states.move_offsets[:-1] + places)
        codes = np.split(np.append(states.codes, np.int32(WAIT))[picks], borders)
        luck = np.split(random.integers(2**64, size=attempts, dtype=np.uint64), borders)
        earned += [rewards.step(*each) for each in zip(batches, codes, luck, strict=True)]
        chosen.append(places)
        seen.append(_states(game, batches))

    # An attempt's next state lies one whole step further on.
    states = join(seen)
    is_live = np.diff(states.move_offsets) > 0
    before = np.flatnonzero(is_live)
    played = Transitions(
        states,
        before,
        np.concatenate([*chosen, np.zeros(0, np.int64)])[before],
        np.concatenate([*earned, np.zeros(0)])[before].astype(np.float32),
        np.where(is_live[before + attempts], before + attempts, ENDED),
    )
    wins = sum(int((game.outcome(batch).ending == Ending.WON).sum()) for batch in batches)
    return Round(played, attempts, wins)


def choose(
    network: Network, states: States, epsilon: float, random: np.random.Generator
) -> np.ndarray:
    """The place of a move among each state's legal ones, or -1 where there is none."""
    counts = np.diff(states.move_offsets)
    places = np.where(counts > 0, random.integers(np.maximum(counts, 1)), -1)
    greedy = np.flatnonzero((counts > 0) & (random.random(len(counts)) >= epsilon))
    if len(greedy):
        with torch.no_grad():
            places[greedy] = legal_values(network, states, greedy).argmax(dim=1).numpy()
    return places


def _states(game: Game, batches: Sequence[object]) -> States:
    return join([pack(game, positions_of(game, each, game.legal_moves(each))) for each in batches])


# The Lightning module. Each epoch plays a round, then learns from the memory.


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


# Train a Q-network on its own play, and store it as any other network.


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
    threads: int = 1,
) -> dict[str, float]:
    """Write the folder `target`, and return the last point of its curves.json."""
    if not levels:
        raise LevelcastError("a DQN has no level to train on", remedy="Add levels")
    if reason := params.unmet_need(game):
        raise LevelcastError(reason, remedy="Choose the reward `instant`")
    network = build_network(game, params, seed)
    with torch_threads(threads), torch.random.fork_rng(devices=[]), quiet_lightning():
        torch.manual_seed(stable_hash(seed, "dropout"))
        learner = QLearner(game, levels, network, params, seed)
        _trainer(logger).fit(learner)
    if not learner.unit:
        problem = f"none of the DQN's {learner.moves:,} moves was rewarded"
        raise LevelcastError(problem, remedy=_UNREWARDED[params.objective])
    network.scale(learner.unit)
    with atomic(target) as draft:
        write_network(draft, game, params, network.weights())
        write_json(draft / "curves.json", learner.curves)
    return learner.curves[-1]


def _trainer(logger: Logger | None) -> Trainer:
    return Trainer(
        accelerator="cpu",
        devices=1,
        plugins=[LightningEnvironment()],  # behave the same inside a Slurm job
        logger=logger or False,
        max_epochs=-1,
        reload_dataloaders_every_n_epochs=1,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
