"""Tetris in the arcade."""

from pathlib import Path
from typing import ClassVar, Literal, get_args

from levelcast.adapt.skill.help import RATES, SkillHelp
from levelcast.adapt.skill.model import SkillModel
from levelcast.adapt_study.tetris.helped_game import HelpedGame, columns_of
from levelcast.adapt_study.tetris.models import default_model
from levelcast.adapt_study.tetris.params import TetrisParams
from levelcast.adapt_study.tetris.records import TetrisRecord, write_record
from levelcast.core.errors import LevelcastError
from levelcast.games.arcade.tetris.rules import TICKS_PER_SECOND
from levelcast.games.arcade.tetris.state import Key
from levelcast.studio.arcade.play import Json, Play
from levelcast.studio.errors import ConflictError

Mode = Literal["help", "reclassify", "plain"]


def load_model(path: Path) -> SkillModel:
    """Refused now if it cannot help in Tetris, and not in the middle of somebody's study."""
    model = SkillModel.load(path)
    try:
        columns_of(model.features)
        SkillHelp(model)
    except LevelcastError as error:
        raise error.in_file(path) from None
    return model


def prepare(model: SkillModel | None) -> Json:
    """Compile all that play needs, and describe the game. A stall at the first help would show."""
    model = model or default_model()
    rehearsal = HelpedGame(0, model)
    rehearsal.advance([Key.HARD_DROP])
    rehearsal.piece_merits(look_ahead=True)
    rehearsal.frame()
    return {
        "ticks_per_second": TICKS_PER_SECOND,
        "keys": TetrisPlay.keys,
        "modes": get_args(Mode),
        "rates": dict(zip(model.tiers, RATES, strict=True)),
    }


class TetrisPlay(Play):
    keys: ClassVar = {name.lower(): int(key) for name, key in Key.__members__.items()}
    game: HelpedGame
    number: int | None = None  # in the blind study

    def __init__(
        self, participant: str, folder: Path, mode: Mode, model: SkillModel | None
    ) -> None:
        super().__init__(participant, folder)
        model = None if mode == "plain" else model or default_model()
        reclassify = TetrisParams().reclassify if mode == "reclassify" else None
        self.game = HelpedGame(self.seed, model, reclassify=reclassify)

    def view(self) -> Json:
        return super().view() | {"help": self._help()}

    def _help(self) -> Json | None:
        game = self.game
        placed = sum(row < game.pieces for row in game.chosen)
        return {"tier": game.tier, "pieces": placed} if game.helped else None

    def _write(self, rating: int | None) -> Path | None:
        if not self.game.pieces:
            return None
        record = TetrisRecord.of(self.game, participant=self.participant, number=self.number)
        return write_record(self.folder, record.rated(rating))

    def _summary(self, saved: Path | None) -> Json:
        return {"saved": saved and saved.name, "pieces": self.game.pieces}


class BlindPlay(TetrisPlay):
    """A game of the study. Nothing that it answers says whether help is on."""

    def __init__(
        self, participant: str, folder: Path, mode: Mode, model: SkillModel | None, number: int
    ) -> None:
        super().__init__(participant, folder, mode, model)
        self.number = number

    def rate(self, rating: int) -> None:
        raise ConflictError("this game is part of a study", remedy="Rate it through the study")

    def _help(self) -> None:
        return None
