"""`levelcast studio`, `init`, `preset`, `mlflow` and `identify`, which look after a study."""

import contextlib
import os
import shlex
import subprocess
import sys
import time
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from levelcast.cli.options import (
    PARAMS,
    ForecasterFolder,
    Json,
    ReferencePlayer,
    chosen_folder,
    warn_if_unbuilt,
)
from levelcast.cli.output import (
    INSTALL_WORKFLOW,
    complain,
    missing_extra,
    print_json,
    printable,
    writing,
)
from levelcast.core.errors import CRASHED, LevelcastError


def studio(
    folder: Annotated[Path, typer.Argument(help="A study, or a folder of levels.")] = Path(),
    forecaster: ForecasterFolder = None,
    agent: ReferencePlayer = None,
    skill_model: Annotated[
        Path | None, typer.Option(help="Judges players of Tetris. By default, the one that ships.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On this computer only.")] = 8765,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only serve the page.")] = False,
) -> None:
    """Edit, forecast, watch and play levels in a browser, or play Tetris and the shooter."""
    import webbrowser

    from levelcast.studio.app import create_app, running

    study, levels = locate(folder)
    forecaster = chosen_folder(forecaster, agent, study)
    if not (forecaster or agent):
        warn_if_unbuilt(study)
    with running(create_app(study, levels, forecaster, skill_model, agent), port) as address:
        print(f"The studio is at {address} (Ctrl+C stops it)", flush=True)
        if not no_browser:
            webbrowser.open(address)
        with contextlib.suppress(KeyboardInterrupt):
            while True:  # on Windows, Ctrl+C ends a sleep but not a wait for a lock
                time.sleep(3600)


def locate(folder: Path) -> tuple[Path, Path]:
    """The study and its levels, given either. Levels that lie in no study stand for one."""
    from levelcast.studio.app import levels_folder

    if not folder.is_dir():
        raise LevelcastError("no such folder", file=folder, remedy="Name a folder of levels")
    folder = folder.resolve()
    studies = (each for each in (folder, *folder.parents) if (each / PARAMS).is_file())
    study = next(studies, None)
    if folder == study or levels_folder(folder).is_dir():
        return study or folder, levels_folder(folder)
    return study or folder, folder


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is not there.")],
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from a preset, such as smoke.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a study for Snakemake and DVC, or renew its workflow after an upgrade."""
    from levelcast.pipeline.scaffold import init_study

    with writing(folder):
        changes = init_study(folder, preset)
    if not all(map(find_spec, ("snakemake", "dvc"))):
        changes.warnings.append(f"running a study needs the `workflow` extra. {INSTALL_WORKFLOW}")
    if as_json:
        print_json({"study": str(folder.resolve()), **asdict(changes)})
        return

    if "Snakefile" in changes.created:
        print(f"Made a study in {printable(str(folder))}. Its README.md says how to go on:\n")
        print(f"  cd {printable(shlex.quote(str(folder)))}")
        print("  snakemake --cores all    # or: dvc repro")
    elif changes.created or changes.updated:
        print(f"Wrote {', '.join([*changes.created, *changes.updated])}.")
    else:
        print("The study is up to date.")
    if changes.kept:
        print(f"Kept your own {', '.join(changes.kept)}.")
    for warning in changes.warnings:
        complain("warning", warning)


def preset(name: Annotated[str, typer.Argument(help="One of workflow/presets/.")]) -> None:
    """Write a preset into params.yaml, where DVC can see it."""
    from levelcast.pipeline.params import write_preset

    with writing(PARAMS):
        write_preset(name)
    print(f"{PARAMS} now has the preset {name}.")


def mlflow(
    port: Annotated[int, typer.Option(min=1, max=65535, help="On this computer only.")] = 5000,
) -> None:
    """Serve MLflow's pages for the runs of this study."""
    if not find_spec("mlflow"):
        raise missing_extra("mlflow")
    from levelcast.pipeline.tracking import runs_page

    if not Path("Snakefile").is_file():
        raise LevelcastError("there is no study here", remedy="Run this beside its Snakefile")
    if os.environ.get("MLFLOW_TRACKING_URI"):
        complain("warning", "MLFLOW_TRACKING_URI is set, so new runs go there and not here")
    Path("mlflow").mkdir(exist_ok=True)
    store = ["--backend-store-uri", "sqlite:///mlflow/mlflow.db"]
    address = ["--host", "127.0.0.1", "--port", str(port)]
    # -P keeps the study's folder, with its own mlflow/, off the path of imports.
    command = [sys.executable, "-P", "-m", "mlflow", "ui", *store, *address, "--workers", "1"]
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    page = f"http://127.0.0.1:{port}{runs_page()}"
    print(f"MLflow's pages will be at {page} (Ctrl+C stops them)", flush=True)
    raise typer.Exit(CRASHED if subprocess.call(command) else 0)


def identify() -> None:
    """Note which levelcast is installed. The first stage of a study's dvc.yaml runs this."""
    from levelcast.pipeline.scaffold import IDENTITY, write_identity

    with writing(IDENTITY):
        for warning in write_identity():
            complain("warning", warning)
