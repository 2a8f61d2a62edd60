"""The levels of a data set that is in a game's own form."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from levelcast.games.capabilities import Importer, require
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of


def run(job: Job) -> None:
    with imported(job, job.input("source")) as folder:
        shutil.copytree(folder / "levels", job.draft / "levels")


@contextmanager
def imported(job: Job, source: Path) -> Iterator[Path]:
    """Its levels, attempts and moves. These hold raw ids, so they stay out of the results."""
    importer = require(game_of(job), Importer, "data.source: import")
    with tempfile.TemporaryDirectory() as folder:
        importer.import_study(source, Path(folder, "imported"))
        yield Path(folder, "imported")
