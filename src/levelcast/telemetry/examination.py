"""One pass over a study's raw tables: what is sound in them, and the report on the rest."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game, Level
from levelcast.telemetry.attempts import COLUMNS, parse_attempts, pseudonyms
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.moves import key_columns, sound_moves
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.quality import attempt_checks
from levelcast.telemetry.quality.elements import Rejections
from levelcast.telemetry.quality.params import QualityParams
from levelcast.telemetry.quality.report import findings_of
from levelcast.telemetry.quality.tally import Tally
from levelcast.telemetry.quality.volume import check_volume
from levelcast.telemetry.rates import judge
from levelcast.telemetry.recordings import read_recordings
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.sources import find_table, read_chunks, read_rows

Assign = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class Study:
    """What the tables are held against.

    `left_out` names levels that exist but are not in the study. `assign` gives attempts on a
    level's old versions to those versions. `recordings` is the studio's folder of attempts.
    """

    game: Game
    levels: Mapping[str, Level]
    params: TelemetryParams
    quality: QualityParams
    left_out: Collection[str] = ()
    assign: Assign | None = None
    recordings: Path | None = None
    synthetic: bool = False


@dataclass(frozen=True)
class Logs:
    """The tables in `folder`. A sample of them names the kinds of finding that it cannot tell."""

    folder: Path
    attempts: Rows
    moves: Iterable[Rows] | None
    untold: tuple[str, ...] = ()


def find_tables(raw: Path, layout: TableLayout) -> tuple[Path, Path | None]:
    attempts = find_table(raw, "attempts", layout=layout)
    if attempts is None:
        raise LevelcastError(
            "holds no table of attempts",
            file=raw,
            remedy="Add attempts.csv, another format of that name, or a folder attempts/ of parts",
        )
    return attempts, find_table(raw, "moves", layout=layout)


def whole_logs(game: Game, raw: Path, layout: TableLayout) -> Logs:
    attempts, moves = find_tables(raw, layout)
    chunks = read_chunks(moves, key_columns(game), layout) if moves else None
    return Logs(raw, read_rows(attempts, COLUMNS, layout), chunks)


def examine(
    study: Study, logs: Logs, scratch: Path, keep: Callable[[str, pa.Table], None] | None = None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The judged attempts on the study's levels, and the report. `keep` gets each level's moves."""
    tally = Tally(logs.folder, *([study.recordings.parent] if study.recordings else []))
    judged, chunks = _judged(study, logs.attempts, tally), logs.moves
    if study.recordings is not None:
        designers, files, notes = read_recordings(
            study.recordings, study.levels, study.params, study.assign
        )
        tally.notes += notes
        own = [each.assign(key=each["attempt"], kept=True) for each in designers]
        judged = pd.concat([judged, *(each.reindex(columns=judged.columns) for each in own)])
        if files:
            theirs = (read_rows(file, key_columns(study.game)) for file in files)
            chunks = chain(chunks or (), theirs)

    rejections, moves = Rejections(study.game), {}
    for name, table in sound_moves(
        study.game, study.levels, chunks or (), judged, scratch, tally, rejections
    ):
        moves[name] = len(table)
        if keep:
            keep(name, table)

    kept = judged[judged["kept"]].drop(columns=["key", "kept", "seed"]).reset_index(drop=True)
    usable = check_volume(
        kept, study.levels, None if chunks is None else moves, study.quality, tally
    )
    tally.forget(logs.untold)
    findings = findings_of(tally, study.quality)
    has_rates = usable["attempts"] > 0 or "unplayed_levels" in logs.untold
    return kept, {
        "ok": has_rates and not any(found["too_much"] for found in findings),
        "game": study.game.name,
        "synthetic": study.synthetic,
        "sampled": bool(logs.untold),
        "usable": usable,
        "findings": findings,
        "rejected": {"by_element": rejections.by_element(), "by_cell": rejections.by_cell()},
        "notes": tally.notes,
    }


def _judged(study: Study, rows: Rows, tally: Tally) -> pd.DataFrame:
    """Attempts that are not `kept` stay for now, since moves may name them by their `key`."""
    levels = study.levels
    attempts, notes = parse_attempts(rows, study.params)
    tally.notes += notes
    if study.assign:
        attempts = study.assign(attempts)
    attempts = attempt_checks.hiding_players(attempts, [*levels, *study.left_out])
    attempts = attempt_checks.without_duplicates(attempts, rows, tally)
    dropped = attempt_checks.check_sums(attempts, rows, tally)
    dropped |= attempt_checks.check_levels(attempts, levels, study.left_out, rows, tally)
    versions = {name: level.version for name, level in levels.items()}
    limits = {name: level.move_limit for name, level in levels.items()}
    judged = judge(attempts, study.params, versions=versions, move_limits=limits)
    attempt_checks.check_judged(judged[~dropped], versions, study.params, rows, tally)
    return judged.assign(
        key=judged["attempt"],
        attempt=pseudonyms("attempt", judged["attempt"].to_numpy()),  # it may hold a player's id
        kept=~dropped,
        usable=judged["usable"] & ~dropped,
    )
