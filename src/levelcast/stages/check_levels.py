"""The study's own copy of the levels, made only if every one that is in scope loads."""

import shutil
from pathlib import Path

from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.core.files import write_json
from levelcast.games.capabilities import Checkable
from levelcast.games.registry import study_files
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.stages.paths import LEFT_OUT


def run(job: Job) -> None:
    game, folder = game_of(job), job.input("raw")
    if job.param("data.source", str) == "import":
        folder /= "levels"
    job.draft.mkdir()
    files = list(study_files(game, folder).values())
    wanted = _up_to_last(files, job)
    left_out = {path.stem: "it comes after data.last_level" for path in files[len(wanted) :]}
    for path in wanted:
        try:
            level = game.load_level(path)
        except OutOfScopeError as refusal:
            print(f"Left out: {path}: {refusal.problem}.")
            left_out[path.stem] = refusal.problem
            continue
        # A level that cannot be won is still one that players met, so it stays in the study.
        for finding in game.check(level).errors if isinstance(game, Checkable) else ():
            print(f"Warning: {path}: {finding}")
        shutil.copyfile(path, job.draft / path.name)
    if len(left_out) == len(files):
        raise LevelcastError(
            "every level is left out", file=folder, remedy="Add levels that levelcast supports"
        )
    if left_out:
        write_json(job.draft / LEFT_OUT, left_out)


def _up_to_last(files: list[Path], job: Job) -> list[Path]:
    names = [path.stem for path in files]
    last = job.param("data.last_level", str | None)
    if last is not None and last not in names:
        raise LevelcastError(
            f"there is no level {last!r}", place="data.last_level", remedy="Name one, or write null"
        )
    return files if last is None else files[: names.index(last) + 1]
