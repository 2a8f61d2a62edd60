"""From a studio's raw files to checked tables, and the report on what was wrong in them."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic
from levelcast.core.progress import progress
from levelcast.games.interface import Game, Level
from levelcast.games.registry import thread_safe
from levelcast.telemetry import attempt_checks, features
from levelcast.telemetry.attempts import MEASURES, Attempts, read_attempts
from levelcast.telemetry.database import Database, among, database
from levelcast.telemetry.file_formats import find_table, table_parts
from levelcast.telemetry.moves import LevelCheck, LevelMoves, MoveLog, Rejections
from levelcast.telemetry.params import (
    INFERRED,
    USUAL_LIMITS,
    QualityParams,
    TableLayout,
    TelemetryParams,
)
from levelcast.telemetry.quality import (
    Tally,
    findings_of,
    stop_if_too_faulty,
    warnings_of,
    write_report,
)
from levelcast.telemetry.rates import judge, pass_rates, some_levels
from levelcast.telemetry.recordings import read_recordings
from levelcast.telemetry.tables import FEATURES, write_arrow, write_batches, write_table
from levelcast.telemetry.versions import (
    Catalogue,
    History,
    ambiguous_levels,
    refuse_ambiguous_attempts,
    updated_histories,
)

SAMPLED_ATTEMPTS, SAMPLED_MOVES = 300_000, 200_000

_RECORDED = 2**60  # the `pos` of the first recording, after any table's
# The kinds of finding that a sample cannot count.
_NEED_EVERY_ATTEMPT = {
    "impossible_levels",
    "orphan_moves",
    "unplayed_levels",
    "few_attempts",
    "few_moves",
}
_NEED_WHOLE_ATTEMPTS = {
    "missing_steps",
    "unreplayable_moves",
    "truncated_attempts",
    "wrong_outcomes",
}

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class IngestConfig:
    """The game, levels and parameters against which raw tables are checked.

    Attributes:
        left_out: Levels that exist but are not in the study.
        catalogue: Gives the attempts on a level's old versions to those versions.
        recordings: The studio's folder of attempts.
        histories: The versions that earlier runs saw played.
        save_histories: Is given them, with this run's, once the data have passed.
    """

    game: Game
    levels: Mapping[str, Level]
    params: TelemetryParams = TelemetryParams()  # noqa: RUF009, since it is frozen
    layout: TableLayout = INFERRED
    quality: QualityParams = USUAL_LIMITS
    left_out: Collection[str] = ()
    catalogue: Catalogue = Catalogue(levels={})  # noqa: RUF009
    recordings: Path | None = None
    synthetic: bool = False
    histories: Mapping[str, History] = field(default_factory=dict)
    save_histories: Callable[[dict[str, History]], None] | None = None


def ingest_telemetry(
    config: IngestConfig, raw: Path, target: Path, *, threads: int | None = None
) -> dict[str, Any]:
    """Checks raw telemetry and stores it, or else replaces nothing.

    Args:
        raw: The folder that holds the table of attempts, and any of moves or features.
        target: Gets `attempts.parquet`, `rates.parquet`, `moves/`, any features, and the report.
        threads: They change nothing in the output.

    Returns:
        The data-quality report.

    Raises:
        FaultyDataError: A kind of fault is over its limit.
    """
    with atomic(target) as draft, database(threads) as db:
        (draft / "moves").mkdir(parents=True)
        report, histories = _examine(db, config, raw, draft, sample=False, threads=threads or 1)
        stop_if_too_faulty(report, raw)
        write_report(report, draft)
        if config.save_histories:
            config.save_histories(histories)
    return report


@progress("Checking the data")
def examine(config: IngestConfig, raw: Path, *, sample: bool) -> dict[str, Any]:
    """The report alone. A `sample` takes seconds, however large the tables are."""
    with database() as db:
        return _examine(db, config, raw, None, sample=sample)[0]


def warnings_in(report: dict[str, Any]) -> list[str]:
    return [*report["notes"], *warnings_of(report["findings"])]


def _examine(
    db: Database,
    config: IngestConfig,
    raw: Path,
    target: Path | None,
    *,
    sample: bool,
    threads: int = 1,
) -> tuple[dict[str, Any], dict[str, History]]:
    tally = Tally(raw, *([config.recordings.parent] if config.recordings else []))
    if not (paths := find_table(raw, "attempts")):
        remedy = "Add attempts.csv, another format of that name, or a folder attempts/ of parts"
        raise LevelcastError("holds no table of attempts", file=raw, remedy=remedy)
    logs = table_parts(*find_table(raw, "moves"))
    if supplied := find_table(raw, features.TABLE):
        current = config.catalogue.current or list(config.levels)
        described = features.read_features(supplied, config.layout).of_levels(current)
        tally.notes += described.notes
        if target:
            write_table(described.table.reset_index(), target / FEATURES)

    def read(tally: Tally, most_rows: int | None) -> Attempts:
        wanted = ["time", *MEASURES, *["seed"] * bool(logs)]
        found = read_attempts(db, paths, config.layout, tally, wanted=wanted, most_rows=most_rows)
        known = [*config.levels, *config.left_out, *config.catalogue.levels]
        return attempt_checks.checked(found, known, tally)

    attempts = read(tally, SAMPLED_ATTEMPTS if sample else None)
    rows, histories = with_pseudonyms(db, attempts.rows), {}
    if ambiguous_levels(config.catalogue, config.histories):
        whole = rows if attempts.table.is_whole else read(Tally(raw), None).rows
        refuse_ambiguous_attempts(db, whole, config.catalogue, config.histories)
    unassigned, rows = rows, config.catalogue.assign(db, rows)
    if config.save_histories:
        histories = updated_histories(db, unassigned, rows, config.catalogue, config.histories)
    tally.notes += _notes_on_edits(config.catalogue)
    if config.recordings:
        rows = _with_recordings(db, config, rows, logs, tally)
    unchecked = set() if attempts.table.is_whole else set(_NEED_EVERY_ATTEMPT)
    most_moves = SAMPLED_MOVES if sample else None
    log = MoveLog(db, config.game, logs, config.layout, most_moves) if logs else None
    if log and not log.table.is_whole:
        unchecked |= {"few_moves"} | (set() if log.drop_cut_attempts() else _NEED_WHOLE_ATTEMPTS)

    judged = _judged(config, attempts, rows, log, tally)
    kept = db.view(f"FROM {judged} WHERE kept")
    rates, unrated = pass_rates(db, kept)
    tally.notes += unrated
    if target and rates:
        write_attempts(db, kept, target / "attempts.parquet", has_time="time" in attempts.given)
        table = pa.Table.from_pylist([rate._asdict() for rate in rates])
        write_arrow(table, target / "rates.parquet")
    moves, rejections = None, Rejections(config.game)
    if log:
        moves, rejections = _check_moves(config, log, judged, target, tally, threads)

    players = db.value(f"SELECT count(DISTINCT player) FROM {kept} WHERE counted")
    counts = {rate.level: rate.attempts for rate in rates}
    usable = attempt_checks.check_volume(
        counts, players, config.levels, moves, config.quality, tally
    )
    for kind in unchecked:
        tally.counts.pop(kind, None)
    findings = findings_of(tally, config.quality)
    has_rates = bool(rates) or not attempts.table.is_whole
    report = {
        "ok": has_rates and not any(found["too_much"] for found in findings),
        "game": config.game.name,
        "synthetic": config.synthetic,
        "sampled": bool(unchecked),
        "reading": attempts.reading,
        "usable": usable,
        "findings": findings,
        "rejected": {"by_element": rejections.by_element(), "by_cell": rejections.by_cell()},
        "notes": tally.notes,
    }
    return report, histories


def _check_moves(
    config: IngestConfig, log: MoveLog, judged: str, target: Path | None, tally: Tally, threads: int
) -> tuple[dict[str, int], Rejections]:
    """Writes each level's valid moves, and returns their numbers and where moves were illegal."""

    def check_level(found: LevelMoves) -> tuple[str, int, LevelCheck]:
        level, own_tally = config.levels[found.level], Tally(*tally.roots)
        check = LevelCheck(config.game, level, found.attempts, log.table.locate, own_tally)
        valid = check.run(found.moves)
        if target and len(valid):
            write_arrow(valid, target / "moves" / f"{found.level}.parquet")
        return found.level, len(valid), check

    counts, rejections = {}, Rejections(config.game)
    threads = threads if thread_safe(config.game) else 1
    for level, count, check in _map_in_order(check_level, log.by_level(judged, tally), threads):
        counts[level] = count
        tally.merge(check.tally)
        rejections.merge(check.rejections)
    return counts, rejections


