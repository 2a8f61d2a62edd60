"""One function for each rule of workflow/rules/data.smk."""

import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.core.files import natural_order, write_json
from levelcast.forecast.params import CalibrationParams
from levelcast.games.capabilities import Checkable, Importer, require
from levelcast.games.registry import study_files
from levelcast.pipeline.inputs import (
    CATALOGUE,
    LEFT_OUT,
    PINNED_NAMES,
    PINNED_PARTS,
    catalogue_of,
    facts_of,
    game_of,
    has_synthetic_players,
    levels_of,
    splits_of,
)
from levelcast.pipeline.job import Job
from levelcast.pipeline.played import Memory, memory_of, played_files
from levelcast.telemetry.database import among, database
from levelcast.telemetry.examples import write_examples
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry, warnings_in
from levelcast.telemetry.params import (
    INFERRED,
    QualityParams,
    SplitParams,
    TableLayout,
    TelemetryParams,
)
from levelcast.telemetry.quality import PAGE, REPORT, FaultyDataError, warnings_of, write_report
from levelcast.telemetry.releases import build_catalogue, old_files, read_releases, split_id
from levelcast.telemetry.splits import (
    Split,
    attempts_until,
    extend_splits,
    pinned_attempts,
    pinned_moves,
    pinned_names,
    renamed,
    split_levels,
    split_named,
)
from levelcast.telemetry.tables import read_table, same_rows, write_arrow, write_batches
from levelcast.telemetry.versions import Catalogue, History

# The levels of a data set that is in a game's own form.


def import_study(job: Job) -> None:
    with imported(job, job.input("source")) as folder:
        shutil.copytree(folder / "levels", job.draft / "levels")


@contextmanager
def imported(job: Job, source: Path) -> Iterator[Path]:
    """Its levels, attempts and moves. These hold raw ids, so they stay out of the results."""
    importer = require(game_of(job), Importer, "data.source: import")
    with tempfile.TemporaryDirectory() as folder:
        importer.import_study(source, Path(folder, "imported"))
        yield Path(folder, "imported")


# The study's own copy of the levels, made only if every one that is in scope loads.


def check_levels(job: Job) -> None:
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


# Raw telemetry to checked tables, and the report on its quality.


def ingest(job: Job) -> None:
    # A job that fails leaves no output, so its report goes beside its log.
    logs = job.input("levels").parent.parent / "logs"
    for stale in (REPORT, PAGE):
        (logs / stale).unlink(missing_ok=True)
    try:
        _warn(_ingest(job))
    except FaultyDataError as error:
        write_report(error.report, logs)
        _warn(warnings_of(error.report["findings"]))
        print(f"The whole report is in {logs / PAGE}", flush=True)
        raise


def _ingest(job: Job) -> list[str]:
    record, source = job.input("levels") / LEFT_OUT, job.param("data.source", str)
    study = IngestConfig(
        game_of(job),
        levels_of(job),
        job.param("telemetry", TelemetryParams),
        layout=job.param("tables", TableLayout) if source == "files" else INFERRED,
        quality=job.param("quality", QualityParams),
        left_out=list(read_json(record)) if record.exists() else [],
        catalogue=catalogue_of(job),
        recordings=job.input("studio") if job.param("data.studio", bool | None) else None,
        synthetic=has_synthetic_players(job),
    )
    if memory := memory_of(job, study.game):
        study = _remembering(study, memory, study_files(study.game, job.input("levels")))
    raw = job.input("raw")
    with imported(job, raw) if source == "import" else nullcontext(raw) as folder:
        report = ingest_telemetry(study, folder, job.draft, threads=job.threads)
    print(report["reading"])
    return warnings_in(report)


def _remembering(study: IngestConfig, memory: Memory, files: dict[str, Path]) -> IngestConfig:
    hashes = {name: level.version for name, level in study.levels.items()}
    catalogue = study.catalogue.with_hashes(hashes)
    return replace(
        study,
        catalogue=catalogue,
        histories=memory.recall(hashes, study.left_out),
        remember=lambda histories: memory.store(
            histories, played_files(histories, catalogue, files)
        ),
    )


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}")


# Which played levels each split learns from, and which it holds out.


def split(job: Job) -> None:
    tables, day = job.input("tables"), job.param("splits.learn_until", date | None)
    rates = read_table(tables / "rates.parquet")
    known = pinned_names(tables, day, catalogue_of(job))
    write_splits(job.draft, deal(job, known, set(rates.loc[rates["attempts"] > 0, "level"])))


def deal(job: Job, known: Collection[str], played: Collection[str]) -> dict[str, Split]:
    """The splits of the `played` versions. Only those `known` to networks decide on them."""
    families, seed = catalogue_of(job).families, job.param("seed", int)
    levels = dict.fromkeys(level for own, level in families.items() if own in known)
    keys = ("held_out", "first_held_out", "folds")
    params = SplitParams(**{key: job.param(f"splits.{key}", Any) for key in keys})
    splits = split_levels(list(levels), params, seed)
    return extend_splits(splits, {own: families[own] for own in families if own in played}, seed)


def write_splits(path: Path, splits: Mapping[str, Split]) -> None:
    write_json(path, TypeAdapter(dict[str, Split]).dump_python(dict(splits), mode="json"))


# Tries the simplest forecasts, so that a study that cannot be scored fails before long work.


def check_baselines(job: Job) -> None:
    # Slow to import, and the other rules do without them.
    from levelcast.forecast.evaluation import simple_baselines
    from levelcast.forecast.scores import Outcomes

    rates, facts = read_table(job.input("tables") / "rates.parquet"), facts_of(job)
    params = CalibrationParams(baseline_features=job.param("forecast.baseline_features", tuple))
    fewest_players = job.param("forecast.fewest_players", int)
    simple_baselines(Outcomes(rates, splits_of(job), list(facts), fewest_players), facts, params)
    job.draft.touch()


# The levels, tables and splits that networks learn from: the study as of `splits.learn_until`.
#
# Where the last run's file says the same, its very bytes are kept. An edited comment in a level, or
# another version of PyArrow, then retrains nothing.


def pin(job: Job) -> None:
    tables, day = job.input("tables"), job.param("splits.learn_until", date | None)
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


# The moves on which a split's networks are trained and measured.


def sample_examples(job: Job) -> None:
    split = split_named(splits_of(job), job.wildcards["split"])
    players: Literal["all", "best"] = "best" if job.wildcards["players"] == "best" else "all"
    params = SplitParams(moves_per_level=job.param("splits.moves_per_level", dict))
    seed = job.param("seed", int)
    write_examples(job.input("tables"), split, players, params, seed, job.draft)
