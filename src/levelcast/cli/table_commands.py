"""The commands that read tables of players' attempts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from levelcast.cli.commands import Json
from levelcast.cli.output import print_rows
from levelcast.core.documents import MOST_COHORTS

if TYPE_CHECKING:
    from levelcast.cli.tables import TableSettings

commands = typer.Typer()

_PANEL = "How your tables are written (by default, as params.yaml says)"

Table = Annotated[
    Path,
    typer.Argument(
        help="Players' attempts or events: CSV, JSON Lines, Parquet or Excel, or a folder."
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="OURS=YOURS",
        help="Such as level=stage_no. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
Events = Annotated[
    list[str] | None,
    typer.Option(
        "--event",
        metavar="NAME=KIND",
        help="What an event or outcome means: start, win, loss, quit, end or ignore. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
Rows = Annotated[
    str | None,
    typer.Option(
        help="oldest_first or newest_first, where no time decides.", rich_help_panel=_PANEL
    ),
]
Dates = Annotated[
    str | None, typer.Option(help="day_first or month_first.", rich_help_panel=_PANEL)
]
Decimal = Annotated[str | None, typer.Option(help="point or comma.", rich_help_panel=_PANEL)]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1251.", rich_help_panel=_PANEL)]
Tolerate = Annotated[
    float | None,
    typer.Option(min=0, max=1, metavar="SHARE", help="Allow this share of each kind of fault."),
]


@commands.command()
def rates(
    table: Table,
    columns: Columns = None,
    events: Events = None,
    rows: Rows = None,
    dates: Dates = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    tolerate: Tolerate = None,
    as_json: Json = False,
) -> None:
    """Give the players' pass rate on each level, with a 95% interval."""
    settings = _settings(columns, events, rows, dates, decimal, encoding, tolerate)
    with settings.judged(table) as judged:
        found = [rate._asdict() for rate in judged.rates]
    if not judged.attempts.has_counts:
        found = [
            row | dict.fromkeys(("attempts", "wins", "low", "high", "players")) for row in found
        ]
    print_rows(found, tuple(found[0]), as_json=as_json)


@commands.command()
def cohorts(
    table: Table,
    count: Annotated[
        int | None,
        typer.Option(
            min=2, max=MOST_COHORTS, help="How many cohorts. By default, the elbow decides."
        ),
    ] = None,
    played_share: Annotated[
        float, typer.Option(help="The share of the levels that a player must have tried.")
    ] = 0.25,
    columns: Columns = None,
    events: Events = None,
    rows: Rows = None,
    dates: Dates = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    tolerate: Tolerate = None,
    as_json: Json = False,
) -> None:
    """Find the kinds of player in a table of attempts, or say what it lacks."""
    from levelcast.cli.tables import cohorts_of_table

    settings = _settings(columns, events, rows, dates, decimal, encoding, tolerate)
    found = cohorts_of_table(table, settings, count=count, played_share=played_share)
    print_rows(found, ("cohort", "players", "share", "rate"), as_json=as_json)


@commands.command()
def calibrate(
    players: Annotated[Path, typer.Option(metavar="TABLE", help="The players' attempts.")],
    agent: Annotated[Path, typer.Option(metavar="TABLE", help="Your bot's, in the same form.")],
    fewest_players: Annotated[
        int, typer.Option(min=1, help="A level with fewer is forecast, and not learnt from.")
    ] = 10,
    columns: Columns = None,
    events: Events = None,
    rows: Rows = None,
    dates: Dates = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    tolerate: Tolerate = None,
    as_json: Json = False,
) -> None:
    """Turn your own bot's pass rates into forecasts, and check them by cross-validation."""
    from levelcast.cli.tables import calibrate_tables

    settings = _settings(columns, events, rows, dates, decimal, encoding, tolerate)
    calibrate_tables(players, agent, settings, fewest_players=fewest_players, as_json=as_json)


@commands.command()
def check_data(
    folder: Annotated[
        Path | None,
        typer.Argument(help="Holds levels/, attempts and moves. By default, data.folder."),
    ] = None,
    whole: Annotated[bool, typer.Option("--all", help="Read every row, not a sample.")] = False,
    html: Annotated[Path | None, typer.Option(help="Also write the report as a page.")] = None,
    columns: Columns = None,
    events: Events = None,
    rows: Rows = None,
    dates: Dates = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    tolerate: Tolerate = None,
    as_json: Json = False,
) -> None:
    """Count what is wrong with a study's data, as the workflow would before training."""
    from levelcast.cli.tables import check_folder

    settings = _settings(columns, events, rows, dates, decimal, encoding, tolerate)
    check_folder(folder, settings, whole=whole, html=html, as_json=as_json)


def _settings(
    columns: list[str] | None,
    events: list[str] | None,
    rows: str | None,
    dates: str | None,
    decimal: str | None,
    encoding: str | None,
    tolerate: float | None,
) -> "TableSettings":
    from levelcast.cli.tables import read_settings

    found = read_settings()
    layout = found.tables.with_options(
        columns, events, rows=rows, dates=dates, decimal=decimal, encoding=encoding
    )
    quality = found.quality.tolerating(tolerate)
    return found.model_copy(update={"tables": layout, "quality": quality})
