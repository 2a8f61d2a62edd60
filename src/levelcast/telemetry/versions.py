"""The order and the versions of a study's levels, and which version each attempt played.

An old version is a level of the study in its own right, with an id such as `12@v1`.
"""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta

from pydantic import Field

from levelcast.core.documents import Model
from levelcast.core.errors import LevelcastError
from levelcast.telemetry.database import Database, among, literal

NEVER = datetime.max.replace(tzinfo=UTC)

_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


def _microseconds(time: datetime) -> int:
    """A time as the attempts hold it."""
    return (time - _EPOCH) // _TICK


def _datetime(time: int | None) -> datetime | None:
    return None if time is None else _EPOCH + time * _TICK


class Version(Model):
    id: str | None = None  # in the study; None where the version has no file
    label: str = ""  # the studio's own name for it
    content: str = ""  # the hash of its playable content
    until: datetime | None = None  # when the next version took its place
    released: datetime | None = None  # of today's version, where the table of releases says
    remembered: str = ""  # the id of the study's copy, if the studio keeps no file of it
    assumed: bool = False  # `until` is not the studio's word, but the last attempt before the edit
    undated: bool = False  # it has the level's attempts that give neither a time nor a version


class Catalogue(Model):
    """`levels` holds each level's versions, oldest first. The last is today's."""

    levels: dict[str, tuple[Version, ...]]

    @classmethod
    def plain(cls, ids: Iterable[str]) -> "Catalogue":
        """Of levels that have one version each."""
        return cls(levels={level: (Version(id=level),) for level in ids})

    def with_hashes(self, hashes: Mapping[str, str]) -> "Catalogue":
        """With each file's hash, by id, which a `plain` one lacks."""

        def hashed(version: Version) -> Version:
            content = hashes.get(version.id or "", version.content)
            return version.model_copy(update={"content": content})

        return Catalogue(levels={it: tuple(map(hashed, own)) for it, own in self.levels.items()})

    @property
    def families(self) -> dict[str, str]:
        """The level that each id is a version of, in the order of play."""
        return {v.id: level for level, own in self.levels.items() for v in own if v.id is not None}

    @property
    def current(self) -> list[str]:
        return [own for own, level in self.families.items() if own == level]

    @property
    def old(self) -> list[str]:
        return [own for own, level in self.families.items() if own != level]

    def assign(self, db: Database, attempts: str) -> str:
        """The relation `attempts`, with the id and the hash of the version that each was played on.

        A `level_version` that no version answers to stays as it is, and so counts for none.
        """
        named = {
            level: own
            for level, own in self.levels.items()
            if len(own) > 1 or own[0].label or own[0].remembered
        }
        if not named:
            return attempts
        live = []
        answers: dict[tuple[str, str], tuple[str, str]] = {}
        for level, own in named.items():
            ends = [version.until and _microseconds(version.until) for version in own[:-1]]
            for number, version in enumerate(own):
                becomes = (version.id or level, version.content or version.label)
                answers |= {
                    (level, name): becomes for name in (version.label, version.content) if name
                }
                if version.undated:
                    answers[level, ""] = becomes
                if None not in ends:
                    since, until = [None, *ends, None][number : number + 2]
                    live.append((level, version.label, *becomes, since, until))
        texts = dict.fromkeys(("family", "label", "id", "content"), "VARCHAR")
        by_time = db.table_of(live, **texts, since="BIGINT", until="BIGINT")
        by_name = db.table_of(((*key, *it) for key, it in answers.items()), **texts)
        # A retune that was undone leaves two versions with one hash, which only dates tell apart.
        is_live = "live.id IS NOT NULL AND level_version IN ('', live.label, live.content)"
        joined = db.view(f"""
            SELECT a.*, if({is_live}, live.id, stated.id) AS version_id,
                if({is_live}, live.content, stated.content) AS version_content
            FROM {attempts} a
            LEFT JOIN {by_time} live ON live.family = level
                AND (since IS NULL OR time >= since) AND (until IS NULL OR time < until)
            LEFT JOIN {by_name} stated ON stated.family = level AND stated.label = level_version
                AND (level_version <> '' OR time IS NULL)""")
        unsure = f"level_version = '' AND version_id IS NULL AND {among('level', named)}"
        for level, count in db.rows(
            f"SELECT level, count(*) FROM {joined} WHERE {unsure} GROUP BY 1 ORDER BY 1"
        ):
            raise LevelcastError(
                f"level {level!r} has {len(named[level])} versions, and {count:,} of its "
                "attempts do not say which they were played on",
                remedy="Give the attempts a level_version. Or give them a time, and either date "
                "the versions in releases.csv or name each old file after its last day, as in "
                f"{level}@2025-01-31",
            )
        return db.view(f"""
            SELECT * EXCLUDE (version_id, version_content) REPLACE (
                coalesce(version_id, level) AS level,
                coalesce(version_content, level_version) AS level_version
            ) FROM {joined}""")


