"""`levelcast init`, `mlflow` and `studio`."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import time
import webbrowser
from dataclasses import asdict
from pathlib import Path

from levelcast.cli.design import study_forecaster
from levelcast.cli.output import (
    INSTALL_WORKFLOW,
    collect_as_usual,
    complain,
    is_installed,
    missing_extra,
    printable,
    writing,
)
from levelcast.core.errors import LevelcastError
from levelcast.pipeline.scaffold import init_study
from levelcast.studio.app import create_app, levels_folder, running

# `levelcast init`.


def init_folder(folder: Path, preset: str | None, *, as_json: bool) -> None:
    with writing(folder):
        changes = init_study(folder, preset)
    if not all(map(is_installed, ("snakemake", "dvc"))):
        changes.warnings.append(f"running a study needs the `workflow` extra. {INSTALL_WORKFLOW}")
    if as_json:
        print(json.dumps({"study": str(folder.resolve()), **asdict(changes)}, indent=2))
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


# `levelcast mlflow`.


def serve_mlflow(port: int) -> int:
    """Serve until interrupted, and return MLflow's exit status."""
    if not is_installed("mlflow"):
        raise missing_extra("mlflow")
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
    print(f"MLflow's pages will be at http://127.0.0.1:{port} (Ctrl+C stops them)", flush=True)
    return subprocess.call(command)


# `levelcast studio`.


def serve_studio(
    folder: Path | None,
    *,
    forecaster: Path | None,
    skill_model: Path | None,
    port: int,
    open_browser: bool,
) -> None:
    """Serve until interrupted."""
    study, levels = locate(folder or Path())
    if forecaster is None:
        try:
            with contextlib.chdir(study):
                forecaster = study / study_forecaster()
        except LevelcastError as error:
            complain("warning", f"{error} Until then you can edit and play, but not forecast.")
    with running(create_app(study, levels, forecaster, skill_model), port) as address:
        collect_as_usual()
        print(f"The studio is at {address} (Ctrl+C stops it)", flush=True)
        if open_browser:
            webbrowser.open(address)
        with contextlib.suppress(KeyboardInterrupt):
            while True:  # on Windows, Ctrl+C ends a sleep but not a wait for a lock
                time.sleep(3600)


def locate(folder: Path) -> tuple[Path, Path]:
    """The study and its levels, given either. Levels that lie in no study stand for one."""
    if not folder.is_dir():
        raise LevelcastError("no such folder", file=folder, remedy="Name a folder of levels")
    folder = folder.resolve()
    studies = (each for each in (folder, *folder.parents) if (each / "params.yaml").is_file())
    study = next(studies, None)
    if folder == study or levels_folder(folder).is_dir():
        return study or folder, levels_folder(folder)
    return study or folder, folder
