"""Today's forecaster against the previous one, on levels that neither has learnt from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from levelcast.calibration.scores import gain, score
from levelcast.core.errors import LevelcastError
from levelcast.forecast.forecaster import Forecaster
from levelcast.forecast.ledger.entries import Entry, Record
from levelcast.forecast.ledger.present import Present
from levelcast.games.interface import Game, Level

_ESTIMATE = ["rate", "low", "high"]
_NO_ENTRY = "the ledger holds no earlier forecaster"
_NO_LEVELS = "every earlier forecaster has learnt from all the levels that are held out today"


def compare_with_previous(
    entries: Sequence[Entry],
    today: Record,
    present: Present,
    game: Game,
    levels: Mapping[str, Level],
    seed: int,
) -> dict[str, Any]:
    """As plain JSON, whose `lack` says why there is no comparison, or is null.

    The previous forecaster is the latest that some level is still new to, so a second run on the
    same telemetry does not displace last week's.
    """
    earlier = [entry for entry in entries if entry.record.forecaster != today.forecaster]
    checkable = present.checkable()
    for entry in reversed(earlier):
        learnt = set(entry.record.learnt)
        if names := [name for name in checkable if present.editions[name].level not in learnt]:
            break
    else:
        return {"lack": _NO_LEVELS if earlier else _NO_ENTRY}

    theirs, fault = _forecasts_of(entry, {n: levels[n] for n in names}, present, game, seed)
    if theirs.empty:
        return {"lack": f"the previous forecaster cannot be used: {fault}"}
    ours = present.forecast_blind(set(theirs["level"]))
    if ours is None:
        return {"lack": "too few levels are left to calibrate on, once the new ones are set aside"}
    observed = present.outcomes.settled["rate"]
    ours, theirs = (rows.assign(observed=rows["level"].map(observed)) for rows in (ours, theirs))
    notes = []
    if fault:
        notes.append(f"Only its recorded forecasts are scored, since it cannot be used: {fault}")
    if not entry.record.same_definition(today):
        notes.append("It was calibrated under another definition of the pass rate.")
    if entry.record.coverage != today.coverage:
        notes.append(f"Its intervals aimed to hold {entry.record.coverage:.0%} of the levels.")
    new = ours.set_index("level")[_ESTIMATE].to_dict("index")
    return {
        "lack": None,
        "entry": entry.folder.name,
        "made": entry.made.date().isoformat(),
        "new": asdict(score(ours, today.coverage)),
        "previous": asdict(score(theirs, entry.record.coverage)),
        "gain": asdict(gain(ours, theirs)),
        "notes": notes,
        "forecasts": [
            {
                "level": row["level"],
                "observed": row["observed"],
                "new": new[row["level"]],
                "previous": {key: row[key] for key in _ESTIMATE},
            }
            for row in theirs.to_dict("records")
        ],
    }


def _forecasts_of(
    entry: Entry, levels: Mapping[str, Level], present: Present, game: Game, seed: int
) -> tuple[pd.DataFrame, str | None]:
    """What it forecast at the time, or else forecasts now; and why it could not, if so."""
    promises, fault = entry.promises, None
    given: dict[str, Any] = {
        name: promises[edition]
        for name in levels
        if (edition := present.editions[name]) in promises
    }
    if missing := [name for name in levels if name not in given]:
        try:
            forecaster = Forecaster.load(entry.forecaster, game)
            given |= {name: forecaster.forecast(levels[name], seed=seed) for name in missing}
        except LevelcastError as error:
            fault = str(error)
    rows = [(n, given[n].rate, given[n].low, given[n].high) for n in levels if n in given]
    return pd.DataFrame(rows, columns=["level", *_ESTIMATE]), fault