# The versions that earlier runs saw played, so that an edit inherits no attempts.
# This is hashes of levels, totals and times: nothing about any one player.


_ALWAYS = datetime.min.replace(tzinfo=UTC)
_UNDATED = "level_version = '' AND time IS NULL"


class PastVersion(Model):
    """A version that a run had."""

    id: str  # in the study once it is old, and the name of its copy
    content: str
    label: str = ""
    played: bool = False
    since: datetime | None = None  # its first attempt, or else the end of the version before
    until: datetime | None = None
    assumed: bool = False  # as in `Version`
    undated: bool = False
    has_file: bool = Field(default=True, exclude=True)  # found out anew by each run


class History(Model):
    """A played level at the last run. The last of its `versions` was today's then."""

    versions: tuple[PastVersion, ...]
    seen: datetime | None = None  # just after its latest attempt
    released: datetime | None = None  # what the table of releases said of the last version
    undated: tuple[int, int] = (0, 0)  # the attempts and wins with neither a time nor a version


def with_history(own: tuple[Version, ...], history: History) -> tuple[Version, ...]:
    """A level's versions as the studio's files give them, and those that only the study has."""
    *earlier, today = own
    *past, last = history.versions
    if last.content != today.content:
        end = {"until": history.seen, "assumed": True}
        past.append(last if last.until else last.model_copy(update=end))
    kept: list[Version] = []
    for seen in reversed(past):
        version = _as_old(seen, earlier)
        if not kept and version.assumed and _is_end(today.released, seen, history):
            version = version.model_copy(update={"until": today.released, "assumed": False})
        kept.insert(0, version)

    if not today.content and kept and kept[-1].remembered:  # removed, so nothing took its place
        today = kept.pop().model_copy(update={"until": None, "assumed": False})
    elif last.content != today.content and kept[-1].assumed and not last.played:
        kept.pop()  # a draft, which nobody played
    if today.id and kept and kept[-1].remembered and kept[-1].content == today.content:
        kept.pop()  # the edit was undone, or the copy was corrected too
    if any(version.label == today.label for version in kept):
        today = today.model_copy(update={"label": ""})
    return (*sorted(kept + earlier, key=lambda version: version.until or NEVER), today)


def _as_old(seen: PastVersion, stated: list[Version]) -> Version:
    """Takes from `stated` the old file or the row of releases that is about this version."""
    rows = [version for version in stated if not version.content]
    later = [row for row in rows if seen.since and row.until and row.until > seen.since]
    matches = [
        *(version for version in stated if version.id == seen.id),
        *(version for version in reversed(stated) if version.content == seen.content),
        *(row for row in rows if row.label == seen.label),
        *(() if seen.label else later),
    ]
    version = Version(label=seen.label, until=seen.until, assumed=seen.assumed)
    if matches:
        stated.remove(version := matches[0])
    if not version.content:
        kept = {"id": seen.id if seen.has_file else None, "remembered": seen.id}
        version = version.model_copy(update=kept | {"content": seen.content})
    return version.model_copy(update={"undated": seen.undated})


def _is_end(released: datetime | None, seen: PastVersion, history: History) -> bool:
    """A row that nobody has updated gives the release of `seen` itself, not of its successor."""
    if not released or released <= (seen.since or _ALWAYS):
        return False
    return released != history.released or released >= (seen.until or NEVER)


def ambiguous_levels(catalogue: Catalogue, histories: Mapping[str, History]) -> list[str]:
    """Those whose attempts `refuse_ambiguous_attempts` has to look at."""
    return [
        level
        for level, own in catalogue.levels.items()
        if level in histories
        and (_is_undated_edit(own, histories[level]) or any(v.assumed or v.undated for v in own))
    ]


