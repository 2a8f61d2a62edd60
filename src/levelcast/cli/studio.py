"""`levelcast studio`."""

import contextlib
import time
import webbrowser
from pathlib import Path

from levelcast.cli.garbage import collect_as_usual
from levelcast.cli.output import complain
from levelcast.cli.play import study_forecaster
from levelcast.core.errors import LevelcastError
from levelcast.studio.app import create_app, levels_folder
from levelcast.studio.server import running


def serve(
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
