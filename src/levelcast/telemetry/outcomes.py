"""What each row says happened: an outcome, an event to be paired, or a sum of attempts."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NoReturn

from levelcast.core.errors import LevelcastError
from levelcast.telemetry import values
from levelcast.telemetry.columns import (
    LOST,
    UNSURE_EVENTS,
    UNSURE_OUTCOMES,
    Columns,
    Reading,
    advice,
    is_among,
    key,
)
from levelcast.telemetry.database import among
from levelcast.telemetry.params import EventKind, plain_name
from levelcast.telemetry.quality import Tally
from levelcast.telemetry.raw_table import Table
from levelcast.telemetry.values import DAY, HOUR, SECOND

_WORDS: dict[EventKind, str] = {
    "start": "start started begin began begun",
    "win": "complete completed completion win won success succeeded successful pass passed clear "
    "cleared victory solved beat beaten w",
    "loss": "fail failed failure lose lost loss defeat defeated timeout timeup death died "
    "outofmoves outoftime nomoves nomovesleft l",
    "quit": "quit quitted exit exited abandon abandoned abort aborted leave left giveup gaveup "
    "surrender forfeit restart restarted retry retried",
    "end": "end ended finish finished result over played attempt",
    "ignore": "up skip skipped unlock unlocked select selected load loaded view viewed open opened "
    "continue continued revive pause paused resume resumed reached achieved shown click clicked",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_OPPOSITE: dict[EventKind | None, EventKind] = {"win": "loss", "loss": "win"}
# A log may have events of several things, and the first of these that it has is the level.
_LEVELS = ("level", "lvl", "progression", "stage", "puzzle", "mission")
_LOOSE = ("", "round", "match", "game")  # a game_start may be the app's
_SUBJECT = "|".join(filter(None, _LEVELS + _LOOSE))
_NAME = re.compile(rf"(?:on)?({_SUBJECT})?(\d*)([a-z]*?)({_SUBJECT})?(?:event)?(\d*)")
_PROGRESSION = re.compile(r"(start|complete|fail):(.+)", re.I)  # GameAnalytics' event_id
_MOST_NAMES = 50_000
_HOW = (
    "with --event NAME=KIND (tables.events in params.yaml), where KIND is start, win, loss, quit, "
    "end or ignore"
)


@dataclass(frozen=True)
class Events:
    """The field that names events, and by their names the `kinds` of those at a level."""

    field: str
    kinds: Mapping[str, EventKind]
    unknown: list[str]  # names that speak of a level, in words that we do not know
    level: Reading | None  # where the names hold it


def event_fields(columns: Columns, head: Table) -> list[str]:
    """Not one that holds another value in every row, as an event's own id does."""

    def may_name_events(name: str) -> bool:
        if "event" in columns.mapped or not is_among(name, UNSURE_EVENTS):
            return True
        sample = head.sample(name)
        return 2 * len(set(sample)) <= len(sample) or any(
            _meaning(text, head.layout.events)[1] for text in sample[:100]
        )

    return list(filter(may_name_events, columns["event"]))


def read_events(columns: Columns, fields: list[str]) -> Events | None:
    """The first of the `fields` that names starts or ends. The table keeps only those rows."""
    table = columns.table
    found = {field: values.cells(table, field) for field in fields}
    for field, names in found.items():
        is_sure = "event" in columns.mapped or not is_among(field, UNSURE_EVENTS)
        if len(names) <= _MOST_NAMES and (events := _events(columns, field, names, is_sure)):
            text = table.text(field)
            table.keep(f"{among(text, events.kinds)} OR {text} IS NULL")
            for name in columns["category"]:  # GameAnalytics' other events may have any name
                if "progression" in table.distinct(name):
                    table.keep(f"{table.text(name)} = 'progression'")
            return events
    for field, names in found.items():
        if len(names) > 1 and (
            "event" in columns.mapped or is_among(field, "event_name event_type")
        ):
            _refuse(
                table,
                f"no event in {field!r} is known to start or end a level ({_some(names.values())})",
                "If every row is an attempt, give --column event=. If not, say what they mean",
            )
    return None


