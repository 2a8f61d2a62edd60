"""Tetris with skill-based help, for a person or a simulated player."""

from collections.abc import Sequence

import numpy as np

from levelcast.adapt.skill.help import RATES, SkillHelp
from levelcast.adapt.skill.model import SkillModel
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash
from levelcast.games.arcade.tetris.board import ROWS
from levelcast.games.arcade.tetris.game import Tetris
from levelcast.games.arcade.tetris.state import FEATURES

_HEIGHT = FEATURES.index("height")


def columns_of(features: Sequence[str]) -> np.ndarray:
    """Where the named features are in a trace."""
    for name in (name for name in features if name not in FEATURES):
        remedy = "Use a model that was fitted to games of Tetris"
        raise LevelcastError(f"Tetris has no feature {name!r}", place="features", remedy=remedy)
    return np.array([FEATURES.index(name) for name in features])


def stack_is_high(step: np.ndarray) -> bool:
    """A verdict waits for the stack to pass a third of the board."""
    return bool(3 * step[_HEIGHT] > ROWS)


class HelpedGame(Tetris):
    """Without a model it is the plain game. `frame` never shows which it is."""

    def __init__(
        self,
        seed: int,
        model: SkillModel | None = None,
        *,
        rates: Sequence[float] = RATES,
        reclassify: int | None = None,
        look_ahead: bool = True,
    ) -> None:
        super().__init__(seed)
        self.verdicts: list[tuple[int, str]] = []  # each new tier, with the pieces placed by then
        self.chosen: list[int] = []  # the pieces that help chose, as rows of the trace
        self._look_ahead = look_ahead
        self._help: SkillHelp | None = None
        if model:
            luck = stable_hash(seed, "tetris help")
            self._help = SkillHelp(model, seed=luck, rates=rates, reclassify=reclassify)
        self._columns = columns_of(model.features if model else ())

    @property
    def helped(self) -> bool:
        """Whether help is on, even if none has been given."""
        return self._help is not None

    @property
    def tier(self) -> str | None:
        return self.verdicts[-1][1] if self.verdicts else None

    def choose_next(self, drawn: int, step: np.ndarray) -> int:
        if self._help is None:
            return drawn
        self._help.observe(step[self._columns].tolist(), ready=stack_is_high(step))
        if (tier := self._help.tier) and tier != self.tier:
            self.verdicts.append((self.pieces, tier))
        if not self._help.should_help():
            return drawn
        self.chosen.append(self.pieces + 1)
        return self._help.pick(self.piece_merits(look_ahead=self._look_ahead))
