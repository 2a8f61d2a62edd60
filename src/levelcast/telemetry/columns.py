"""Which of a table's fields stand for our columns, by their names and by what they hold."""

import difflib
import functools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn, Self

from levelcast.core.errors import LevelcastError
from levelcast.telemetry import values
from levelcast.telemetry.database import Database
from levelcast.telemetry.params import TableLayout, plain_name
from levelcast.telemetry.raw_table import Table

ACCOUNTS = "player player_id user_id uid user account_id user_name player_name"
DEVICES = (
    "user_pseudo_id distinct_id amplitude_id device_id install_id installation_id anonymous_id "
    "app_instance_id appsflyer_id"
)
UNSURE_LEVELS = "stage stage_id stage_no stage_number stage_name puzzle puzzle_id mission_id map_id"
UNSURE_OUTCOMES = (
    "result outcome level_result game_result status level_status end_reason end_type state "
    "completed is_completed is_complete complete"
)
UNSURE_EVENTS = "event_id name action type"
LOST = "failed is_failed is_fail lost is_lost"
ARRIVALS = "arrival_ts event_arrival_ts submit_time server_upload_time received_at"

# After our own name, best first.
SYNONYMS = {
    "level": "level_id level_number level_num level_no lvl level_name level_index level_idx "
    f"current_level {UNSURE_LEVELS}",
    "episode": "episode_id episode_number world world_id world_index chapter chapter_id pack "
    "pack_id level_pack zone area map",
    "group": " ".join(
        f"{name} {name}_id {name}_name {name}_number"
        for name in ("group", "collection", "pack", "level_pack", "episode", "chapter", "world")
    ),
    "player": f"{ACCOUNTS} {DEVICES}",
    "attempt": "attempt_id",
    "won": "success is_won is_win is_success win passed is_passed solved is_solved cleared victory "
    f"did_win has_won {LOST} {UNSURE_OUTCOMES}",
    "event": f"event_name event_type progression_status {UNSURE_EVENTS}",
    "event_key": "insert_id event_uuid",
    "time": "timestamp event_timestamp event_time client_ts event_client_ts client_event_time ts "
    f"datetime date_time created_at dt date event_date event_dt day time_of_day {ARRIVALS}",
    "order": "attempt_num attempt_number attempt_no attempt_index try try_number "
    "level_attempt level_attempt_number attempt_on_level try_num retry_count retry retries seq "
    "sequence",
    "row": "id row_id",
    "attempts": "num_attempts n_attempts total_attempts starts started level_starts level_start "
    "plays num_played attempt_count tries games",
    "wins": "num_success num_successes num_wins n_wins total_wins successes completes completions "
    "level_completes level_complete num_solved passes clears",
    "losses": "num_losses n_losses fails failures num_fails level_fails level_fail defeats",
    "quits": "num_quits level_quits abandons",
    "rate": "pass_rate win_rate success_rate completion_rate solved_rate solve_rate clear_rate "
    "win_pct pass_pct success_pct completion_pct win_percent win_percentage win_ratio",
    "players": "users unique_users unique_players users_started total_users num_players n_players",
    "count": "event_count events total_events cnt n",
    "step": "move_index move_number",
    "seed": "rng_seed random_seed",
}

_PARENT = re.compile(r"^(event_)?(properties|params|custom_params|data)_")
_OF_THE_PLAYER = re.compile(r"user|player|profile|device|geo|traffic|app_?info|group", re.I)


@functools.lru_cache(10_000)
def key(name: str) -> str:
    """`LEVELID` is `level_id` too. No name is long, but a line of data may be."""
    return plain_name(name[:200].replace("%", " pct")).replace("_", "")


@functools.lru_cache(10_000)
def keys_of(name: str, role: str = "") -> set[str]:
    """A nested field also goes by its last name, unless it describes the player."""
    parents, _, last = name.rpartition(".")
    found = {key(name), key(_PARENT.sub("", plain_name(name[:200].replace("%", " pct"))))}
    if role == "player" or not _OF_THE_PLAYER.search(parents):
        found.add(key(last))
    return {re.sub("(?<=rate)(pct|percent(age)?)$", "", each) for each in found} - {""}


def is_among(name: str, synonyms: str, role: str = "") -> bool:
    return not keys_of(name, role).isdisjoint(map(key, synonyms.split()))


def advice(role: str, name: str = "NAME") -> str:
    return f"--column {role}={name} (tables.columns in params.yaml)"


