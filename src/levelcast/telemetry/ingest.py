"""From a studio's raw files to checked, versioned tables."""

import difflib
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, natural_order
from levelcast.games.interface import Game, Level
from levelcast.telemetry.attempts import COLUMNS, parse_attempts
from levelcast.telemetry.moves import write_moves
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.rates import judge, omissions, pass_rates
from levelcast.telemetry.recordings import read_recordings
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.sources import SUFFIXES, read_rows
from levelcast.telemetry.tables import write_table


def ingest(
    game: Game,
    levels: Mapping[str, Level],
    raw: Path,
    target: Path,
    params: TelemetryParams,
    *,
    left_out: Collection[str] = (),
    recordings: Path | None = None,
) -> list[str]:
    """Write `attempts.parquet`, `rates.parquet` and `moves/` in `target`, and return warnings.

    Nothing there is replaced unless every raw file is sound. `left_out` names levels that exist
    but are not in the study: their attempts and moves are dropped. `recordings` is the studio's
    folder of attempts, which join the players'.
    """
    path = _only(raw, [f"attempts{suffix}" for suffix in SUFFIXES])
    if path is None:
        raise LevelcastError(
            "holds no table of attempts", file=raw, remedy="Add attempts.csv or attempts.parquet"
        )
    rows = read_rows(path, COLUMNS)
    attempts, warnings = parse_attempts(rows, params)
    _refuse_unknown_levels(rows, attempts["level"], [*levels, *left_out])
    judged = judge(
        attempts,
        params,
        versions={name: level.version for name, level in levels.items()},
        move_limits={name: level.move_limit for name, level in levels.items()},
    )
    dropped = judged["level"].isin(list(left_out))
    if dropped.any():
        count = judged.loc[dropped, "attempts"].sum()
        warnings.append(f"{count} attempts are left out because their levels are not in the study.")
    judged.loc[dropped, "usable"] = False  # their moves may still name them
    kept, move_files = judged[~dropped], _move_files(raw)
    if recordings is not None:
        designers, their_moves, about_them = read_recordings(recordings, levels, params)
        designers = [attempt.reindex(columns=judged.columns) for attempt in designers]
        judged, kept = (pd.concat([own, *designers], ignore_index=True) for own in (judged, kept))
        move_files += their_moves
        warnings += about_them
    rates = pass_rates(kept, path)
    with atomic(target / "moves") as draft:
        draft.mkdir()
        write_moves(game, levels, move_files, judged, draft)
    write_table(kept, target / "attempts.parquet")
    write_table(rates, target / "rates.parquet")
    return [*warnings, *omissions(kept)]


def _only(raw: Path, names: list[str]) -> Path | None:
    found = [raw / name for name in names if (raw / name).exists()]
    if len(found) > 1:
        raise LevelcastError(
            f"holds both {found[0].name} and {found[1].name}", file=raw, remedy="Keep one"
        )
    return found[0] if found else None


def _move_files(raw: Path) -> list[Path]:
    path = _only(raw, ["moves", *(f"moves{suffix}" for suffix in SUFFIXES)])
    if path is None:
        return []
    if not path.is_dir():
        return [path]
    parts = [
        part
        for part in path.rglob("[!._]*")  # exporters leave hidden files and _SUCCESS beside theirs
        if part.suffix.lower() in SUFFIXES and part.is_file()
    ]
    return sorted(parts, key=lambda part: natural_order(str(part)))


def _refuse_unknown_levels(rows: Rows, played: pd.Series, known: list[str]) -> None:
    unknown = ~played.isin(known)
    if unknown.any():
        close = difflib.get_close_matches(played[unknown].iloc[0], known, n=1, cutoff=0.5)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        remedy = f"{hint}A level's id is its file's name: add the file, or remove the rows"
        rows.refuse(unknown, "level", "has no level file", remedy)
