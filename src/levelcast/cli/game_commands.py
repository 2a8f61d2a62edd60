"""The commands for a game's author."""

from typing import Annotated

import typer

from levelcast.cli.options import Json, Levels

commands = typer.Typer()


@commands.command()
def check_game(
    paths: Levels,
    game: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, the game in your settings.")
    ] = None,
    levels: Annotated[int, typer.Option(min=1, help="How many of the levels to play.")] = 5,
    as_json: Json = False,
) -> None:
    """Test that a game keeps to the interface, and name what it cannot support."""
    from levelcast.cli.check_game import check_own_game

    check_own_game(paths, game, levels=levels, as_json=as_json)
