"""The study's own copy of the levels, made only if every one of them loads."""

import shutil

from levelcast.games.capabilities import Checkable
from levelcast.games.registry import level_files, load_levels
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of


def run(job: Job) -> None:
    game, folder = game_of(job), job.input("raw")
    if job.param("data.source", str) == "import":
        folder /= "levels"
    levels = load_levels(game, folder)
    job.draft.mkdir()
    for path in level_files(folder, game.level_suffixes):
        # A level that cannot be won is still one that players met, so it stays in the study.
        for finding in game.check(levels[path.stem]).errors if isinstance(game, Checkable) else ():
            print(f"Warning: {path}: {finding}")
        shutil.copyfile(path, job.draft / path.name)