def _map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results, or the first error, that `map` would give. Only a few items are read ahead."""
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > threads:
                    yield pending[0].result()
                    pending.popleft()
        except LevelcastError:
            for future in pending:  # the fault of an earlier item comes first
                future.result()
            raise
        yield from (future.result() for future in pending)


def _notes_on_edits(catalogue: Catalogue) -> list[str]:
    remembered = [it for own in catalogue.levels.values() for it in own if it.remembered]
    notes = []
    if kept := [version.id for version in remembered if version.id]:
        notes.append(
            "Levels were edited or removed after they were played. Their earlier attempts stay "
            f"with the earlier versions: {some_levels(kept)}."
        )
    if lost := [version.remembered for version in remembered if not version.id]:
        notes.append(
            f"The study has lost its copy of {some_levels(lost)}, so those attempts are left out. "
            "Restore the results with `dvc pull`, or put the old file in levels/old."
        )
    return notes


def _judged(
    config: IngestConfig, attempts: Attempts, rows: str, log: MoveLog | None, tally: Tally
) -> str:
    """A table of the judged attempts. Those that are not `kept` stay, since moves may name them."""
    table, db = attempts.table, attempts.table.db
    impossible = attempt_checks.impossible_levels(replace(attempts, rows=rows), tally)
    exported = db.view(f"FROM {rows} WHERE pos < {_RECORDED}")
    attempt_checks.check_levels(table, exported, config.levels, config.left_out, tally)
    facts = ((name, level.version, level.move_limit) for name, level in config.levels.items())
    levels = db.table_of(facts, level="VARCHAR", version="VARCHAR", move_limit="BIGINT")
    rows = f"{rows} LEFT JOIN {levels} USING (level)"
    used = "moves_used"
    if log:  # the moves show a win past the limit even where the attempts do not
        steps = f"SELECT attempt, max(steps) AS steps FROM {log.logged} GROUP BY 1"
        rows += f" LEFT JOIN ({steps}) USING (attempt)"
        used = "if(moves_used = 0 AND steps > move_limit, steps, moves_used)"
    kept = f"version IS NOT NULL AND NOT {among('level', impossible)}"
    rows = db.table(f"SELECT * REPLACE ({used} AS moves_used), {kept} AS kept FROM {rows}")
    judged = judge(attempts, rows, config.params)
    # A recording's moves are usable whether or not it counts towards the rate, whatever its day.
    usable = f"kept AND (usable OR pos >= {_RECORDED})"
    judged = db.table(f"SELECT * REPLACE ({usable} AS usable) FROM {judged}")
    exported = db.view(f"FROM {judged} WHERE pos < {_RECORDED} AND kept")
    attempt_checks.check_judged(table, exported, config.params, tally)
    return judged


def _with_recordings(
    db: Database, config: IngestConfig, rows: str, logs: list[Path], tally: Tally
) -> str:
    """Adds those on versions that the study holds to `rows`, and their files of moves to `logs`."""
    assert config.recordings
    recorded, files = read_recordings(db, config.recordings, _RECORDED)
    if not recorded:
        tally.notes.append("No attempt has been recorded in the studio.")
        return rows
    recorded = config.catalogue.assign(db, recorded)
    held = {(name, level.version) for name, level in config.levels.items()}
    found = db.rows(f"SELECT attempt, level, level_version FROM {recorded} ORDER BY pos")
    own = [attempt for attempt, *version in found if tuple(version) in held]
    if others := [level for _, level, version in found if (level, version) not in held]:
        tally.notes.append(
            f"{len(others)} attempts in the studio are left out because they were played on "
            f"drafts, or on levels that are not in the study ({some_levels(set(others))})."
        )
    logs += [files[attempt] for attempt in own]
    names = "attempt AS attempt_pseudonym, '' AS player_pseudonym"
    added = f"SELECT *, {names} FROM {recorded} WHERE {among('attempt', own)}"
    return db.view(f"FROM {rows} UNION ALL BY NAME {added}")


def with_pseudonyms(db: Database, rows: str) -> str:
    """A table of `rows` with two more columns, player_pseudonym and attempt_pseudonym.

    A hash of an id can be reversed by trying likely ids, unless it has a secret key, which every
    clone would then need. So players and attempts are numbered in the order in which they first
    appear in time. Later telemetry changes no earlier number, and nor does the order of the rows.
    """
    rows = db.table(f"SELECT *, coalesce(time, 0) AS moment FROM {rows}")
    # Ids that share a moment are shuffled by a hash of all that happened then, ids included.
    salts = db.table(f"""
        SELECT moment, sum(md5_number_lower(concat_ws(' ', player, attempt, level, wins))) AS salt
        FROM {rows} GROUP BY moment""")

    def numbers(column: str) -> str:
        order = "moment, md5_number_lower(concat(salt, id)), id"
        firsts = f"SELECT {column} AS id, min(moment) AS moment FROM {rows} GROUP BY id"
        return db.table(f"""
            SELECT id, row_number() OVER (ORDER BY {order}) AS {column}_number
            FROM ({firsts}) JOIN {salts} USING (moment) WHERE id IS NOT NULL""")

    return db.view(f"""
        SELECT r.* EXCLUDE moment,
            coalesce(printf('%016x', player_number), '') AS player_pseudonym,
            coalesce(printf('%016x', attempt_number), '') AS attempt_pseudonym
        FROM {rows} r
        LEFT JOIN {numbers("player")} p ON p.id = r.player
        LEFT JOIN {numbers("attempt")} a ON a.id = r.attempt""")


def write_attempts(db: Database, judged: str, path: Path, *, has_time: bool) -> None:
    """`judged` has been through `with_pseudonyms` and `judge`."""
    counts = ", ".join(
        f"{name}::BIGINT AS {name}" for name in ("moves_used", "extra_moves", "boosters", "score")
    )
    time = "make_timestamptz(time) AS time," * has_time
    batches = db.batches(f"""
        SELECT level, level_version, attempt_pseudonym AS attempt, player_pseudonym AS player,
            attempts::BIGINT AS attempts, wins::BIGINT AS wins, is_sum, source, assisted, censored,
            {counts}, {time} current, usable, counted, passes::BIGINT AS passes
        FROM {judged} ORDER BY pos""")
    write_batches(map(pa.table, batches), path)