def read_kind(columns: Columns, events: Events | None, censored: str) -> Reading | None:
    """Each row's kind: start, win, loss or quit, or NULL where the row is `censored`."""
    table, said = columns.table, set(events.kinds.values() if events else ())
    is_needed = not events or ("end" in said and said.isdisjoint({"win", "loss"}))
    outcome = _read_outcome(columns, is_needed=is_needed or "end" in said)
    if not outcome and is_needed:
        return None
    kind, origin = outcome or ("NULL::VARCHAR", "")
    if events:
        # An outcome can make a loss of a level_complete, but no win of a level_fail.
        named = table.db.lookup(table.text(events.field), events.kinds, "VARCHAR", "'end'")
        overrules = f"FROM {table.rows} WHERE {named} = 'win' AND {kind} = 'loss'"
        is_unsure = "won" not in columns.mapped and is_among(origin, UNSURE_OUTCOMES)
        if is_unsure and "loss" in said and table.db.any(overrules):
            raise LevelcastError(
                f"the column {origin!r} says that an attempt was lost where {events.field!r} says "
                "that it was won",
                file=table.path,
                remedy=f"If the column is right, give {advice('won', origin)}. If it means "
                "something else, give --column won=",
            )
        kind = f"if({named} IN ('win', 'end'), coalesce({kind}, nullif({named}, 'end')), {named})"
        # An end with no outcome only follows the event that has one.
        table.keep(f"{kind} IS NOT NULL OR ({is_needed} AND {table.sql(events.field)} IS NOT NULL)")
    remedy = "Fill it in, or mark the attempt as censored"
    table.refuse(f"{kind} IS NULL AND NOT {censored}", origin, "is not an outcome", remedy)
    if not events:
        return Reading(kind, origin)
    _refuse_ambiguous_events(table, events, kind)
    return Reading(kind, " and ".join(filter(None, [events.field, origin])))


def counted_by(name: str) -> EventKind | None:
    """What a funnel's column, such as `Level Started` or `fail_count`, counts."""
    return _KINDS.get(re.sub("^(num|total)?(level)?|(count|cnt)$", "", key(name)))


def outcome_of(text: str, named: Mapping[str, EventKind]) -> EventKind | None:
    """What a cell such as `1`, `lose` or `Gave up` says of an attempt."""
    kind = named.get(text.casefold())
    if kind is None and (won := values.flag(text)) is not None:
        return "win" if won else "loss"
    kind = kind or _KINDS.get(key(text).removeprefix("level"))
    return "loss" if kind == "quit" else kind if kind in ("start", "win", "loss") else None


def _read_outcome(columns: Columns, *, is_needed: bool) -> Reading | None:
    """A name such as `status` may mean anything, so it counts only if all its values fit."""
    table, is_mapped = columns.table, "won" in columns.mapped
    found, fitting_in_part = {}, {}
    for name in columns["won"]:
        cells = values.cells(table, name)
        if ignored := [
            raw for raw in cells if table.layout.events.get(cells[raw].casefold()) == "ignore"
        ]:
            table.keep(f"NOT {among(table.text(name), ignored)}")
        kinds = {raw: outcome_of(cells[raw], table.layout.events) for raw in cells.keys() - ignored}
        if not is_mapped and is_among(name, LOST):
            kinds = {raw: _OPPOSITE.get(kind) for raw, kind in kinds.items()}
        seen = set(kinds.values())
        if (
            key(name) == "won"
            or is_mapped
            or (None not in seen and len(seen) > is_among(name, UNSURE_OUTCOMES))
        ):
            found[name] = kinds
        elif any(seen) or (seen and not is_among(name, UNSURE_OUTCOMES)):
            fitting_in_part[name] = kinds
    own = {name: kinds for name, kinds in found.items() if key(name) == "won" and kinds}
    if own and len(table.parts) == 1:
        found = own
    if not found and is_needed:
        found = dict(list(fitting_in_part.items())[:1])
    remedy = f"Write 1/0, true/false or win/lose, or say what it means {_HOW}"
    read = {
        name: values.mapped(table, name, kinds, "VARCHAR", "is not an outcome", remedy)
        for name, kinds in found.items()
    }
    if len(read) > 1:  # a start often has a success of 0, which says nothing
        is_start = " OR ".join(f"{sql} = 'start'" for sql in read.values())
        read = {name: f"if({is_start}, 'start', {sql})" for name, sql in read.items()}
    return Reading(columns.agreed("won", read), next(iter(read))) if read else None


def _meaning(name: str, named: Mapping[str, EventKind]) -> tuple[str, EventKind | None, str]:
    """What an event is of, its kind, and any level in its name."""
    stated = named.get(name.casefold())
    if progression := _PROGRESSION.fullmatch(name):
        return "level", stated or _KINDS[progression[1].lower()], progression[2]
    found = _NAME.fullmatch(key(re.sub(r"^\[.*?\]", "", name)))  # Amplitude's [Source] prefix
    before, first, verb, after, last = found.groups("") if found else ("", "", "?", "", "")
    subject, number = before or after, first or last
    verb = re.sub("^(end|finish|result)(ed)?(?=.)", "", verb) if verb not in _KINDS else verb
    kind = _KINDS.get(verb) if verb else "end" if subject in _LEVELS else None
    if stated:
        return "level", stated, number if subject else ""
    return subject, None if number and not subject else kind, number


