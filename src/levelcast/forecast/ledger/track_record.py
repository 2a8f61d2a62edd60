"""How the forecasts in the ledger fared."""

from collections.abc import Sequence
from dataclasses import asdict
from enum import StrEnum
from typing import Any

import pandas as pd

from levelcast.calibration.scores import covered, covers_too_few, score
from levelcast.core.files import natural_order
from levelcast.forecast.ledger.entries import Edition, Entry, Record
from levelcast.forecast.ledger.present import Present

_COLUMNS = ["entry", "made", "level", "version", "rate", "low", "high", "coverage", "redefined"]


class Status(StrEnum):
    SCORED = "scored"
    WAITING = "waiting"  # for enough players
    WITHDRAWN = "withdrawn"  # retuned or removed before it had them
    SUPERSEDED = "superseded"  # by a later forecast, still before any player
    LATE = "late"  # made when the level already had some players


def judge_forecasts(entries: Sequence[Entry], today: Record, present: Present) -> pd.DataFrame:
    """Every forecast of `entries`, with its `status` and what players have made of it since.

    For each version of a level one forecast counts: the last before any run saw players on it.
    redefined: it was made under another definition of the pass rate.
    """
    rows: list[dict[str, Any]] = []
    standing: dict[Edition, int] = {}
    played: set[tuple[str, str]] = set()
    late = set()
    for entry in entries:
        record = entry.record
        played |= {(level, each) for level, found in record.played.items() for each in found}
        about = {
            "entry": entry.folder.name,
            "made": entry.made.date().isoformat(),
            "coverage": record.coverage,
            "redefined": not record.same_definition(today),
        }
        for edition, promise in entry.promises.items():
            if edition in played:
                late.add(len(rows))
            else:
                standing[edition] = len(rows)
            rows.append(about | promise.model_dump())

    names, settled = present.names(), present.outcomes.settled

    def status(index: int, edition: Edition) -> Status:
        if standing.get(edition) != index:
            return Status.LATE if index in late else Status.SUPERSEDED
        if edition in names and names[edition] in settled.index:
            return Status.SCORED
        gone = edition not in names or names[edition] in present.retired
        return Status.WITHDRAWN if gone else Status.WAITING

    editions = [Edition(row["level"], row["version"]) for row in rows]
    seen = settled.reindex([names.get(edition) for edition in editions])
    return pd.DataFrame(rows, columns=_COLUMNS).assign(
        status=[status(index, edition).value for index, edition in enumerate(editions)],
        observed=seen["rate"].to_numpy(float),
        attempts=seen["attempts"].astype("Int64").array,
    )


def summarise(judged: pd.DataFrame, coverage: float) -> dict[str, Any]:
    """As plain JSON. `scores` is null until a forecast can be scored."""
    counts = {status.value: int((judged["status"] == status.value).sum()) for status in Status}
    scored = judged[judged["status"] == Status.SCORED.value]
    if scored.empty:
        return {"counts": counts, "scores": None, "entries": [], "forecasts": []}
    scores = score(scored, coverage)
    rows = scored.drop(columns="status").assign(covered=covered(scored)).to_dict("records")
    return {
        "counts": counts,
        "scores": asdict(scores) | {"bias": _bias(scored)},
        "too_narrow": covers_too_few(scores, float(scored["coverage"].mean())),
        "entries": [
            {
                "entry": entry,
                "made": made,
                "levels": len(part),
                "mae": float((part["rate"] - part["observed"]).abs().mean()),
                "bias": _bias(part),
                "coverage": float(covered(part).mean()),
            }
            for (entry, made), part in scored.groupby(["entry", "made"], sort=False)
        ],
        "forecasts": sorted(rows, key=lambda row: natural_order(row["level"])),
    }


def _bias(scored: pd.DataFrame) -> float:
    return float((scored["rate"] - scored["observed"]).mean())
