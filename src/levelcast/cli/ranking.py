"""`levelcast forecast` with a forecaster that has no calibration."""

from dataclasses import asdict

from levelcast.cli.output import Row, print_table, print_warnings
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.capabilities import Checkable
from levelcast.games.interface import Level

_HEADINGS = ("level", "rank", "difficulty\n(0–100)", "agent\nwins")


def standing_row(forecaster: Forecaster, level: Level, seed: int, attempts: int | None) -> Row:
    """It has a forecast's keys too, with nothing in them."""
    game, found = forecaster.game, forecaster.rank(level, seed=seed, attempts=attempts)
    faults = game.check(level).errors if isinstance(game, Checkable) else []
    empty = {"rate": None, "low": None, "high": None, "calibrated": False}
    return empty | asdict(found) | {"warnings": faults + found.warnings}


def number_ranks(rows: list[Row]) -> None:
    """From 1 for the hardest. Ease also tells apart levels that lie beyond all the study's."""
    for row in rows:
        row["rank"] = 1 + sum(other["ease"] < row["ease"] for other in rows)


def print_ranking(rows: list[Row]) -> None:
    ranked = sorted((row for row in rows if "error" not in row), key=lambda row: row["rank"])
    lines = [
        [
            row["level"],
            str(row["rank"]),
            f"{100 * row['difficulty']:.0f}",
            f"{row['agent_rate']:.0%}",
        ]
        for row in ranked
    ]
    lines += [[row["level"], "–", "–", "error"] for row in rows if "error" in row]
    print_table(_HEADINGS, lines, words=("level",))
    print_warnings([(row["level"], row["warnings"]) for row in ranked])
