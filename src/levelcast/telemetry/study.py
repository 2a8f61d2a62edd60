"""What a study's raw tables are held against."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from levelcast.games.interface import Game, Level
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.quality.params import QualityParams

Assign = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class Study:
    """`left_out` names levels that exist but are not in the study. `assign` gives attempts on a
    level's old versions to those versions. `recordings` is the studio's folder of attempts.
    """

    game: Game
    levels: Mapping[str, Level]
    params: TelemetryParams
    quality: QualityParams
    left_out: Collection[str] = ()
    assign: Assign | None = None
    recordings: Path | None = None
    synthetic: bool = False
