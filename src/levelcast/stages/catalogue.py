"""The order and the versions of a job's levels."""

from levelcast.core.documents import read_json, validate
from levelcast.core.files import natural_order
from levelcast.stages.jobs.job import Job
from levelcast.stages.paths import CATALOGUE, LEFT_OUT
from levelcast.telemetry.catalogue import Catalogue


def catalogue_of(job: Job) -> Catalogue:
    """`check_levels` stores one only where there are old versions or a table of levels."""
    folder = job.input("levels")
    if (stored := folder / CATALOGUE).exists():
        return validate(Catalogue, read_json(stored), file=stored)
    ids = (path.stem for path in folder.glob("[!.]*") if path.name != LEFT_OUT)
    return Catalogue.plain(sorted(ids, key=natural_order))
