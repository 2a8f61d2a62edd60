"""One function for each rule of workflow/rules/data.smk, and for sampling examples."""

import hashlib
import shutil
import tempfile
import urllib.request
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import date
from http.client import HTTPException
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_DOCUMENT_BYTES, natural_order, write_json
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
    infos_of,
    levels_of,
    splits_of,
)
from levelcast.pipeline.job import Job
from levelcast.pipeline.played import played_files, played_levels_of
from levelcast.telemetry.database import Database, among, database, parquet
from levelcast.telemetry.examples import write_examples
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry, warnings_in
from levelcast.telemetry.params import (
    INFERRED,
    Download,
    QualityParams,
    SplitParams,
    TableLayout,
    TelemetryParams,
)
from levelcast.telemetry.quality import PAGE, REPORT, FaultyDataError, warnings_of, write_report
from levelcast.telemetry.releases import AFTER_THE_LAST, LevelFiles, build_catalogue, read_releases
from levelcast.telemetry.splits import Split, bundles_of, extend_splits, split_levels, split_named
from levelcast.telemetry.tables import (
    read_arrow,
    read_schema,
    read_table,
    same_rows,
    write_arrow,
    write_batches,
)
from levelcast.telemetry.versions import Catalogue

_TIMEOUT = 60  # seconds without an answer to a download
_LEARN_UNTIL = "splits.learn_until"