class Columns:
    """The fields of a `table` that may play each of the `roles`."""

    def __init__(self, table: Table, roles: Collection[str]) -> None:
        self.table, self._roles = table, roles
        # One mapping serves every table, so a pair that names no field here is passed over.
        self.mapped: dict[str, list[list[str]]] = {}
        for role, theirs in table.layout.columns.items():
            if theirs is None:
                self.mapped[role] = []
            elif role in roles or key(theirs) not in map(key, roles):
                for pieces in ([theirs], theirs.split("+")):
                    if all(found := [self._called(piece) for piece in pieces]):
                        self.mapped.setdefault(role, found)
        self._refuse_misspelt_mapping()

    @classmethod
    def open(
        cls,
        db: Database,
        paths: Sequence[Path],
        roles: Collection[str],
        layout: TableLayout,
        *,
        most_rows: int | None = None,
        query: str | None = None,
    ) -> Self:
        """The header is the row that has the most names for the `roles`."""
        known = {key(name) for role in roles for name in [role, *SYNONYMS.get(role, "").split()]}
        known |= {
            key(piece) for name in layout.columns.values() for piece in (name or "").split("+")
        }
        known |= set(map(key, re.findall(r'"[^"]+"|\w+', query or "")))

        def recognise(cells: Sequence[str]) -> int:
            return sum(not known.isdisjoint(keys_of(cell)) for cell in set(cells[:2000]))

        table = Table.open(db, paths, layout, recognise, most_rows)
        return cls(table.queried(query) if query else table, roles)

    def __getitem__(self, role: str) -> list[str]:
        """The user's choice, or else every field with a name for the role, best first."""
        if role in self.mapped:
            return [name for piece in self.mapped[role] for name in piece]
        taken = {name for other in self.mapped for name in self[other]}
        synonyms = dict.fromkeys(map(key, [role, *SYNONYMS.get(role, "").split()]))
        keys = {name: keys_of(name, role) for name in self.table.names if name not in taken}
        return list(dict.fromkeys(name for each in synonyms for name in keys if each in keys[name]))

    def read(self, role: str, parse: Callable[[Table, str], str]) -> str | None:
        """An expression for a role whose fields are loaded, or None if it has none."""
        found = {name: parse(self.table, name) for name in self[role]}
        return self.agreed(role, found) if found else None

    def agreed(self, role: str, expressions: Mapping[str, str]) -> str:
        """One expression from fields that never disagree, as where a name changed between parts."""
        (first, best), *others = expressions.items()
        for name, other in others:
            if self.table.db.any(f"FROM {self.table.rows} WHERE {best} <> {other}"):
                self.refuse_both(role, first, name)
            best = values.first_of([best, other])
        return best

    def refuse_both(self, role: str, first: str, second: str, or_else: str = "") -> NoReturn:
        raise LevelcastError(
            f"the columns {first!r} and {second!r} could both stand for {role!r}, and they differ",
            file=self.table.path,
            remedy=f"Choose one with {advice(role)}{or_else}",
        )

    def refuse_missing(self, role: str, remedy: str, file: Path | None = None) -> NoReturn:
        """The header is not quoted, since it may be a row of data with a player's id."""
        raise LevelcastError(
            f"there is no column {role!r}",
            file=file or self.table.path,
            place="header",
            remedy=f"{remedy}. If it has another name, say so with {advice(role)}",
        )

    def _called(self, theirs: str) -> list[str]:
        names = self.table.names
        return (
            [name for name in names if name == theirs and name + "'" in names]
            or [name for name in names if key(name) == key(theirs)]
            or [name for name in names if key(name.rpartition(".")[2]) == key(theirs)]
        )

    def _refuse_misspelt_mapping(self) -> None:
        """A pair may be meant for another table, so only a near miss is an error."""
        spare = [key(name) for name in self.table.names]
        for role, theirs in self.table.layout.columns.items():
            if not theirs:
                continue
            if role in self._roles and role not in self.mapped and not self[role]:
                close = difflib.get_close_matches(key(theirs), spare, 1, 0.8)
                problem = f"there is no column {theirs!r}, though there is one much like it"
            elif role not in self._roles and role in self.mapped and role not in SYNONYMS:
                close = difflib.get_close_matches(role, list(self._roles), 1, 0.8)
                problem = f"levelcast reads no {role!r}. Did you mean {''.join(close)!r}?"
            else:
                continue
            if close:
                remedy = "Check the spelling in --column or tables.columns"
                raise LevelcastError(problem, file=self.table.path, place="header", remedy=remedy)


# Who played, and which level: the fields for each, chosen by what they hold.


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
    accounts_by_device = table.db.table(
        f"SELECT {device} AS device, min({player}) AS device_account FROM {table.rows} GROUP BY ALL"
    )
    table.rows = table.db.view(
        f"FROM {table.rows} LEFT JOIN {accounts_by_device} ON device = {device}"
    )
    player = f"coalesce({player}, device_account, 'device ' || {device})"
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