def refuse_ambiguous_attempts(
    db: Database, attempts: str, catalogue: Catalogue, histories: Mapping[str, History]
) -> None:
    """Stops at attempts that may be on either side of an edit. `attempts` must be all there are."""
    for level in ambiguous_levels(catalogue, histories):
        own, history = catalogue.levels[level], histories[level]
        rows = f"FROM {attempts} WHERE level = {literal(level)} AND level_version = ''"
        others = [seen.content for seen in history.versions if seen.content != own[-1].content]
        if not others:
            continue
        name_them = f"a level_version: {others[-1]} before the edit, and {own[-1].content} after it"
        totals = db.rows(f"SELECT sum(attempts), sum(wins) {rows} AND time IS NULL")[0]
        is_shared = _is_undated_edit(own, history) or any(v.undated for v in own[:-1])
        if is_shared and totals[0] and totals != history.undated:
            raise LevelcastError(
                f"level {level!r} was edited after {history.undated[0]:,} attempts. It now has "
                f"{totals[0]:,} with no time and no version, which are not the same ones",
                remedy=f"Put the attempts since then in rows of their own, with {name_them}",
            )
        since = _microseconds(history.seen or _ALWAYS)
        new = db.value(f"SELECT sum(attempts) {rows} AND time >= {since}")
        if new and _is_undated_edit(own, history):
            raise LevelcastError(
                f"level {level!r} was edited since the last run, and its {new:,} new attempts "
                "may be on either version",
                remedy="Say when the edit went live in releases.csv, beside levels/, with the "
                f"columns level,released and a row such as {level},2025-01-31 14:30 (UTC). "
                f"Or give the attempts {name_them}",
            )
        ends = [version.until for version in own if version.assumed and version.until]
        first_sum = db.value(f"SELECT min(time) {rows} AND is_sum")
        if ends and first_sum is not None and first_sum >= _microseconds(ends[-1]):
            raise LevelcastError(
                f"level {level!r} was edited, and its sums from before that are gone, so the "
                "later ones may include them",
                remedy=f"Give each version's sums a row of their own, with {name_them}",
            )


def _is_undated_edit(own: tuple[Version, ...], history: History) -> bool:
    """Whether the level has changed since the last run, and the studio has not said when."""
    last = history.versions[-1].content
    replaced = [version for version in own[:-1] if version.content == last]
    return own[-1].content not in ("", last) and (not replaced or replaced[-1].assumed)


def updated_histories(
    db: Database, attempts: str, assigned: str, catalogue: Catalogue, before: Mapping[str, History]
) -> dict[str, History]:
    """With this run's `attempts`, which are given both before and after `Catalogue.assign`."""
    # A player's clock that is years ahead would hide every new attempt behind it.
    tomorrow = _microseconds(datetime.now(UTC) + timedelta(days=1))
    totals = {
        level: rest
        for level, *rest in db.rows(f"""
            SELECT level, max(time) FILTER (time < {tomorrow}) + 1,
                sum(attempts) FILTER ({_UNDATED}), sum(wins) FILTER ({_UNDATED})
            FROM {attempts} GROUP BY 1""")
    }
    firsts = {
        (name, content): first
        for name, content, first in db.rows(f"""
            SELECT level, level_version, min(time) FROM {assigned}
            WHERE attempts > 0 GROUP BY ALL""")
    }
    histories = {}
    for level, own in catalogue.levels.items():
        latest, undated, wins = totals.get(level, (None, 0, 0))
        history = before.get(level, History(versions=()))
        versions = _past_versions(level, own, firsts, history, has_undated=bool(undated))
        if any(version.played for version in versions):
            histories[level] = History(
                versions=versions,
                seen=max(filter(None, (_datetime(latest), history.seen)), default=None),
                released=own[-1].released,
                undated=(undated, wins) if undated else history.undated,
            )
    return histories


def _past_versions(
    level: str,
    own: tuple[Version, ...],
    firsts: Mapping[tuple[str, str], int | None],
    history: History,
    *,
    has_undated: bool,
) -> tuple[PastVersion, ...]:
    versions: list[PastVersion] = []
    for version in (version for version in own if version.content):
        name = version.remembered or (version.id if version.id != level else None)
        if not name:
            name = f"{level}@{hashlib.sha256(version.content.encode()).hexdigest()[:8]}"
            while any(earlier.id == name for earlier in versions):  # a version that came back
                name += "+"
        keys = [(version.id or level, version.content), (version.id or "", "")]
        found = [_datetime(firsts[key]) for key in keys if key in firsts]
        # An export may leave out attempts that an earlier one had.
        was = next((seen for seen in history.versions if seen.id == name), None)
        start = versions[-1].until if versions else None
        is_alone = len(own) == 1 and (has_undated or bool(was and was.undated))
        versions.append(
            PastVersion(
                id=name,
                played=bool(found or (was and was.played)),
                since=min(filter(None, found), default=was.since if was else start),
                undated=version.undated or is_alone,
                **version.model_dump(include={"content", "label", "until", "assumed"}),
            )
        )
    return tuple(versions)
