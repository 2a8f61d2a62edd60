"""A study's levels in the order of play, and which version of each an attempt was played on.

An old version is a level of the study in its own right, with an id such as `12@v1`.
"""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta

from levelcast.core.documents import Model
from levelcast.core.errors import LevelcastError
from levelcast.telemetry.database import Database, among

NEVER = datetime.max.replace(tzinfo=UTC)

_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


def microseconds(time: datetime) -> int:
    """A time as the attempts hold it."""
    return (time - _EPOCH) // _TICK


def moment(time: int | None) -> datetime | None:
    return None if time is None else _EPOCH + time * _TICK


class Version(Model):
    id: str | None = None  # in the study; None where the version has no file
    label: str = ""  # the studio's own name for it
    content: str = ""  # the hash of its playable content
    until: datetime | None = None  # when the next version took its place
    released: datetime | None = None  # of today's version, where the table of releases says
    remembered: str = ""  # its id in the study's memory, if the studio keeps no file of it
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
            ends = [version.until and microseconds(version.until) for version in own[:-1]]
            for number, version in enumerate(own):
                becomes = (version.id or level, version.content or version.label)
                answers |= {
                    (level, name): becomes for name in (version.label, version.content) if name
                }
                if version.undated:
                    answers[level, ""] = becomes
                if None not in ends:
                    since, until = [None, *ends, None][number : number + 2]
                    live.append((level, since, until, version.label, *becomes))
        text = "VARCHAR"
        by_time = db.table_of(
            live, family=text, since="BIGINT", until="BIGINT", label=text, id=text, content=text
        )
        by_name = db.table_of(
            ((*key, *it) for key, it in answers.items()),
            family=text,
            label=text,
            id=text,
            content=text,
        )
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
