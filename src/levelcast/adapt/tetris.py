"""A game of Tetris with skill-based help, and its record."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, StringConstraints, model_validator

from levelcast.adapt import tetris_rules as rules
from levelcast.adapt.records import ArcadeRecord, Rating
from levelcast.adapt.skill import ShortfallModel, SkillModel
from levelcast.adapt.skill_help import RATES, SkillHelp
from levelcast.adapt.tetris_rules import CELLS, COLUMNS, FEATURES, NAMES, NUMBERS, ROWS, TOP_ROWS
from levelcast.core.documents import Model, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.formats import ARCADE_RECORD_FORMAT
from levelcast.core.seeds import generator, stable_hash

GAMES, HELPED_GAMES = (1, 2, 3, 4), (2, 4)  # of Lora's blind study
JUDGEMENT = ("placement_stake", "placement_shortfall")  # the columns that `judged` adds
ALL_KEYS = sum(rules.Key)
_CELL_NAMES = np.array([".", *NAMES])
_DRAWN_AT_ONCE = 256
_HEIGHT = FEATURES.index("height")


class Tetris:
    """One game. `frame` never shows whether help is on.

    Args:
        seed: Fixes every piece that help does not choose.
        model: Classifies the player. Without one, it is the plain game.
        rates, reclassify: As for `SkillHelp`.
        look_ahead: Whether help places the falling piece before it ranks the next ones.
    """

    def __init__(
        self,
        seed: int,
        model: SkillModel | None = None,
        *,
        rates: Sequence[float] = RATES,
        reclassify: int | None = None,
        look_ahead: bool = True,
    ) -> None:
        self.seed, self._look_ahead = seed, look_ahead
        self.verdicts: list[tuple[int, str]] = []  # each new tier, with the pieces placed by then
        self.chosen: list[int] = []  # the pieces that help chose, as rows of the trace
        self._help: SkillHelp | None = None
        if model:
            help_seed = stable_hash(seed, "tetris help")
            self._help = SkillHelp(model, seed=help_seed, rates=rates, reclassify=reclassify)
        self._columns = columns_of(model.features if model else ())
        self.state = np.zeros(1, rules.STATE)
        self._now, self._last_step = self.state[0], self.state["step"].view(np.int64)
        self._judged_board = np.zeros(ROWS, np.int64)  # one piece behind the game's
        self._steps: list[np.ndarray] = []
        self._random = generator(seed, "tetris pieces")
        self._drawn: list[int] = []
        rules.start(self.state, self._draw())
        self._now["next_piece"] = self._draw()

    @property
    def helped(self) -> bool:
        """Whether help is on, even if none has been given."""
        return self._help is not None

    @property
    def tier(self) -> str | None:
        return self.verdicts[-1][1] if self.verdicts else None

    @property
    def over(self) -> bool:
        return bool(self._now["over"])

    @property
    def score(self) -> int:
        return int(self._now["score"])

    @property
    def pieces(self) -> int:
        """How many have been placed."""
        return len(self._steps)

    def advance(self, ticks: Iterable[int]) -> None:
        """Play a tick for each sum of keys that are down. Ticks after the end do nothing."""
        ticks = list(ticks)
        for keys in ticks:
            if not 0 <= keys <= ALL_KEYS:
                raise LevelcastError(f"{keys} is no sum of keys", remedy=f"Send 0 to {ALL_KEYS}")
        for keys in ticks:
            if not self.over and rules.press(self.state, int(keys)):
                self.deal()

    def deal(self) -> None:
        """After a piece has locked, trace it and show a new next piece."""
        self._steps.append(self._last_step.copy())
        if not self.over:
            # Drawn even if it is replaced, so that the pieces after it stay the same.
            self._now["next_piece"] = self._choose_next(self._draw(), self._steps[-1])

    def piece_merits(self, *, look_ahead: bool) -> list[int]:
        return rules.piece_merits(self._now["board"], self._now["piece"], look_ahead).tolist()

    def trace(self) -> np.ndarray:
        """A row of FEATURES for each piece placed."""
        return np.array(self._steps, np.int64).reshape(-1, len(FEATURES))

    def frame(self) -> dict[str, Any]:
        """All that a player sees. A cell is its row, from the top, and its column."""
        now = self._now
        level, ghost_row = rules.outlook(self.state)
        cells = CELLS[now["piece"], now["rotation"]][: 0 if self.over else None]
        return {
            "board": ["".join(row) for row in _CELL_NAMES[now["colours"]]],
            "piece": NAMES[now["piece"]],
            "cells": np.add(cells, (now["row"], now["column"])).tolist(),
            "ghost": np.add(cells, (ghost_row, now["column"])).tolist(),
            "next": None if self.over else NAMES[now["next_piece"]],
            "next_cells": [] if self.over else CELLS[now["next_piece"], 0].tolist(),
            "score": self.score,
            "lines": int(now["lines"]),
            "level": level,
            "over": self.over,
        }

    def _draw(self) -> int:
        if not self._drawn:
            self._drawn = self._random.integers(rules.PIECES, size=_DRAWN_AT_ONCE).tolist()
        return self._drawn.pop()

    def _choose_next(self, drawn: int, step: np.ndarray) -> int:
        if self._help is None:
            return drawn
        numbers = step.tolist() + rules.judge(self._judged_board, step[None])[0].tolist()
        features = [numbers[column] for column in self._columns]
        self._help.observe(features, ready=is_ready(self._help.model, numbers))
        if (tier := self._help.tier) and tier != self.tier:
            self.verdicts.append((self.pieces, tier))
        if not self._help.should_help():
            return drawn
        self.chosen.append(self.pieces + 1)
        return self._help.pick(self.piece_merits(look_ahead=self._look_ahead))


def judged(trace: np.ndarray) -> np.ndarray:
    """A trace with the columns of JUDGEMENT added, up to any piece that does not fit."""
    judgement = rules.judge(np.zeros(ROWS, np.int64), trace)
    return np.hstack([trace[: len(judgement)], judgement])


def columns_of(features: Sequence[str]) -> list[int]:
    """Where the named features are in a judged trace."""
    for name in (name for name in features if name not in FEATURES + JUDGEMENT):
        remedy = "Use a model that was fitted to games of Tetris"
        raise LevelcastError(f"Tetris has no feature {name!r}", place="features", remedy=remedy)
    return [(FEATURES + JUDGEMENT).index(name) for name in features]


def is_ready(model: SkillModel, step: Sequence[float]) -> bool:
    """Lora's vote waits for the stack to pass a third of the board."""
    return isinstance(model, ShortfallModel) or bool(3 * step[_HEIGHT] > ROWS)