def download(job: Job) -> None:
    """Fetches a published data set into a folder, if it is the very one that the hash names."""
    wanted = job.param("data.download", Download)
    remedy = f"Put {wanted.file} in {job.setting('data.folder', str)} yourself, and run again"
    try:
        with urllib.request.urlopen(wanted.url, timeout=_TIMEOUT) as answer:
            content = answer.read(MOST_DOCUMENT_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        problem = f"cannot be downloaded ({error})"
        raise LevelcastError(problem, file=wanted.url, remedy=remedy) from None
    if (found := hashlib.sha256(content).hexdigest()) != wanted.sha256:
        problem = f"has the SHA-256 {found}, where data.download.sha256 is {wanted.sha256}"
        raise LevelcastError(problem, file=wanted.url, remedy=remedy)
    job.draft.mkdir()
    (job.draft / wanted.file).write_bytes(content)


def import_study(job: Job) -> None:
    """Converts the levels of a data set that is in a game's own form."""
    with _imported(job, job.input("source")) as folder:
        shutil.copytree(folder / "levels", job.draft / "levels")


@contextmanager
def _imported(job: Job, source: Path) -> Iterator[Path]:
    """Its levels, attempts and moves. These hold raw ids, so they stay out of the results."""
    importer = require(game_of(job), Importer, "data.source: import")
    with tempfile.TemporaryDirectory() as folder:
        importer.import_study(source, Path(folder, "imported"))
        yield Path(folder, "imported")


def check_levels(job: Job) -> None:
    """Makes the study's own copy of the levels, but only if every one that is in scope loads."""
    game, folder = game_of(job), job.input("raw")
    if job.param("data.source", str) == "import":
        folder /= "levels"
    last = job.param("data.last_level", str | None)
    if last is not None and last not in study_files(game, folder):
        remedy = "Name one, or write null"
        raise LevelcastError(f"there is no level {last!r}", place="data.last_level", remedy=remedy)
    files = LevelFiles(game, folder, last)
    for name, reason in files.left_out.items():
        if reason != AFTER_THE_LAST:
            print(f"Left out: {files.paths[name]}: {reason}.")
    if not files.levels:
        remedy = "Add levels that levelcast supports"
        raise LevelcastError("every level is left out", file=folder, remedy=remedy)

    job.draft.mkdir()
    for name, level in files.levels.items():
        # A level that cannot be won is still one that players met, so it stays in the study.
        errors = game.check(level).errors if isinstance(game, Checkable) else []
        _warn(f"{files.paths[name]}: {error}" for error in errors)
        shutil.copyfile(files.paths[name], job.draft / files.paths[name].name)
    if files.left_out:
        write_json(job.draft / LEFT_OUT, files.left_out)

    histories, copies = {}, {}
    if played := played_levels_of(job, game):
        played.save_adopted()
        histories, copies = played.load(files.current, files.left_out, last), played.files
    table = job.inputs("releases")
    releases = read_releases(table, job.param("tables", TableLayout)) if table else []
    catalogue = files.catalogue(releases, histories)
    if unknown := {row.level for row in releases} - set(catalogue.levels):
        print(
            f"Warning: {table[0]}: {len(unknown)} of its levels are not in the study, so their "
            f"rows are ignored (the first is {min(unknown, key=natural_order)!r})."
        )
    for name in set(catalogue.old) - set(files.old):
        shutil.copyfile(copies[name], job.draft / f"{name}{copies[name].suffix}")
    if table or files.old or catalogue != build_catalogue(files.current, {}, []):
        write_json(job.draft / CATALOGUE, catalogue.model_dump(mode="json"))


def ingest(job: Job) -> None:
    """Turns raw telemetry into checked tables, and reports on its quality."""
    # A job that fails leaves no output, so its report goes beside its log.
    logs = job.input("levels").parent.parent / "logs"
    for stale in (REPORT, PAGE):
        (logs / stale).unlink(missing_ok=True)
    config, raw = _ingest_config(job), job.input("raw")
    is_imported = job.param("data.source", str) == "import"
    try:
        with _imported(job, raw) if is_imported else nullcontext(raw) as folder:
            report = ingest_telemetry(config, folder, job.draft, threads=job.threads)
    except FaultyDataError as error:
        write_report(error.report, logs)
        _warn(warnings_of(error.report["findings"]))
        print(f"The whole report is in {logs / PAGE}", flush=True)
        raise
    print(report["reading"])
    _warn(warnings_in(report))


def _ingest_config(job: Job) -> IngestConfig:
    record, source = job.input("levels") / LEFT_OUT, job.param("data.source", str)
    config = IngestConfig(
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
    if not (played := played_levels_of(job, config.game)):
        return config
    hashes = {name: level.version for name, level in config.levels.items()}
    catalogue = config.catalogue.with_hashes(hashes)
    files = study_files(config.game, job.input("levels"))
    return replace(
        config,
        catalogue=catalogue,
        histories=played.load(hashes, config.left_out),
        save_histories=lambda found: played.save(found, played_files(found, catalogue, files)),
    )


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}")


def split(job: Job) -> None:
    """Decides which played levels each split learns from, and which it holds out."""
    tables, day = job.input("tables"), job.param(_LEARN_UNTIL, date | None)
    rates = read_table(tables / "rates.parquet")
    known = _pinned_names(tables, day, catalogue_of(job))
    _write_splits(
        job.draft, _make_splits(job, known, set(rates.loc[rates["attempts"] > 0, "level"]))
    )


def _make_splits(job: Job, known: Collection[str], played: Collection[str]) -> dict[str, Split]:
    """The splits of the `played` versions. Only those `known` to networks decide on them."""
    families, seed = catalogue_of(job).families, job.param("seed", int)
    levels = dict.fromkeys(level for own, level in families.items() if own in known)
    keys = ("held_out", "first_held_out", "folds", "by_group")
    params = SplitParams(**{key: job.param(f"splits.{key}", Any) for key in keys})
    bundles = _bundles(job, params) if params.folds else {}
    splits = split_levels(list(levels), params, seed, bundles)
    versions = {own: families[own] for own in families if own in played}
    return extend_splits(splits, versions, seed, bundles)


def _bundles(job: Job, params: SplitParams) -> dict[str, str]:
    """A copy of a training level would be no test, so it shares its original's fold."""
    levels, groups = levels_of(job), {}
    if params.by_group:
        groups = {name: it.group for name, it in infos_of(job, ordered=False).items() if it.group}
        if not groups:
            remedy = "Add features.csv, with the columns level and group, beside the attempts"
            raise LevelcastError("no level has a group", place="splits.by_group", remedy=remedy)
    return bundles_of({name: levels[name].version for name in catalogue_of(job).current}, groups)


def _write_splits(path: Path, splits: Mapping[str, Split]) -> None:
    write_json(path, TypeAdapter(dict[str, Split]).dump_python(dict(splits), mode="json"))


def check_baselines(job: Job) -> None:
    """Tries the simplest forecasts, so that a study that cannot be scored fails early."""
    # Slow to import, and the other rules do without them.
    from levelcast.forecast.baselines import score_mean, single_features
    from levelcast.forecast.scores import Outcomes

    rates, facts = read_table(job.input("tables") / "rates.parquet"), facts_of(job)
    single_features(job.param("forecast.baseline_features", tuple), facts, {})
    fewest_players = job.param("forecast.fewest_players", int)
    outcomes = Outcomes(rates, splits_of(job), list(facts), fewest_players)
    score_mean(outcomes, CalibrationParams().coverage)
    job.draft.touch()


def pin(job: Job) -> None:
    """Copies what networks learn from: the levels, tables and splits as of `splits.learn_until`.

    Nothing that happens later may show in these, or a week's telemetry would retrain the networks.
    Where the last run's file says the same, its very bytes are kept. An edited comment in a level,
    or another version of PyArrow, then retrains nothing.
    """
    tables, day = job.input("tables"), job.param(_LEARN_UNTIL, date | None)
    names = _pinned_names(tables, day, catalogue_of(job))
    splits = {
        name: Split([names[it] for it in own.train], [names[it] for it in own.held_out])
        for name, own in _make_splits(job, names, names).items()
    }
    _write_splits(job.draft / PINNED_PARTS["splits"], splits)
    write_json(job.draft / PINNED_NAMES, {pinned: own for own, pinned in names.items()})
    _pin_levels(job, names)

    folder = Path(PINNED_PARTS["tables"])
    (job.draft / folder / "moves").mkdir(parents=True)
    with database(job.threads) as db:
        attempts = _attempts_until(db, tables, day)
        write_batches(
            _pinned_attempts(db, attempts, names), job.draft / folder / "attempts.parquet"
        )
        _keep_earlier(job, folder / "attempts.parquet")
        ids = f"SELECT level, attempt FROM {attempts} WHERE {among('level', names)} ORDER BY level"
        for level, own in db.groups(ids, "level"):
            path = tables / "moves" / f"{level}.parquet"
            if path.exists() and len(moves := _pinned_moves(path, own["attempt"].combine_chunks())):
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


def _attempts_until(db: Database, tables: Path, day: date | None) -> str:
    """A relation of the judged attempts up to the end of `day`."""
    path = tables / "attempts.parquet"
    has_dates = "time" in read_schema(path).names
    if day is None:
        return parquet(path)
    if not has_dates:
        raise LevelcastError(
            "the attempts have no dates",
            place=_LEARN_UNTIL,
            remedy="Add a time column, or write null",
        )
    early = db.view(f"FROM {parquet(path)} WHERE time < DATE '{day}' + INTERVAL 1 DAY")
    if not db.any(f"FROM {early}"):
        raise LevelcastError(
            f"no attempt was made by {day}",
            place=_LEARN_UNTIL,
            remedy="Name a later day, or write null",
        )
    return early


def _pinned_names(tables: Path, day: date | None, catalogue: Catalogue) -> dict[str, str]:
    """The versions that had a rate by `day`, in order, each with the id that it had then.

    The last played version of a level goes by the level's own id, even after a retune.
    """
    with database(1) as db:
        attempts = _attempts_until(db, tables, day)
        played = set(
            db.column(f"SELECT DISTINCT level FROM {attempts} WHERE counted AND attempts > 0")
        )
    families = {own: level for own, level in catalogue.families.items() if own in played}
    latest = {level: own for own, level in families.items()}
    return {own: level if latest[level] == own else own for own, level in families.items()}


def _pinned_attempts(db: Database, attempts: str, names: Mapping[str, str]) -> Iterator[pa.Table]:
    """In a form that neither the order of the raw rows nor a later retune changes."""
    # Attempts at a version that has no file stay under their level's id.
    orphan = f"CASE WHEN NOT current AND {among('level', names.values())} THEN level END"
    renamed = f"""SELECT * REPLACE (
        {db.lookup("level", names, "VARCHAR", orphan)} AS level,
        if(current, '', level_version) AS level_version) FROM {attempts}"""
    # No network reads the time, and a later export may add it.
    columns = "COLUMNS(lambda name: name <> 'time')"
    query = f"SELECT {columns} FROM ({renamed}) WHERE level IS NOT NULL ORDER BY ALL"
    return map(pa.table, db.batches(query))


def _pinned_moves(path: Path, attempts: pa.Array) -> pa.Table:
    """A level's moves in those `attempts`, without the columns that only later moves fill."""
    table = read_arrow(path)
    table = table.filter(pc.is_in(table["attempt"], attempts.cast(table["attempt"].type)))
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    return table.select(filled).combine_chunks()


def sample_examples(job: Job) -> None:
    """Samples the moves on which a split's networks are trained and measured."""
    split = split_named(splits_of(job), job.wildcards["split"])
    players: Literal["all", "best"] = "best" if job.wildcards["players"] == "best" else "all"
    params = SplitParams(moves_per_level=job.param("splits.moves_per_level", dict))
    seed = job.param("seed", int)
    write_examples(job.input("tables"), split, players, params, seed, job.draft)
