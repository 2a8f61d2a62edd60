"""Who played, and which level: the fields for each, chosen by what they hold."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.columns import DEVICES, UNSURE_LEVELS, Columns, advice, is_among, key
from levelcast.telemetry.layout import plain_name
from levelcast.telemetry.reading import values
from levelcast.telemetry.reading.table import Table

# GameAnalytics names a level in up to three steps.
TIERS = "progression_1 progression_01 progression_2 progression_02 progression_3 progression_03"

_PERSON = (
    "(player|user|gamer|customer|account|acct|member|person|visitor|participant|subject|nickname"
    "|login|email|tester|respondent)"
)
_NAME_OF_AN_ID = re.compile(rf"(.*_)?({_PERSON}(_?(hash|key|ref|code))?|\w*(id|idf[av]))")
_NAME_OF_A_PERSON = re.compile(rf"(.*_)?{_PERSON}_?(id|name)|(play)?tester")
_OTHER_THING = re.compile(
    r"session|event|level|game_|gameid|app|build|bundle|attempt|match|run|project|stream|version"
    r"|group|test|variant|campaign|country|item|booster|row|insert|valid|paid|grid|android$"
)
_AN_ID = re.compile(r"[0-9a-f-]{16,}|.+@.+\..+|(p|u|user|player)[_-]?\d+", re.I)


class Reading(NamedTuple):
    """An expression over a table's rows, and the words that say where it comes from."""

    sql: str
    origin: str


def level_fields(columns: Columns) -> list[str]:
    tiers = [name for name in columns.table.names if is_among(name, TIERS)]
    return [*columns["level"], *columns["episode"], *tiers]


def read_level(columns: Columns, event: str | None, in_event_name: Reading | None) -> Reading:
    """A level that is made of several columns is their values with colons between them.

    In a log, `event` is the field that names the events.
    """
    table = columns.table
    if pieces := columns.mapped.get("level"):
        parts = [values.first_of(values.labels(table, name) for name in each) for each in pieces]
        return _joined(parts, [each[0] for each in pieces])
    if tiers := sorted((name for name in table.names if is_among(name, TIERS)), key=key):
        return _joined([values.labels(table, name) for name in tiers], tiers)
    if in_event_name:
        return in_event_name
    if not (names := columns["level"]):
        columns.refuse_missing("level", "Each row needs the level that was played")

    found = {name: values.labels(table, name) for name in names}
    filled = _filled(table, found) if len(names) > 1 else dict.fromkeys(names, 0)
    (name, level), *others = sorted(found.items(), key=lambda item: -filled[item[0]])
    for other, sql in others:
        if is_among(other, UNSURE_LEVELS) and len(table.distinct(other)) == 1:
            continue
        if not table.db.any(f"FROM {table.rows} WHERE {level} <> {sql}"):
            level = values.first_of([level, sql])
        elif not (_are_paired(table, level, sql) or _is_named_by(columns, level, sql)):
            both = ". If it takes both to name a level, join their names with +"
            columns.refuse_both("level", name, other, both)
    episodes = {each: values.labels(table, each) for each in columns["episode"]}
    above = [each for each, sql in episodes.items() if varies_within(table, sql, level)]
    for each in (each for each in above if is_among(each, "area zone")):
        players = [] if "episode" in columns.mapped else list(map(table.sql, columns["player"]))
        if players and not any(varies_within(table, episodes[each], who) for who in players):
            raise LevelcastError(
                f"the column {each!r} may be part of the level's name, or say where a player lives",
                file=table.path,
                remedy=f"For the first, give {advice('episode', each)}. For the second, give "
                "--column episode=",
            )
    if not above:
        return Reading(level, name)
    joined, origin = _joined([*(episodes[each] for each in above), level], [*above, name])
    gaps = [f"{level} IS NULL"]
    # Where only the starts name the episode, the ends take their whole level from them.
    for gap in (f"{episodes[each]} IS NULL" for each in above):
        gaps += [gap] if event and not varies_within(table, gap, table.sql(event)) else []
    return Reading(f"if({' OR '.join(gaps)}, NULL, {joined})", origin)


