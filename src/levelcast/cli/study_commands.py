"""The commands that make a study and look after it."""

from pathlib import Path
from typing import Annotated

import typer

from levelcast.cli.options import Json
from levelcast.cli.output import complain, writing
from levelcast.core.failures import CRASHED

commands = typer.Typer()


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is not there.")],
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from a preset, such as smoke.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a study for Snakemake and DVC, or renew its workflow after an upgrade."""
    from levelcast.cli.init import init_folder

    init_folder(folder, preset, as_json=as_json)


@commands.command()
def preset(name: Annotated[str, typer.Argument(help="One of workflow/presets/.")]) -> None:
    """Write a preset into params.yaml, where DVC can see it."""
    from levelcast.stages.study.presets import PARAMS, write_preset

    with writing(PARAMS):
        write_preset(name)
    print(f"{PARAMS} now has the preset {name}.")


@commands.command()
def mlflow(
    port: Annotated[int, typer.Option(min=1, max=65535, help="On this computer only.")] = 5000,
) -> None:
    """Serve MLflow's pages for the runs of this study."""
    from levelcast.cli.mlflow_pages import serve

    raise typer.Exit(CRASHED if serve(port) else 0)


@commands.command(hidden=True)
def identify() -> None:
    """Note which levelcast is installed. The first stage of a study's dvc.yaml runs this."""
    from levelcast.scaffold.identity import IDENTITY, write_identity

    with writing(IDENTITY):
        for warning in write_identity():
            complain("warning", warning)
