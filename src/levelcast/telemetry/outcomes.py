"""What each row says happened: a start, a win or a loss, by its event or its outcome."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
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
from levelcast.telemetry.raw_table import Table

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
