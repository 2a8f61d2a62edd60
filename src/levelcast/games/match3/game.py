"""Match-3 behind the `Game` interface."""

import dataclasses
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from levelcast.core.documents import suggest, validate
from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.core.files import MOST_LEVEL_BYTES, read_text, write_text
from levelcast.core.seeds import Seeds, derive, streams
from levelcast.games.capabilities import Findings, Stage, Trials
from levelcast.games.interface import Ending, Moves, Observation, Outcome
from levelcast.games.match3 import (
    candy_crush,
    design,
    generator,
    level_file,
    records,
    stages,
    variants,
)
from levelcast.games.match3.elements import BOOSTERS, Kind
from levelcast.games.match3.engine import turn as engine
from levelcast.games.match3.engine.cells import MAX_CELLS, board_view
from levelcast.games.match3.engine.look_ahead import LOOK_AHEAD_FEATURES, look_ahead
from levelcast.games.match3.engine.move_features import MOVE_FEATURES, describe_moves
from levelcast.games.match3.engine.state import CACHE_LINE, COLOUR_BIT, COLOUR_NUMBER, STATE, Refill
from levelcast.games.match3.level import Cell, Match3Level, ScoreAttackLevel
from levelcast.games.match3.notation import write_grid, write_piece

_TO_CLEAR = (
    *(Kind.FROSTING, Kind.SWIRL, Kind.CHOCOLATE, Kind.POPCORN),
    *(Kind.CAKE, Kind.MIXER, Kind.BOMB, Kind.INGREDIENT),
)
UNEASED = -1  # in place of a colour, for `eased`
_TABLE_STREAM = 1 << 40  # beyond the rolls of any attempt, which are children of its seed too
_MOST_DEALS = 1000  # a move needs three candies alike, as about one deal in 36 has at the worst
_MOST_CLEARED = 200_000  # pieces in an attempt
_FEW_COLOURS = 3  # with more, the largest open board clears fewer in the most moves
_BYTES = np.dtype((np.void, STATE.itemsize))


class Attempts(NamedTuple):
    level: Match3Level
    states: np.ndarray