def _events(columns: Columns, field: str, names: Mapping[str, str], is_sure: bool) -> Events | None:
    table = columns.table
    by_subject, levels, unknown = defaultdict[str, dict[str, EventKind]](dict), {}, []
    for raw, name in names.items():
        subject, kind, levels[raw] = _meaning(name, table.layout.events)
        first, *others = plain_name(name).split("_")
        if kind and kind != "ignore" and (is_sure or key(name) not in _LEVELS):
            by_subject[subject][raw] = kind
        elif not kind and first in _LEVELS and others and _KINDS.get(others[-1]) != "ignore":
            unknown.append(name)
    kinds = next((by_subject[each] for each in _LEVELS if by_subject[each]), {})
    is_sure |= bool(kinds)
    for each in _LOOSE:  # these count only for what the others do not log
        told = set(kinds.values())
        told |= {"start"} if told else set()
        told |= {"win", "loss", "quit"} if "end" in told else set()
        told |= {"end", "quit"} if "win" in told else set()
        kinds |= {raw: kind for raw, kind in by_subject[each].items() if kind not in told}
    if "start" not in kinds.values():  # a restart may then be a quit, or only follow a loss
        stated = table.layout.events
        for raw in [it for it in kinds if re.search("restart|retr[yi]", it, re.I)]:
            if names[raw].casefold() not in stated:
                del kinds[raw]
                unknown.append(names[raw])
    # One loose word, in a field such as `type`, may be a kind of level.
    if not kinds or not (is_sure or len(set(kinds.values())) > 1):
        return None
    levels = {raw: levels[raw] for raw in kinds}
    level = None
    if all(levels.values()) and (not columns["level"] or any(map(_PROGRESSION.match, kinds))):
        level = Reading(table.db.lookup(table.text(field), levels, "VARCHAR"), field)
    return Events(field, kinds, unknown, level)


def _refuse_ambiguous_events(table: Table, events: Events, kind: str) -> None:
    """Refuses a log whose events could add up to more than one rate."""
    name = table.text(events.field)
    found = table.db.rows(f"SELECT DISTINCT {name}, {kind} FROM {table.rows}")
    seen = {each for _, each in found}
    if events.unknown and not {"start", "win"} <= seen:
        problem = f"it is not known whether these events end an attempt: {_some(events.unknown)}"
        _refuse(table, problem, "Say what each means")
    if seen == {"start"} or (seen == {"win"} and "end" not in events.kinds.values()):
        problem = f"its only known events are {_some(events.kinds)}, which give no pass rate"
        _refuse(table, problem, "Export the starts and all the ends, or name them")
    for result in ("win", "loss"):
        names = {name for name, each in found if each == result and name}
        ends = {name for name in names if events.kinds[name] == "end"}
        is_settled = any(name.casefold() in table.layout.events for name in names)
        if ends and names - ends and not is_settled:
            problem = f"{_some(ends)} and {_some(names - ends)} may both be logged for one attempt"
            _refuse(table, problem, "If so, ignore one, and if not, confirm what one means,")


def _refuse(table: Table, problem: str, remedy: str) -> NoReturn:
    raise LevelcastError(problem, file=table.path, remedy=f"{remedy} {_HOW}")


