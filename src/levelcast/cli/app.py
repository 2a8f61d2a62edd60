"""The commands. Each imports what it needs when it runs, so that all of them start quickly."""

import io
import sys
from typing import NoReturn

import typer

from levelcast.cli import (
    design_commands,
    game_commands,
    level_commands,
    study_commands,
    table_commands,
)
from levelcast.cli.extras import WORKFLOW_MODULES, missing_extra
from levelcast.cli.garbage import collect_rarely
from levelcast.cli.output import BAD_INPUT, complain
from levelcast.core.errors import LevelcastError

app = typer.Typer(
    help="Forecast how many players will pass a puzzle level.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (level_commands, design_commands, table_commands, game_commands, study_commands):
    app.add_typer(group.commands)


def main() -> None:
    collect_rarely()
    # Windows encodes piped output in a code page that may lack the letters of a level's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except LevelcastError as error:
        _stop(error)
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in WORKFLOW_MODULES:
            raise
        _stop(missing_extra(module))


def _stop(error: LevelcastError) -> NoReturn:
    complain("error", str(error))
    raise SystemExit(BAD_INPUT) from None