class Match3:
    name = "match3"
    rules_version = 2
    level_suffixes: tuple[str, ...] = (".yaml", ".yml", *candy_crush.SUFFIXES)
    layers: tuple = records.LAYERS
    counters: tuple = records.COUNTERS
    move_features: tuple = MOVE_FEATURES
    most_moves = level_file.MAX_MOVES
    spare_move_points = engine.LEFTOVER_MOVE_POINTS

    parse_level = staticmethod(level_file.level_from_text)
    level_text = staticmethod(level_file.level_text)
    score_attack = staticmethod(level_file.score_attack)
    generate = staticmethod(generator.generate)
    level_features = staticmethod(design.level_features)
    level_elements = staticmethod(design.level_elements)
    small_edits = staticmethod(design.small_edits)
    dials = staticmethod(variants.dials)
    edits_between = staticmethod(variants.edits_between)
    element_choices = generator.ELEMENT_CHOICES
    generate_from = staticmethod(generator.generate_from)
    variation = staticmethod(variants.variation)
    difference = staticmethod(variants.difference)

    def load_level(self, path: Path) -> Match3Level:
        try:
            if path.suffix.lower() in candy_crush.SUFFIXES:
                return candy_crush.read_level(path)
            return self.parse_level(path.stem, read_text(path, MOST_LEVEL_BYTES))
        except LevelcastError as error:
            raise error.in_file(path) from None

    def reset(self, level: Match3Level, seeds: Seeds) -> Attempts:
        if level.colours <= _FEW_COLOURS:
            _refuse_runaway_cascades(level)
        return Attempts(level, _deal(level, seeds))

    def legal_moves(self, batch: Attempts) -> Moves:
        return Moves(*engine.legal_moves(batch.states))

    def step(self, batch: Attempts, codes: np.ndarray) -> None:
        codes = np.array(codes, np.int32)
        if codes.shape != batch.states.shape:
            raise ValueError(f"{len(codes)} moves for {len(batch.states)} attempts")
        if (row := ~engine.advance(batch.states, engine.Task.STEP, codes)) >= 0:
            raise ValueError(f"move {codes[row]} is not legal in attempt {row}")

    def observe(self, batch: Attempts) -> Observation:
        return records.observe(batch.states, batch.level)

    def outcome(self, batch: Attempts) -> Outcome:
        states = batch.states
        ending = states["ending"].astype(np.uint8)
        score = states["removed" if self.is_score_attack(batch) else "score"]
        return Outcome(ending, score.copy(), states["shuffles"].copy())

    def copy(self, batch: Attempts, rows: np.ndarray, seeds: Seeds) -> Attempts:
        states = _take(batch.states, rows)
        states["random"] = seeds
        if self.is_score_attack(batch):  # a search must not read ahead in the tables
            states["refill"] = states["usual_refill"] = Refill.RANDOM
        return Attempts(batch.level, states)

    def trials_without_copies(
        self, batch: Attempts, rows: np.ndarray, codes: np.ndarray, seeds: Seeds
    ) -> Trials | None:
        if self.is_score_attack(batch):  # its copies change their refills
            return None
        if (codes := np.array(codes, np.int32)).shape != rows.shape:
            raise ValueError(f"{len(codes)} moves for {len(rows)} trials")
        trials = np.empty(len(rows), engine.TRIAL)
        trials["row"], trials["seed"] = np.arange(len(batch.states))[rows], seeds
        if (row := ~engine.try_moves(batch.states, trials, codes)) >= 0:
            raise ValueError(f"move {codes[row]} is not legal in attempt {rows[row]}")
        return Trials(trials["score"], trials["goals_left"])

    def playout(self, batch: Attempts) -> int:
        return engine.advance(batch.states, engine.Task.PLAY_OUT)

    def goals_left(self, batch: Attempts) -> np.ndarray:
        return engine.goals_left(batch.states)

    def add_moves(self, batch: Attempts, counts: np.ndarray) -> None:
        batch.states["moves_left"] += counts
        engine.advance(batch.states, engine.Task.REVIVE)

    def as_if_over(self, batch: Attempts) -> Attempts:
        """The goals and scores if no move were left, when a score level's specials would fire."""
        if not batch.states["only_score"].any():
            return batch
        states = _take(batch.states, np.arange(len(batch.states)))
        engine.advance(states, engine.Task.END)
        return Attempts(batch.level, states)

    def move_cells(self, batch: Attempts, moves: Moves) -> np.ndarray:
        return engine.move_cells(moves.codes)

    def move_stages(self, batch: Attempts, code: int) -> list[Stage]:
        if code not in engine.legal_moves(batch.states[:1])[0]:
            raise ValueError(f"move {code} is not legal")
        as_batch = functools.partial(Attempts, batch.level)
        return stages.stages(batch.level, batch.states[:1], code, as_batch)

    def describe_moves(self, batch: Attempts, moves: Moves) -> np.ndarray:
        return describe_moves(batch.states, moves.codes, moves.offsets)

    def looking_ahead(self) -> "Match3":
        return _LookingAhead()

    def restore(self, level: Match3Level, state: Observation) -> Attempts:
        states = _blank(level, len(next(iter(state.layers.values()))))
        records.overwrite(states, level, state)
        engine.refresh_legal_moves(states)
        return Attempts(level, states)

    def check(self, level: Match3Level) -> Findings:
        deals = self.reset(level, streams(0, "check", level.id, range(design.DEALS)))
        return design.check(level, self.outcome(deals))

    def draw(self, batch: Attempts, row: int) -> str:
        state = batch.states[row : row + 1]
        fields = ("kind", "colour", "count", "cover")
        kind, colour, count, cover = (board_view(state, f, batch.level.shape)[0] for f in fields)
        layers = [kind, COLOUR_NUMBER[colour], count * (kind != Kind.CHAMELEON), cover]
        return write_grid(
            [write_piece(Cell(Kind(kind), *rest)) for kind, *rest in line]
            for line in np.stack(layers, axis=-1).tolist()
        )

    def is_score_attack(self, batch: Attempts) -> bool:
        return isinstance(batch.level, ScoreAttackLevel)

    def with_move_limit(self, level: Match3Level, limit: int) -> Match3Level:
        return dataclasses.replace(level, move_limit=limit)

    def stars(self, level: Match3Level) -> tuple[int, int, int]:
        return level.stars

    def with_stars(self, level: Match3Level, stars: tuple[int, int, int]) -> Match3Level:
        # With two colours, scores can outgrow what a level's file may hold.
        one, two, three = (min(score, level_file.MAX_AMOUNT) for score in stars)
        return dataclasses.replace(level, stars=(one, two, three))

    def cells_left(self, batch: Attempts) -> np.ndarray:
        fields = ("kind", "cover", "jelly")
        kind, cover, jelly = (board_view(batch.states, f, batch.level.shape) for f in fields)
        return np.isin(kind, _TO_CLEAR) | (cover > 0) | (jelly > 0)

    def with_boosters(self, level: Match3Level, boosters: dict[str, int]) -> Match3Level:
        counts = validate(level_file.BoosterCounts, boosters, file="boosters")
        if unknown := set(counts) - set(known := ["extra_moves", *BOOSTERS]):
            name = min(unknown)
            raise LevelcastError(f"there is no booster {name!r}", remedy=suggest(name, known))
        limit = level.move_limit + counts.pop("extra_moves", 0)
        placed = tuple(sorted(level.boosters + level_file.read_boosters(counts)))
        return dataclasses.replace(level, move_limit=limit, boosters=placed)

    def save_level(self, level: Match3Level, folder: Path) -> Path:
        path = folder / f"{level.id}.yaml"
        write_text(path, self.level_text(level))
        return path


