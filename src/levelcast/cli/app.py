"""The commands. Each imports what it needs when it runs, so that all of them start quickly."""

import typer

from levelcast.cli import design_commands, level_commands, table_commands
from levelcast.cli.output import BAD_INPUT, complain
from levelcast.core.errors import LevelcastError

app = typer.Typer(
    help="Forecast how many players will pass a puzzle level.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (level_commands, design_commands, table_commands):
    app.add_typer(group.commands)


def main() -> None:
    try:
        app()
    except LevelcastError as error:
        complain("error", str(error))
        raise SystemExit(BAD_INPUT) from None
