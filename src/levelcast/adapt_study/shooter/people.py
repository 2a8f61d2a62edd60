"""What people's games show. One person may have played many, so there are no intervals."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from levelcast.adapt_study.shooter.measures import MINUTE, by_wave
from levelcast.adapt_study.shooter.records import ShooterRecord, read_records
from levelcast.adapt_study.shooter.sources import SOURCES

_MOST_PLOTTED = 6


def study_people(folder: Path) -> dict[str, Any]:
    """Nobody is named in it. A game that was left before its first wave does not count."""
    records, faults = read_records(folder)
    records = [record for record in records if record.trace.waves]
    by_source = {name: [each for each in records if each.source == name] for name in SOURCES}
    longest = sorted(by_source["director"], key=lambda record: -len(record.trace.waves))
    return {
        "games": len(records),
        "sources": {name: _pooled(games) for name, games in by_source.items() if games},
        "examples": [by_wave(record.trace) for record in longest[:_MOST_PLOTTED]],
        "faults": faults,
    }


def _pooled(records: Sequence[ShooterRecord]) -> dict[str, float | None]:
    close_calls = sum(record.trace.close_calls for record in records)
    deaths = sum(record.trace.deaths for record in records)
    minutes = sum(record.trace.ticks for record in records) / MINUTE
    ratings = [record.rating for record in records if record.rating is not None]
    return {
        "people": len({record.participant for record in records}),
        "games": len(records),
        "minutes": minutes,
        "close_calls": close_calls,
        "deaths": deaths,
        "close_calls_per_death": close_calls / deaths if deaths else None,
        "ratings": len(ratings),
        "mean_rating": fmean(ratings) if ratings else None,
    }
