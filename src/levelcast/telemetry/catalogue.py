"""A study's levels in the order of play, and which version of each an attempt was played on.

An old version is a level of the study in its own right, with an id such as `12@v1`.
"""

from collections.abc import Iterable
from datetime import datetime

import numpy as np
import pandas as pd

from levelcast.core.documents import Model
from levelcast.core.errors import LevelcastError


class Version(Model):
    id: str | None = None  # in the study; None where the version has no file
    label: str = ""  # the studio's own name for it
    content: str = ""  # the hash of its playable content
    until: datetime | None = None  # when the next version took its place


class Catalogue(Model):
    """`levels` holds each level's versions, oldest first. The last is today's."""

    levels: dict[str, tuple[Version, ...]]

    @classmethod
    def plain(cls, ids: Iterable[str]) -> "Catalogue":
        """Of levels that have one version each."""
        return cls(levels={level: (Version(id=level),) for level in ids})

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

    def assign(self, attempts: pd.DataFrame) -> pd.DataFrame:
        """The attempts, with the id and the hash of the version that each was played on.

        A `level_version` that no version answers to stays as it is, and so counts for none.
        """
        named = {level: own for level, own in self.levels.items() if len(own) > 1 or own[0].label}
        concerned = np.flatnonzero(attempts["level"].isin(list(named)))
        if not len(concerned):
            return attempts
        columns = {name: attempts[name].to_numpy(object, copy=True) for name in _KEYS}
        for level, places in attempts.iloc[concerned].groupby("level").indices.items():
            rows, versions = concerned[places], named[str(level)]
            played = _versions_played(str(level), versions, attempts.iloc[rows])
            for number, version in enumerate(versions):
                own = rows[played == number]
                columns["level"][own] = version.id or level
                columns["level_version"][own] = version.content or version.label
        return attempts.assign(**columns).astype({name: attempts[name].dtype for name in _KEYS})


_KEYS = ("level", "level_version")


def _versions_played(level: str, versions: tuple[Version, ...], rows: pd.DataFrame) -> np.ndarray:
    """An index into `versions` for each row, or -1."""
    stated, dated = rows["level_version"].to_numpy(object), _versions_live(versions, rows)
    if ((stated == "") & (dated < 0)).any():
        raise LevelcastError(
            f"level {level!r} has {len(versions)} versions, and {(stated == '').sum():,} of its "
            "attempts do not say which they were played on",
            remedy="Give the attempts a level_version, or give them a time and name each old "
            f"file after its last day, as in {level}@2025-01-31",
        )
    played = np.where(stated == "", dated, -1)
    answers = [(stated != "") & np.isin(stated, [each.label, each.content]) for each in versions]
    for number, answer in enumerate(answers):
        played[answer] = number
    # A retune that was undone leaves two versions with one hash, which only dates tell apart.
    for number, answer in enumerate(answers):
        played[answer & (dated == number)] = number
    return played


def _versions_live(versions: tuple[Version, ...], rows: pd.DataFrame) -> np.ndarray:
    """The version that was live at each row's time, or -1 where that is unknown."""
    ends = [version.until for version in versions[:-1]]
    live = np.zeros(len(rows), np.int64)
    if not ends:
        return live
    if None in ends or "time" not in rows:
        return live - 1
    for end in ends:
        live += (rows["time"] >= end).to_numpy()
    return np.where(rows["time"].isna(), -1, live)
