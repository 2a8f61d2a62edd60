"""One pass over a study's raw tables: what is sound in them, and the report on the rest."""

import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game
from levelcast.telemetry.attempts import attempt_keys
from levelcast.telemetry.batches import attempt_batches
from levelcast.telemetry.judging import judged_lots
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.moves import key_columns, sound_moves
from levelcast.telemetry.owners import Owners
from levelcast.telemetry.quality.elements import Rejections
from levelcast.telemetry.quality.report import findings_of
from levelcast.telemetry.quality.tally import Tally
from levelcast.telemetry.quality.volume import check_volume
from levelcast.telemetry.recordings import read_recordings
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.sources import find_table, read_chunks, read_rows
from levelcast.telemetry.study import Study
from levelcast.telemetry.tables import write_arrow, write_batches
from levelcast.telemetry.totals import Totals

_AFTER_THE_LOGS = 2**62  # the position of the first recording


@dataclass(frozen=True)
class Logs:
    """The tables in `folder`. A sample of them names the kinds of finding that it cannot tell."""

    folder: Path
    attempts: Iterable[Rows]
    moves: Iterable[Rows] | None
    untold: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outputs:
    """Where what is sound goes: a file of judged attempts, and a folder with a file a level."""

    attempts: Path
    moves: Path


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
    return Logs(raw, attempt_batches(attempts, layout), chunks)


def examine(
    study: Study, logs: Logs, scratch: Path, outputs: Outputs | None = None
) -> tuple[Totals, dict[str, Any]]:
    """The totals of the attempts on the study's levels, and the report."""
    tally = Tally(logs.folder, *([study.recordings.parent] if study.recordings else []))
    (recorded, files, notes), chunks = _recordings(study), logs.moves
    if files:
        chunks = chain(chunks or (), (read_rows(file, key_columns(study.game)) for file in files))

    totals, rejections, moves = Totals(), Rejections(study.game), {}
    with tempfile.TemporaryDirectory(dir=scratch) as folder, ExitStack() as on_exit:
        scratch = Path(folder)
        owners = Owners(scratch, dict(zip(recorded["key"], recorded["attempt"], strict=True)))
        on_exit.callback(owners.close)
        lots = _with_recordings(judged_lots(study, logs.attempts, scratch, tally), recorded)
        kept = filter(len, (_kept(lot, owners, totals) for lot in lots))
        if outputs:
            write_batches(kept, outputs.attempts)
        else:
            deque(kept, maxlen=0)
        owners.finish()
        for name, table in sound_moves(
            study.game, study.levels, chunks or (), owners, scratch, tally, rejections
        ):
            moves[name] = len(table)
            if outputs:
                write_arrow(table, outputs.moves / f"{name}.parquet")

    tally.notes += notes
    players, logged = len(totals.players.ids()), None if chunks is None else moves
    usable = check_volume(totals.by_level(), players, study.levels, logged, study.quality, tally)
    tally.forget(logs.untold)
    findings = findings_of(tally, study.quality)
    has_rates = usable["attempts"] > 0 or "unplayed_levels" in logs.untold
    return totals, {
        "ok": has_rates and not any(found["too_much"] for found in findings),
        "game": study.game.name,
        "synthetic": study.synthetic,
        "sampled": bool(logs.untold),
        "usable": usable,
        "findings": findings,
        "rejected": {"by_element": rejections.by_element(), "by_cell": rejections.by_cell()},
        "notes": tally.notes,
    }


def _recordings(study: Study) -> tuple[pd.DataFrame, list[Path], list[str]]:
    """As `read_recordings`, with the attempts in the form of `judged_lots`."""
    own, files, notes = list[pd.DataFrame](), list[Path](), list[str]()
    if study.recordings is not None:
        own, files, notes = read_recordings(
            study.recordings, study.levels, study.params, study.assign
        )
    table = pd.concat(own or [pd.DataFrame(columns=["level", "attempt"])], ignore_index=True)
    keys, positions = attempt_keys(table["attempt"].to_numpy()), np.arange(len(table))
    return table.assign(key=keys, position=positions + _AFTER_THE_LOGS, kept=True), files, notes


def _with_recordings(lots: Iterable[pd.DataFrame], waiting: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A recording joins the lot that has its level, so that the level's rate may count it."""
    for lot in lots:
        if (own := waiting["level"].isin(lot["level"].unique())).any():
            lot = pd.concat([lot, waiting[own].reindex(columns=lot.columns)], ignore_index=True)
            waiting = waiting[~own]
        yield lot
    if len(waiting):
        yield waiting.reindex(columns=lot.columns)


def _kept(judged: pd.DataFrame, owners: Owners, totals: Totals) -> pa.Table:
    owners.add(judged)
    kept = judged[judged["kept"]].drop(columns=["key", "position", "kept", "seed"])
    totals.add(kept)
    return pa.Table.from_pandas(kept, preserve_index=False)
