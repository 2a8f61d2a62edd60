"""`levelcast check-data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from levelcast.cli.options import Json
from levelcast.cli.output import print_json, print_table, print_wrapped, writing
from levelcast.cli.tables import with_table_options

if TYPE_CHECKING:
    from levelcast.telemetry.ingest import IngestConfig
    from levelcast.telemetry.params import TableSettings

_EXAMPLES_SHOWN, _ELEMENTS_SHOWN = 3, 8


@with_table_options
def check_data(
    settings: "TableSettings",
    folder: Annotated[
        Path | None,
        typer.Argument(help="Holds levels/, attempts and moves. By default, data.folder."),
    ] = None,
    whole: Annotated[bool, typer.Option("--all", help="Read every row, not a sample.")] = False,
    html: Annotated[Path | None, typer.Option(help="Also write the report as a page.")] = None,
    as_json: Json = False,
) -> None:
    """Count what is wrong with a study's data, as the workflow would before training."""
    from levelcast.core.build import build_stamp
    from levelcast.telemetry.ingest import examine
    from levelcast.telemetry.quality import stop_if_too_faulty, write_page

    folder = folder or settings.data.folder
    report = examine(_config(folder, settings), folder, sample=not whole)
    if html:
        with writing(html):
            write_page(report, html, build_stamp())
    if as_json:
        print_json(report)
    else:
        _print_findings(report)
    stop_if_too_faulty(report, folder)


def _config(folder: Path, settings: "TableSettings") -> "IngestConfig":
    """The levels as the rule `check_levels` would take them."""
    from levelcast.games.registry import game_of, level_files, load_game, usual_game
    from levelcast.pipeline.played import PlayedLevels
    from levelcast.telemetry.file_formats import find_table
    from levelcast.telemetry.ingest import IngestConfig
    from levelcast.telemetry.releases import TABLE, LevelFiles, read_releases

    if settings.game:
        game = load_game(settings.game)
    else:
        game = game_of(level_files(folder / "levels", usual_game().level_suffixes)[0])
    files = LevelFiles(game, folder / "levels", settings.data.last_level)
    histories, copies = {}, {}
    if settings.study and folder.resolve() == settings.data.folder.resolve():
        played = PlayedLevels(settings.study, game)
        histories = played.load(files.current, files.left_out, settings.data.last_level)
        copies = played.files
    table = find_table(folder, TABLE)
    catalogue = files.catalogue(read_releases(table, settings.tables) if table else [], histories)
    kept = {name: game.load_level(copies[name]) for name in catalogue.old if name not in files.old}
    return IngestConfig(
        game,
        files.levels | kept,
        settings.telemetry,
        settings.tables,
        settings.quality,
        list(files.left_out),
        catalogue,
        histories=histories,
    )


def _print_findings(report: dict[str, Any]) -> None:
    from levelcast.telemetry.quality import describe, number, percent, statement

    usable, findings = report["usable"], report["findings"]
    print_wrapped(report["reading"])
    print_wrapped(
        f"Usable{' in this sample' if report['sampled'] else ''}: {usable['attempts']:,} attempts "
        f"on {usable['played_levels']:,} of {usable['levels']:,} levels, and "
        f"{number(usable['moves'] or 0)} moves."
    )
    print()
    lines = [
        [
            found["title"],
            *map(number, (found["count"], found["of"])),
            *map(percent, (found["share"], found["limit"])),
            "too much" if found["too_much"] else "",
        ]
        for found in findings
        if found["of"]
    ]
    print_table(["kind", "found", "of", "share", "limit", ""], lines, words=["kind", ""])
    for found in findings:
        if found["count"] and found["group"] != "design":
            print()
            print_wrapped(f"{statement(found)}. {found['effect']}.")
            for example in found["examples"][:_EXAMPLES_SHOWN]:
                print_wrapped(f"  {describe(example)}", indent="    ")
    rejected = report["rejected"]
    _print_rejected("on levels with", {row["element"]: row for row in rejected["by_element"]})
    _print_rejected(
        "at cells with", {f"{row['layer']} {row['value']}": row for row in rejected["by_cell"]}
    )
    for note in report["notes"]:
        print()
        print_wrapped(note)
    if report["sampled"]:
        print()
        print_wrapped("A sample cannot show every kind of fault. --all reads the whole data.")


def _print_rejected(heading: str, rows: dict[str, dict[str, Any]]) -> None:
    from levelcast.telemetry.quality import number, percent

    lines = [
        [
            name,
            *map(number, (row["moves"], row["rejected"])),
            *map(percent, (row["share"], row["share_elsewhere"])),
        ]
        for name, row in rows.items()
        if row["rejected"]
    ]
    if lines:
        print()
        headings = [heading, "moves", "illegal", "share", "elsewhere"]
        print_table(headings, lines[:_ELEMENTS_SHOWN], words=[heading])