# The record of a game: its trace and the player's rating.

_PIECES = ("piece", "next_piece")

Piece = Literal["I", "O", "T", "S", "Z", "J", "L"]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Change = Annotated[int, Field(ge=-ROWS * COLUMNS, le=ROWS * COLUMNS)]
Row = Annotated[str, StringConstraints(pattern=rf"^[.#]{{{COLUMNS}}}$")]


class Step(Model):
    """One piece. docs/experiments.md explains each key."""

    piece: Piece
    next_piece: Piece
    row: Annotated[int, Field(ge=0, lt=ROWS)]
    column: Annotated[int, Field(ge=0, lt=COLUMNS)]
    rotation: Annotated[int, Field(ge=0, le=3)]
    points: Count
    best_points: Count
    score: Count
    lines: Count
    level: Count
    height: Annotated[int, Field(ge=0, le=ROWS)]
    merit_lost: Count
    holes_made: Change
    roughness_made: Change
    rows_too_high: Change
    ticks: Count
    presses: Count
    first_key: Count
    last_key: Count
    net_first_key: Count
    net_last_key: Count
    top_rows: Annotated[tuple[Row, ...], Field(min_length=TOP_ROWS, max_length=TOP_ROWS)]
    chosen: bool

    def features(self) -> list[int]:
        values = dict(self) | {name: NAMES.index(getattr(self, name)) for name in _PIECES}
        cells = [int(cell == "#") for cell in "".join(self.top_rows)]
        return [values[name] for name in NUMBERS] + cells


class TetrisRecord(ArcadeRecord):
    format: int
    participant: Annotated[str, StringConstraints(min_length=1, max_length=200)]
    number: Annotated[int, Field(ge=GAMES[0], le=GAMES[-1])] | None  # None outside the blind study
    seed: NonNegativeInt
    helped: bool
    tier: str | None
    finished: bool
    rating: Rating | None
    steps: tuple[Step, ...]

    @model_validator(mode="after")
    def _check_placements(self) -> Self:
        if (sound := len(judged(self.trace()))) < len(self.steps):
            raise ValueError(f"steps.{sound} does not fit the board. Move the file away")
        return self

    @classmethod
    def of(cls, game: Tetris, *, participant: str, number: int | None) -> Self:
        rows = enumerate(game.trace().tolist())
        document = {
            "format": ARCADE_RECORD_FORMAT,
            "participant": participant,
            "number": number,
            "seed": game.seed,
            "helped": game.helped,
            "tier": game.tier,
            "finished": game.over,
            "rating": None,
            "steps": [_step(row) | {"chosen": index in game.chosen} for index, row in rows],
        }
        return validate(cls, document)

    @property
    def name(self) -> str:
        return f"{stable_hash(self.participant, self.number, self.seed):016x}"

    @property
    def score(self) -> int:
        return self.steps[-1].score if self.steps else 0

    def trace(self) -> np.ndarray:
        """As the game gave it."""
        rows = [step.features() for step in self.steps]
        return np.array(rows, np.int64).reshape(-1, len(FEATURES))


def _step(features: list[int]) -> dict[str, object]:
    numbers = dict(zip(NUMBERS, features, strict=False))
    cells = np.reshape(features[len(NUMBERS) :], (TOP_ROWS, COLUMNS))
    return {
        **numbers,
        **{name: NAMES[numbers[name]] for name in _PIECES},
        "top_rows": ["".join(".#"[cell] for cell in row) for row in cells],
    }
