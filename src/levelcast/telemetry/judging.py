"""A table of attempts of any size, checked and judged a lot at a time.

The rows are sorted twice on disk: by id, which brings duplicates together, and then by level.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.core.files import natural_order
from levelcast.core.seeds import derive, stable_hash
from levelcast.telemetry.attempts import (
    attempt_keys,
    key_pseudonyms,
    lookalike_levels,
    parse_attempts,
    pseudonyms,
)
from levelcast.telemetry.lots import KEY, in_lots, keyed
from levelcast.telemetry.quality import attempt_checks
from levelcast.telemetry.quality.tally import Tally
from levelcast.telemetry.rates import judge
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.study import Study
from levelcast.telemetry.totals import Distinct

_PLACE = ["position", "part", "row"]  # in the table, and in its files


def judged_lots(
    study: Study, batches: Iterable[Rows], scratch: Path, tally: Tally
) -> Iterator[pd.DataFrame]:
    """Each has all the attempts on its levels, in the table's order, with three more columns.

    key: by which moves find an attempt. position: its place in the table. kept: whether its level
    is sound and in the study. Those that are not kept stay for now, since moves may name them.
    """
    judging = _Judging(study, tally)
    by_id = in_lots(judging.parsed(batches), range(2**32), scratch)
    for lot in in_lots(judging.distinct(by_id), range(len(study.levels) + 1), scratch):
        yield judging.judged(lot)


class _Judging:
    """Three passes, each of which begins when the one before has seen the whole table."""

    def __init__(self, study: Study, tally: Tally) -> None:
        self._study, self._tally = study, tally
        self._ranks = {name: at for at, name in enumerate(sorted(study.levels, key=natural_order))}
        self._files: dict[Path, int] = {}
        self._ignored = [KEY]
        self._players_as_levels: list[str] = []

    def parsed(self, batches: Iterable[Rows]) -> Iterator[pa.Table]:
        levels, players, notes, count = Distinct(), Distinct(), [], 0
        for rows in batches:
            attempts, own_notes = parse_attempts(rows, self._study.params)
            notes += own_notes
            levels.add(attempts["level"])
            players.add(attempts["player"])
            if "time" in rows and "time" not in attempts:
                self._ignored.append("time")
            keys, positions = attempt_keys(attempts["attempt"].to_numpy()), np.arange(len(rows))
            attempts = attempts.assign(
                attempt=key_pseudonyms(keys),  # the id may hold a player's
                key=keys,
                position=positions + count,
                part=self._parts(rows),
                row=rows.numbers.astype(np.int64),
            )
            spread = np.where(keys == 0, derive(keys, positions + count), keys)
            count += len(rows)
            yield keyed(pa.Table.from_pandas(attempts, preserve_index=False), spread >> 32)
        names = np.array(levels.ids().to_pylist(), object)
        self._tally.notes += dict.fromkeys([*lookalike_levels(names), *notes])
        everyone, suspects = players.ids(), pa.array(pseudonyms("player", names), pa.large_string())
        self._players_as_levels = everyone.filter(pc.is_in(everyone, suspects)).to_pylist()

    def distinct(self, lots: Iterable[list[pa.Table]]) -> Iterator[pa.Table]:
        study, known = self._study, [*self._study.levels, *self._study.left_out]
        for attempts, places, rows in map(self._opened, lots):
            if study.assign:
                attempts = study.assign(attempts)
            attempts = attempt_checks.hiding_players(attempts, known, self._players_as_levels)
            attempts = attempt_checks.without_duplicates(attempts, rows, self._tally)
            indices, levels = pd.factorize(attempts["level"])
            ranks = np.array([self._rank(level) for level in levels])[indices]
            yield keyed(pa.Table.from_pandas(attempts.join(places), preserve_index=False), ranks)

    def judged(self, lot: list[pa.Table]) -> pd.DataFrame:
        (attempts, places, rows), study, tally = self._opened(lot), self._study, self._tally
        dropped = attempt_checks.check_sums(attempts, rows, tally)
        dropped |= attempt_checks.check_levels(attempts, study.levels, study.left_out, rows, tally)
        versions = {name: level.version for name, level in study.levels.items()}
        limits = {name: level.move_limit for name, level in study.levels.items()}
        judged = judge(attempts, study.params, versions=versions, move_limits=limits)
        attempt_checks.check_judged(judged[~dropped], versions, study.params, rows, tally)
        usable = judged["usable"] & ~dropped
        return judged.assign(position=places["position"], kept=~dropped, usable=usable)

    def _parts(self, rows: Rows) -> np.ndarray:
        files = rows.parts or [rows.path]
        numbers = np.array([self._files.setdefault(it, len(self._files)) for it in files], np.int32)
        return numbers.repeat(len(rows)) if rows.part_of is None else numbers[rows.part_of]

    def _rank(self, level: str) -> int:
        """A level that is not in the study may go anywhere, so long as it goes to one place."""
        return self._ranks.get(level, stable_hash(level) % (len(self._ranks) + 1))

    def _opened(self, lot: list[pa.Table]) -> tuple[pd.DataFrame, pd.DataFrame, Rows]:
        """The attempts, their places, and rows that only serve to locate them."""
        table = pa.concat_tables(lot, promote_options="default").sort_by("position")
        attempts = table.to_pandas().drop(columns=self._ignored, errors="ignore")
        places, files = attempts[_PLACE], tuple(self._files)
        numbers, part_of = places["row"].to_numpy(), places["part"].to_numpy()
        rows = Rows(files[0], pa.table({}), numbers, parts=files, part_of=part_of)
        return attempts.drop(columns=_PLACE), places, rows
