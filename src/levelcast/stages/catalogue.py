"""The order and the versions of a job's levels."""

from pathlib import Path

from levelcast.core.documents import read_json, validate
from levelcast.core.files import natural_order
from levelcast.stages.jobs.job import Job
from levelcast.stages.paths import CATALOGUE, LEFT_OUT
from levelcast.telemetry.catalogue import Catalogue


def catalogue_of(job: Job) -> Catalogue:
    return read_catalogue(job.input("levels"))


def read_catalogue(folder: Path) -> Catalogue:
    """`check_levels` stores one only where there are old versions or a table of levels."""
    if (stored := folder / CATALOGUE).exists():
        return validate(Catalogue, read_json(stored), file=stored)
    ids = (path.stem for path in folder.glob("[!.]*") if path.name != LEFT_OUT)
    return Catalogue.plain(sorted(ids, key=natural_order))
