"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from levelcast.core.counts import MOST_ATTEMPTS

Levels = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Level files, or folders of them.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Boosters = Annotated[
    list[str] | None,
    typer.Option(
        "--booster",
        metavar="NAME[=N]",
        help="Start with extra_moves, or a special such as striped or colour_bomb. Repeatable.",
    ),
]
LevelFile = Annotated[Path, typer.Argument(help="A level file.")]
ForecasterFolder = Annotated[
    Path | None,
    typer.Option(help="A forecaster's folder. By default, that of the study in params.yaml."),
]
Attempts = Annotated[
    int | None,
    typer.Option(
        min=1, max=MOST_ATTEMPTS, help="In all. By default, as many as in the calibration."
    ),
]
