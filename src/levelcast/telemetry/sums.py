"""Tables whose rows sum attempts: funnels, wins and losses, and rates."""

import re
from decimal import Decimal
from typing import NoReturn

from levelcast.core.errors import LevelcastError
from levelcast.telemetry import values
from levelcast.telemetry.columns import (
    LOST,
    Columns,
    Reading,
    advice,
    is_among,
)
from levelcast.telemetry.outcomes import counted_by, outcome_of
from levelcast.telemetry.raw_table import Table

SUM_ROLES = ("attempts", "wins", "losses", "quits", "rate", "players")
UNCOUNTED = 10_000  # the attempts that a rate with no counts stands for

_NO_COUNTS = (
    "level episode won time order row attempt level_version score moves_used boosters extra_moves "
    "seed"
)
_SUBTOTALS = (
    "[(]?all[)]?|all (platforms|countries|versions|users|players)|overall|(grand |sub)?totals?:?"
)
_STEPS = {"attempts": "start", "wins": "win", "losses": "loss", "quits": "quit"}


def step_fields(columns: Columns) -> list[str]:
    """Those that are named after a step of a funnel."""
    taken = {name for role in columns.mapped for name in columns[role]}
    names = (name for name in columns.table.names if len(name) > 1 and name not in taken)
    return [name for name in names if counted_by(name) in _STEPS.values()]


def read_sums(columns: Columns) -> tuple[Reading | None, Reading] | None:
    """The attempts and the wins of each row, or None if the rows are no sums.

    The attempts are None for a rate that has no counts, whose wins are out of `UNCOUNTED`.
    """
    table, steps = columns.table, step_fields(columns)
    if len(steps) < 2 and not any(columns[role] for role in ("attempts", "wins", "losses", "rate")):
        return None
    # Names such as `completed` and `failed` are sums where they hold more than 0 and 1.
    guessed = [] if "won" in columns.mapped else columns["won"]
    counted = [name for name in guessed if _holds_counts(table, name)]
    lost = [name for name in counted if is_among(name, LOST)]
    names = {role: columns[role][:1] for role in SUM_ROLES}
    names["wins"] = names["wins"] or [name for name in counted if name not in lost][:1]
    names["losses"] = names["losses"] or lost[:1]
    outcomes = [
        name for name in columns["won"] if name not in counted and _holds_outcomes(table, name)
    ]
    if outcomes and not (columns.mapped.get("wins") or columns.mapped.get("rate")):
        if names["wins"] and names["attempts"] and not columns.mapped.get("won"):
            raise LevelcastError(
                f"its rows may be single attempts, or sums in {names['wins'][0]!r}",
                file=table.path,
                remedy=f"Give {advice('won', outcomes[0])} for the first, or "
                f"--column wins={names['wins'][0]} for sums",
            )
        return None
    for role in (role for role in _STEPS if not names[role] and role not in columns.mapped):
        found = (name for name in steps if counted_by(name) == _STEPS[role])
        names[role] = [name for name in found if _holds_numbers(table, name)][:1]

    def count(role: str) -> Reading:
        (name,) = names[role]
        spellings = [each for each in columns[role] if len(table.parts) > 1] or [name]
        sql = values.first_of(values.counts(table, each) for each in spellings)
        if role in ("attempts", "wins"):
            table.refuse(
                f"{sql} IS NULL", name, "is not a whole number", "Write digits only, and 0 for none"
            )
        return Reading(f"coalesce({sql}, 0)", name)

    if names["attempts"] and names["wins"]:
        return count("attempts"), count("wins")
    if names["wins"] and names["losses"]:
        ends = [count(role) for role in ("wins", "losses", "quits") if names[role]]
        sql, origin = (" + ".join(parts) for parts in zip(*ends, strict=True))
        return Reading(sql, origin), ends[0]
    attempts = count("attempts") if names["attempts"] else None
    if names["rate"]:
        (rate,), total = names["rate"], attempts.sql if attempts else UNCOUNTED
        return attempts, Reading(f"round({_shares(table, rate)} * {total})", rate)
    if attempts and names["losses"]:
        losses = count("losses")
        wins = f"greatest({attempts.sql} - {losses.sql}, 0)"
        return attempts, Reading(wins, f"{attempts.origin} - {losses.origin}")
    return None


def refuse_subtotals(head: Table) -> None:
    """A row for "All" platforms, beside one for each, would count its attempts twice."""
    for name in head.names:
        is_total = f"regexp_full_match(lower(trim({head.sql(name)}::VARCHAR)), '{_SUBTOTALS}')"
        if head.db.any(f"FROM {head.rows} WHERE NOT {is_total}"):
            head.refuse(is_total, name, "looks like a row of totals", "Remove such rows")


def refuse_unnamed_count(columns: Columns, head: Table, level: str, outcome: str) -> None:
    """One row for each level and outcome, beside a number, is what GROUP BY makes."""
    known = {name for role in _NO_COUNTS.split() for name in columns[role]}
    samples = {name: head.sample(name) for name in head.names}
    counts = [
        name
        for name, sample in samples.items()
        if name not in known and all(map(values.readings, sample)) and set(sample) - {"0", "1"}
    ]
    groups = [
        head.sql(name)
        for name, sample in samples.items()
        if name not in counts and 2 * len(set(sample)) <= len(sample)
    ]
    is_grouped = f"""SELECT count(*) >= 4 AND count(DISTINCT {level}) < count(*)
        AND count(DISTINCT row({", ".join([level, outcome, *groups])})) = count(*)"""
    if counts and head.db.value(f"{is_grouped} FROM {head.rows}"):
        refuse_possible_count(head, counts[0])


def refuse_possible_count(table: Table, name: str) -> NoReturn:
    problem = f"the column {name!r} may say how many attempts each row stands for"
    remedy = f"If so, give {advice('count', name)}. If not, give --column count="
    raise LevelcastError(problem, file=table.path, remedy=remedy)


def _holds_outcomes(table: Table, name: str) -> bool:
    return any(outcome_of(text, table.layout.events) for text in values.cells(table, name).values())


def _holds_numbers(table: Table, name: str) -> bool:
    return all(map(values.readings, values.cells(table, name).values()))


def _holds_counts(table: Table, name: str) -> bool:
    return (
        _holds_numbers(table, name)
        and any(values.flag(text) is None for text in values.cells(table, name).values())
        and not is_among(name, "status state result outcome")
    )


def _shares(table: Table, name: str) -> str:
    """Per cent if the name or a value says so, or a value is above 1."""
    texts = values.cells(table, name)
    found = values.numbers(table, name, texts, are_small=True)
    if any("%" in text for text in texts.values()):
        bare = (it for raw, it in texts.items() if "%" not in it and 0 < (found[raw] or 0) < 1)
        if text := next(bare, None):
            problem = f"{text!r} may be a share or a percentage, since other rows have a % sign"
            remedy = "Write every rate in the same way"
            raise LevelcastError(problem, file=table.path, place=f"column {name}", remedy=remedy)
    is_percent = re.search("%|pct|percent", " ".join([name.lower(), *texts.values()]))
    whole = Decimal(100 if is_percent or any(it > 1 for it in found.values() if it) else 1)
    shares = {
        raw: None if it is None or it > whole else float(it / whole) for raw, it in found.items()
    }
    problem, remedy = "is not a rate", "Write a share from 0 to 1, or a percentage"
    share = values.mapped(table, name, shares, "DOUBLE", problem, remedy)
    table.refuse(f"{share} IS NULL", name, problem, remedy)
    return share
