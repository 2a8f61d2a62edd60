"""Agents that play as a network expects players to, give up as they do, or share their lapses."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from levelcast.agents.baselines import Agent, RandomAgent, best, codes_at, move_seeds, pick
from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import require_format
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.interface import Batch, Game, Moves, Positions, positions_of
from levelcast.networks.policy import Policy
from levelcast.networks.states import move_features

QUITTING = "quitting.json"
QUITTING_FORMAT = 1

_MOVES_BANDS = (1, 2, 3, 5, 7, 11, 15, 23, 31)  # of the moves made before this one
_RETRAIN = "Train the network again"
# Streams of random numbers beyond those of the moves, which are numbered by their codes.
_QUIT, _LAPSE, _GUESS, _SIGHT = ((1 << 32) + stream for stream in range(4))


@dataclass(frozen=True)
class ImitationAgent:
    """Samples its policy's moves at `temperature`. At zero it plays the likeliest."""

    game: Game
    policy: Policy
    temperature: float = 0.0
    _evaluated: tuple[Positions, np.ndarray] | None = field(default=None, kw_only=True)

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        _, logits = self._evaluate(batch, moves)
        return codes_at(moves, pick(logits, moves, seeds, self.temperature))

    def with_logits(self, positions: Positions, logits: np.ndarray) -> Self:
        """This agent for one turn, whose logits have been worked out for it."""
        return replace(self, _evaluated=(positions, logits))

    def _evaluate(self, batch: Batch, moves: Moves) -> tuple[Positions, np.ndarray]:
        if self._evaluated:
            return self._evaluated
        positions = positions_of(self.game, batch, moves)
        return positions, self.policy.logits(positions)


@dataclass(frozen=True, kw_only=True)
class QuittingImitationAgent(ImitationAgent):
    """Makes the same moves, but abandons attempts as the players did."""

    quitting: "Quitting"

    def choose_and_quit(
        self, batch: Batch, moves: Moves, seeds: Seeds, made: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        positions, logits = self._evaluate(batch, moves)
        picks = pick(logits, moves, seeds, self.temperature)
        chances, moved = np.zeros(len(picks)), picks >= 0
        chances[moved] = self.quitting.chances(positions.features[picks[moved]], made[moved])
        return codes_at(moves, picks), uniform(derive(seeds, _QUIT)) < chances


@dataclass(frozen=True)
class CarelessAgent:
    """ε-greedy: follows `agent` with probability `strategy`, and otherwise moves at random."""

    agent: Agent
    strategy: float

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        meant = self.agent.choose(batch, moves, seeds)
        guessed = RandomAgent().choose(batch, moves, derive(seeds, _GUESS))
        return np.where(uniform(derive(seeds, _LAPSE)) < self.strategy, meant, guessed)


@dataclass(frozen=True)
class OverlookingAgent:
    """Notices each move with probability `sight`, and always at least one. Picks among those."""

    agent: ImitationAgent
    sight: float

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        obscurity = uniform(move_seeds(moves, derive(seeds, _SIGHT)))
        noticed, plainest = obscurity < self.sight, best(-obscurity, moves.offsets)
        noticed[plainest[plainest >= 0]] = True
        logits = self.agent.policy.logits(positions_of(self.agent.game, batch, moves))
        logits = np.where(noticed, logits, -np.inf)
        return codes_at(moves, pick(logits, moves, seeds, self.agent.temperature))


@dataclass(frozen=True)
class Quitting:
    """The probability of giving up after a move: a logistic regression on one-hot inputs.

    `weights` has an entry for each value of each input, and `sizes` counts each input's values.
    """

    sizes: tuple[int, ...]
    weights: np.ndarray
    intercept: float

    def chances(self, features: np.ndarray, made: np.ndarray) -> np.ndarray:
        """features: of the moves played, (n, features). made: the moves before each, (n,)."""
        log_odds = self.intercept + self.weights[active_inputs(self.sizes, features, made)].sum(1)
        return np.exp(-np.logaddexp(0, -log_odds))


class _QuittingFile(Model):
    format: int
    intercept: float | None  # none where players do not give up
    weights: dict[str, list[float]]


def input_sizes(game: Game) -> dict[str, int]:
    sizes = {feature.name: feature.size for feature in move_features(game)}
    return sizes | {"moves made": len(_MOVES_BANDS) + 1}


def active_inputs(sizes: tuple[int, ...], features: np.ndarray, made: np.ndarray) -> np.ndarray:
    """Where each row's one-hot inputs are one, (n, len(sizes))."""
    values = np.column_stack([features, np.searchsorted(_MOVES_BANDS, made, side="right")])
    return values + np.cumsum([0, *sizes[:-1]])


def write_quitting(folder: Path, game: Game, model: Quitting | None) -> None:
    """`model` is None for players who do not give up."""
    intercept, weights = None, {}
    if model is not None:
        parts = np.split(model.weights, np.cumsum(model.sizes[:-1]))
        weights = {name: part.tolist() for name, part in zip(input_sizes(game), parts, strict=True)}
        intercept = model.intercept
    stored = _QuittingFile(format=QUITTING_FORMAT, intercept=intercept, weights=weights)
    write_json(folder / QUITTING, stored.model_dump())


def read_quitting(folder: Path, game: Game) -> Quitting | None:
    file = folder / QUITTING
    if not file.is_file():
        raise LevelcastError(
            "is missing, and an agent with gives_up needs it", file=file, remedy=_RETRAIN
        )
    document = read_json(file)
    require_format(document.get("format"), QUITTING_FORMAT, file, remedy=_RETRAIN)
    stored, sizes = validate(_QuittingFile, document, file=file), input_sizes(game)
    if stored.intercept is None:
        return None
    if {name: len(weights) for name, weights in stored.weights.items()} != sizes:
        problem = "was fitted on other move features than the game has"
        remedy = f"{_RETRAIN} on this game"
        raise LevelcastError(problem, file=file, place="weights", remedy=remedy)
    weights = np.concatenate([stored.weights[name] for name in sizes])
    return Quitting(tuple(sizes.values()), weights, stored.intercept)