def _some(names: Collection[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in sorted(names)[:6]) + ", …" * (len(names) > 6)


# Pairing the starts and ends of an event log into attempts.
# Each function takes a relation with pos, player, attempt, level, kind, time and play.


_STILL_PLAYING = HOUR  # a start this near the log's end may have an end that was not exported
_MOST_LOST_STARTS = 0.05  # a larger share of ends with no start is no accident


def without_repeats(table: Table, rows: str, tally: Tally, *, is_of_arrival: bool) -> str:
    """Trackers send an event again when they hear no answer. It keeps its key and its time."""
    db = table.db
    has_seconds = not is_of_arrival and db.any(f"FROM {rows} WHERE time % {60 * SECOND} <> 0")
    is_known = f"(event_key IS NOT NULL OR ({has_seconds} AND player IS NOT NULL))"
    same = "event_key, player, attempt, level, kind, time, counter"
    firsts = f"SELECT min(pos) FROM {rows} GROUP BY {same}"
    marked = db.table(f"SELECT *, {is_known} AND pos NOT IN ({firsts}) AS is_repeat FROM {rows}")
    tally.count("duplicate_events", table, marked, "is_repeat", "'it was sent before'")
    return db.view(f"SELECT * EXCLUDE is_repeat FROM {marked} WHERE NOT is_repeat")


def paired(table: Table, rows: str, carried: Collection[str], tally: Tally) -> str:
    """One row for each attempt. An end takes the `carried` columns that it lacks from its start.

    A start with no end is a loss, or is censored if the log may have ended before the attempt did.
    """
    db = table.db
    rows = db.view(f"SELECT *, coalesce(player::VARCHAR, 'attempt ' || attempt) AS who FROM {rows}")
    if db.value(f"SELECT count(who) < count(*) / 2 FROM {rows} WHERE kind = 'start'"):
        raise LevelcastError(
            "its starts name no player, so they cannot be paired with their ends",
            file=table.path,
            remedy=f"Name the player's column with {advice('player')}, or leave the starts out "
            "with --event NAME=ignore",
        )
    if db.any(f"FROM {rows} WHERE level IS NULL"):
        rows = db.view(f"""SELECT * REPLACE ({_from_start("level")}) FROM {rows}
            WINDOW w AS (PARTITION BY who ORDER BY play)""")
    rows = _with_second_ends_settled(table, rows, tally)
    events = db.table(f"""
        SELECT * REPLACE ({", ".join(["pos AS pos", *map(_from_start, carried)])}),
            who IS NOT NULL AND kind = 'start' AND lead(kind, 1, 'start') OVER w = 'start'
                AS unfinished,
            who IS NOT NULL AND lag(kind, 1, 'start') OVER w <> 'start' AS follows_an_end
        FROM {rows} WINDOW w AS (PARTITION BY who, level ORDER BY play)""")
    is_cut_off = table.layout.unfinished == "censored" or f"pos IN ({_last_starts(table, events)})"
    # Leaving the screen that shows a win or a loss is no further attempt.
    attempts = db.table(f"""
        SELECT * REPLACE (censored OR (unfinished AND {is_cut_off}) AS censored) FROM {events}
        WHERE CASE kind WHEN 'start' THEN unfinished WHEN 'quit' THEN NOT follows_an_end
            ELSE true END""")
    fate = "if(censored, 'left out, as the log may end there', 'counted as a loss')"
    tally.count("unfinished_attempts", table, attempts, "unfinished", fate, by=fate)
    return attempts


def _with_second_ends_settled(table: Table, rows: str, tally: Tally) -> str:
    """After a loss, an end with no start is either the same attempt continued, or a new one."""
    db, setting = table.db, table.layout.second_end
    if setting == "new_attempt":
        return rows
    window = "WINDOW w AS (PARTITION BY who, level ORDER BY play)"
    goes_on = "who IS NOT NULL AND kind = 'loss' AND lead(kind, 1, '') OVER w IN ('win', 'loss')"
    if setting == "same_attempt":  # the last end stands, and a win took more than the level gives
        is_bought = "who IS NOT NULL AND kind = 'win' AND lag(kind) OVER w = 'loss'"
        extra_moves = f"if({is_bought}, greatest(extra_moves, 1), extra_moves) AS extra_moves"
        return db.view(
            f"SELECT * REPLACE ({extra_moves}) FROM {rows} {window} QUALIFY ({goes_on}) IS NOT TRUE"
        )
    ((count, ends),) = db.rows(f"""SELECT count(*) FILTER (goes_on), count(*) FILTER (is_end)
        FROM (SELECT {goes_on} AS goes_on, kind <> 'start' AS is_end FROM {rows} {window})""")
    problem = f"{count:,} of {ends:,} ends follow a loss with no start between them"
    if count > _MOST_LOST_STARTS * ends:
        raise LevelcastError(
            problem,
            file=table.path,
            remedy="Set tables.second_end in params.yaml: to same_attempt if a player can go on "
            "after a loss or a loss is logged twice, or to new_attempt if a retry logs no start",
        )
    if count:
        tally.notes.append(f"{problem}. Each is a new attempt, unless tables.second_end is set.")
    return rows


def _from_start(column: str) -> str:
    ends_it = "kind <> 'start' AND lag(kind) OVER w = 'start'"
    return f"coalesce({column}, if({ends_it}, lag({column}) OVER w, NULL)) AS {column}"


def _last_starts(table: Table, events: str) -> str:
    """A query for each player's last event, where that is close to the end of the whole log."""
    has_clock = table.db.any(f"FROM {events} WHERE time % {DAY} <> 0")
    # A counter orders only one level's attempts, so without a clock the rows say what came last.
    last = "play" if has_clock else "row(time, pos)"
    end = f"(SELECT max(time) FROM {events}) - {_STILL_PLAYING}"
    return f"""SELECT arg_max(pos, {last}) FROM {events}
        GROUP BY who HAVING coalesce(max(time) >= {end}, true)"""


# Tables whose rows sum attempts: funnels, wins and losses, and rates.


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
