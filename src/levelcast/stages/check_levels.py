"""The study's own copy of the levels, made only if every one that is in scope loads."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.core.files import natural_order, write_json
from levelcast.games.capabilities import Checkable
from levelcast.games.registry import study_files
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.stages.memory import memory_of
from levelcast.stages.paths import CATALOGUE, LEFT_OUT
from levelcast.telemetry.catalogue import Catalogue
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.played import History
from levelcast.telemetry.releases import build_catalogue, old_files, read_releases, split_id


def run(job: Job) -> None:
    game, folder = game_of(job), job.input("raw")
    if job.param("data.source", str) == "import":
        folder /= "levels"
    job.draft.mkdir()
    current, old = study_files(game, folder), old_files(game, folder)
    last = _last_level(job, current)
    versions, left_out = {}, {}
    for name, path in (current | old).items():
        if last and natural_order(split_id(name)[0] if name in old else name) > natural_order(last):
            left_out[name] = "it comes after data.last_level"
            continue
        try:
            level = game.load_level(path)
            errors = game.check(level).errors if isinstance(game, Checkable) else []
        except OutOfScopeError as refusal:
            print(f"Left out: {path}: {refusal.problem}.")
            left_out[name] = refusal.problem
            continue
        # A level that cannot be won is still one that players met, so it stays in the study.
        for finding in errors:
            print(f"Warning: {path}: {finding}")
        shutil.copyfile(path, job.draft / path.name)
        versions[name] = level.version
    if not versions:
        raise LevelcastError(
            "every level is left out", file=folder, remedy="Add levels that levelcast supports"
        )
    if left_out:
        write_json(job.draft / LEFT_OUT, left_out)
    todays = {name: version for name, version in versions.items() if name in current}
    histories, copies = {}, {}
    if memory := memory_of(job, game):
        memory.secure()
        histories, copies = memory.recall(todays, left_out, last), memory.files
    catalogue = _catalogue(job, todays, {name: versions.get(name) for name in old}, histories)
    for name in set(catalogue.old) - set(old):
        shutil.copyfile(copies[name], job.draft / f"{name}{copies[name].suffix}")
    if job.inputs("releases") or old or catalogue != build_catalogue(todays, {}, []):
        write_json(job.draft / CATALOGUE, catalogue.model_dump(mode="json"))


def _last_level(job: Job, files: Mapping[str, Path]) -> str | None:
    last: str | None = job.param("data.last_level", str | None)
    if last is not None and last not in files:
        raise LevelcastError(
            f"there is no level {last!r}", place="data.last_level", remedy="Name one, or write null"
        )
    return last


def _catalogue(
    job: Job, current: dict[str, str], old: dict[str, str | None], histories: dict[str, History]
) -> Catalogue:
    releases = []
    if job.inputs("releases"):
        releases = read_releases(job.inputs("releases"), job.param("tables", TableLayout))
    catalogue = build_catalogue(current, old, releases, histories)
    if unknown := sorted(
        {row.level for row in releases} - set(catalogue.levels), key=natural_order
    ):
        print(
            f"Warning: {job.inputs('releases')[0]}: {len(unknown)} of its levels are not in the "
            f"study, so their rows are ignored (the first is {unknown[0]!r})."
        )
    return catalogue