class _LookingAhead(Match3):
    """The same rules and batches, with move features that say what each move leads to."""

    move_features = LOOK_AHEAD_FEATURES

    def describe_moves(self, batch: Attempts, moves: Moves) -> np.ndarray:
        return look_ahead(batch.states, moves.codes, moves.offsets)


def colour_priorities(batch: Attempts, rows: np.ndarray) -> np.ndarray:
    """How much each colour would help the attempts at `rows`, (len(rows), the level's colours).

    Those that an order still needs rank first, then the commonest on the board.
    """
    colours = np.arange(1, batch.level.colours + 1)
    on_board = (batch.states["colour"][rows, None] == COLOUR_BIT[colours, None]).sum(axis=2)
    return on_board + MAX_CELLS * (batch.states["needed"][rows][:, colours] > 0)


@contextmanager
def eased(batch: Attempts, colours: np.ndarray, *, percent: int) -> Iterator[None]:
    """Within the block, refills favour one colour, which brings more matches and longer cascades.

    Put only the step in the block, or a player who looks ahead would foresee the help.

    Args:
        colours: (n,), each a column of `colour_priorities`, or `UNEASED`.
        percent: The share of new pieces that take the colour before any is drawn.
    """
    states, rows = batch.states, np.flatnonzero(colours != UNEASED)
    if not np.isin(colours[rows], range(batch.level.colours)).all() or not 0 <= percent <= 100:
        raise ValueError(f"cannot favour the colours {np.unique(colours[rows])} by {percent}%")
    usual = states["usual_refill"][rows]
    states["favoured"][rows], states["favour"][rows] = COLOUR_BIT[colours[rows] + 1], percent
    states["refill"][rows] = states["usual_refill"][rows] = Refill.EASED
    try:
        yield
    finally:
        states["refill"][rows] = states["usual_refill"][rows] = usual


def overwrite_rows(batch: Attempts, rows: np.ndarray, fresh: Attempts) -> None:
    batch.states.view(_BYTES)[rows] = fresh.states.view(_BYTES)


def _take(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    rows = np.arange(len(states))[rows]  # checked here, since a `take` that checks copies twice
    size = len(rows) * STATE.itemsize
    memory = np.empty(size + CACHE_LINE, np.uint8)
    aligned = memory[-memory.ctypes.data % CACHE_LINE :][:size].view(_BYTES)
    # As plain bytes, since NumPy copies records one field at a time.
    return states.view(_BYTES).take(rows, out=aligned, mode="clip").view(STATE)


def _blank(level: Match3Level, count: int) -> np.ndarray:
    return _take(records.blank_state(level), np.zeros(count, np.intp))


def _deal(level: Match3Level, seeds: Seeds) -> np.ndarray:
    """Deal each board again until it has a legal move, unless the level allows none."""
    states = _deal_once(level, seeds)
    for _ in range(_MOST_DEALS):
        dead = np.flatnonzero(states["ending"] == Ending.NO_LEGAL_MOVE)
        if not (dead.size and _allows_a_move(level)):
            break
        states[dead] = _deal_once(level, states["random"][dead])
    return states


@functools.lru_cache(maxsize=64)
def _allows_a_move(level: Match3Level) -> bool:
    deals = _deal_once(level, streams(0, "deals", "", range(_MOST_DEALS)))
    return bool((deals["ending"] != Ending.NO_LEGAL_MOVE).any())


def _deal_once(level: Match3Level, seeds: Seeds) -> np.ndarray:
    states = _blank(level, len(seeds))
    states["random"] = seeds
    if isinstance(level, ScoreAttackLevel):
        states["table"] = derive(seeds, _TABLE_STREAM)
    engine.advance(states, engine.Task.BEGIN)
    return states


@functools.lru_cache(maxsize=64)
def _refuse_runaway_cascades(level: Match3Level) -> None:
    """Play a few attempts, on seeds of their own, and count the pieces that they clear."""
    states, random = _deal(level, streams(0, "cascades", "", range(4))), np.random.default_rng(0)
    while len((moves := Moves(*engine.legal_moves(states))).codes):
        engine.advance(states, engine.Task.STEP, moves.pick(random.random(len(states))))
        if states["removed"].mean() > _MOST_CLEARED:
            raise OutOfScopeError(
                f"with {level.colours} colours, cascades clear over {_MOST_CLEARED:,} pieces, the "
                f"limit for an attempt, in {states['moves_made'].max()} of its "
                f"{level.move_limit} moves",
                place="colours",
                remedy="Use more colours, fewer moves or a smaller board",
            )