def read_player(columns: Columns) -> Reading | None:
    """An account where there is one, and else the account that was seen on the same device."""
    table = columns.table
    found = {name: values.ids(table, name) for name in columns["player"]}
    if not any(table.db.any(f"FROM {table.rows} WHERE {it} IS NOT NULL") for it in found.values()):
        return None
    if len(found) < 2:
        return next(Reading(sql, name) for name, sql in found.items())
    found = {name: f"{sql}::VARCHAR" for name, sql in found.items()}
    if len(pieces := columns.mapped.get("player", [])) > 1:
        return _joined([found[each[0]] for each in pieces], [each[0] for each in pieces])
    if any(is_among(name, DEVICES, "player") for name in found):
        for name in (name for name in found if not is_among(name, DEVICES, "player")):
            found[name] = f"nullif(nullif({found[name]}, '0'), '-1')"  # not logged in
    total, filled = table.db.value(f"SELECT count(*) FROM {table.rows}"), _filled(table, found)
    # A field that is empty, or the same for everyone, tells no players apart.
    useful = [
        name
        for name, sql in found.items()
        if 0 < filled[name] < total or varies_within(table, sql, "true")
    ] or [max(found, key=filled.__getitem__)]
    devices = [name for name in useful if is_among(name, DEVICES, "player")]
    accounts = [name for name in useful if name not in devices]
    for other in accounts[1:]:
        is_a_name = key(other).endswith("name")  # which two players may share
        if not (is_a_name or _are_paired(table, found[accounts[0]], found[other])):
            columns.refuse_both("player", accounts[0], other)
    names = sorted(accounts or devices, key=lambda name: -filled[name])
    if filled[names[0]] == total:
        return Reading(found[names[0]], names[0])
    player = values.first_of(map(found.__getitem__, names))
    if not (accounts and devices):
        return Reading(player, " or else ".join(names))
    devices.sort(key=lambda name: is_among(name, "distinct_id"))  # it changes at a login
    device = values.first_of(map(found.__getitem__, devices))
    owners = table.db.table(
        f"SELECT {device} AS device, min({player}) AS owner FROM {table.rows} GROUP BY ALL"
    )
    table.rows = table.db.view(f"FROM {table.rows} LEFT JOIN {owners} ON device = {device}")
    player = f"coalesce({player}, owner, 'device ' || {device})"
    return Reading(player, f"{names[0]} or else {devices[0]}")


def refuse_unnamed_player(head: Table, used: Collection[str], level: str) -> None:
    """Without players, replays after a win would count. So ask about a field that may be theirs."""
    for name in head.names:
        plain, sample = plain_name(name.rpartition(".")[2]), head.sample(name)
        if name in used or not 1 < len(set(sample)) < len(sample):
            continue
        if plain in ("id", "name"):  # which may as well be the row's or the level's
            repeats = len(set(sample)) < 0.9 * len(sample)
            is_likely = repeats and varies_within(head, head.sql(name), level)
        elif _OTHER_THING.search(plain):
            is_likely = bool(_NAME_OF_A_PERSON.fullmatch(plain))
        else:
            is_likely = bool(_NAME_OF_AN_ID.fullmatch(plain)) or all(map(_AN_ID.fullmatch, sample))
        if is_likely:
            raise LevelcastError(
                f"the column {name!r} may name the player, whose attempts after a first win do "
                "not count",
                file=head.path,
                remedy=f"If it does, give {advice('player', name)}. If no column does, give "
                "--column player=",
            )


def varies_within(table: Table, value: str, group: str) -> bool:
    """Whether some `group` of rows has more than one `value`."""
    rows = f"SELECT {group} AS a, {value} AS b FROM {table.rows}"
    return table.db.any(
        f"SELECT a FROM ({rows}) WHERE a IS NOT NULL GROUP BY a HAVING min(b) <> max(b)"
    )


def _are_paired(table: Table, first: str, second: str) -> bool:
    """Whether they are two names for the same things."""
    return not (varies_within(table, first, second) or varies_within(table, second, first))


def _filled(table: Table, found: dict[str, str]) -> dict[str, int]:
    counts = ", ".join(f"count({sql})" for sql in found.values())
    return dict(zip(found, table.db.rows(f"SELECT {counts} FROM {table.rows}")[0], strict=True))


def _is_named_by(columns: Columns, level: str, other: str) -> bool:
    """Whether `other` is only the level's number within its episode."""
    episodes = [values.labels(columns.table, name) for name in columns["episode"][:1]]
    return any(_are_paired(columns.table, level, f"({each}, {other})") for each in episodes)


def _joined(parts: Sequence[str], names: Sequence[str]) -> Reading:
    sql = parts[0] if len(parts) == 1 else f"nullif(concat_ws(':', {', '.join(parts)}), '')"
    return Reading(sql, " and ".join(names))
