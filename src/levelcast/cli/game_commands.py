"""The commands for a game's author."""

import typer

commands = typer.Typer()
