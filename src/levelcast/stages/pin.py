"""The levels, tables and splits that networks learn from: the study as of `splits.learn_until`.

Where the last run's file says the same, its very bytes are kept. An edited comment in a level, or
another version of PyArrow, then retrains nothing.
"""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.games.registry import study_files
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.stages.paths import PINNED_NAMES, PINNED_PARTS
from levelcast.stages.split import deal, write_splits
from levelcast.telemetry.database import among, database
from levelcast.telemetry.params import SplitParams
from levelcast.telemetry.pinning import (
    attempts_until,
    pinned_attempts,
    pinned_moves,
    pinned_names,
    renamed,
)
from levelcast.telemetry.tables import same_rows, write_arrow, write_batches


def run(job: Job) -> None:
    tables, day = job.input("tables"), job.param("splits", SplitParams).learn_until
    names = pinned_names(tables, day, catalogue_of(job))
    write_splits(job.draft / PINNED_PARTS["splits"], renamed(deal(job, names, names), names))
    write_json(job.draft / PINNED_NAMES, {pinned: own for own, pinned in names.items()})
    _pin_levels(job, names)

    folder = Path(PINNED_PARTS["tables"])
    (job.draft / folder / "moves").mkdir(parents=True)
    with database(job.threads) as db:
        attempts = attempts_until(db, tables, day)
        write_batches(pinned_attempts(db, attempts, names), job.draft / folder / "attempts.parquet")
        _keep_earlier(job, folder / "attempts.parquet")
        ids = f"SELECT level, attempt FROM {attempts} WHERE {among('level', names)} ORDER BY level"
        for level, own in db.groups(ids, "level"):
            path = tables / "moves" / f"{level}.parquet"
            if path.exists() and len(moves := pinned_moves(path, own["attempt"].combine_chunks())):
                place = folder / "moves" / f"{names[level]}.parquet"
                write_arrow(moves, job.draft / place)
                _keep_earlier(job, place)


def _pin_levels(job: Job, names: Mapping[str, str]) -> None:
    game, folder = game_of(job), Path(PINNED_PARTS["levels"])
    files = study_files(game, job.input("levels"))
    (job.draft / folder).mkdir()
    for own, pinned in names.items():
        source, place = files[own], folder / f"{pinned}{files[own].suffix}"
        with suppress(LevelcastError):  # an earlier file that no longer loads is replaced
            earlier = _earlier(job, place)
            if earlier and game.load_level(earlier).version == game.load_level(source).version:
                source = earlier
        shutil.copyfile(source, job.draft / place)


def _keep_earlier(job: Job, place: Path) -> None:
    target = job.draft / place
    with suppress(LevelcastError):
        earlier = _earlier(job, place)
        if earlier and same_rows(earlier, target):
            shutil.copyfile(earlier, target)


def _earlier(job: Job, place: Path) -> Path | None:
    return job.previous / place if job.previous and (job.previous / place).is_file() else None
