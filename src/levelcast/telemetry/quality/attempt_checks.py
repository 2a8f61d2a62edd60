"""Checks of a table of attempts. A frame's index is each attempt's place in `rows`."""

import difflib
import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from levelcast.telemetry.attempts import pseudonyms
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.quality.tally import Locate, Tally
from levelcast.telemetry.rows import Rows

_ADDRESS = re.compile(r"[^@\s]+@[\w.-]+\.[A-Za-z]{2,}")
_HIDDEN = "(a player's id)"


def without_duplicates(attempts: pd.DataFrame, rows: Rows, tally: Tally) -> pd.DataFrame:
    ids, locate = attempts["attempt"], _locator(attempts, rows)
    if (ids == "").all():
        return attempts
    repeated = ids.duplicated() & (ids != "")

    def detail(index: int) -> str:
        first = int((ids == ids.iloc[index]).argmax())
        file, row = locate(first)
        where = "" if file == locate(index)[0] else f"{tally.name_of(file)}, "
        is_copy = attempts.iloc[first].equals(attempts.iloc[index])
        return f"{'a copy of' if is_copy else 'other values under the id of'} {where}row {row}"

    tally.add("duplicate_attempts", repeated, detail, levels=attempts["level"], locate=locate)
    return attempts[~repeated]


def check_sums(attempts: pd.DataFrame, rows: Rows, tally: Tally) -> pd.Series:
    """Which rows are on a level that has more wins than attempts."""
    sums = attempts[attempts["is_sum"]]
    totals = sums.groupby("level")[["attempts", "wins"]].sum()
    impossible = totals["wins"] > totals["attempts"]
    tally.add("impossible_levels", impossible, lambda i: _sum(totals, i), levels=totals.index)
    for kind, bad in (
        ("more_wins_than_attempts", sums["wins"] > sums["attempts"]),
        ("no_attempts", sums["attempts"] == 0),
    ):
        tally.add(
            kind, bad, lambda i: _sum(sums, i), levels=sums["level"], locate=_locator(sums, rows)
        )
    return attempts["level"].isin(totals.index[impossible])


def hiding_players(
    attempts: pd.DataFrame, known: Collection[str], players: Collection[str] | None = None
) -> pd.DataFrame:
    """Where a row's columns have slipped, its level is a player's id, which must not be shown.

    `players` are the pseudonyms to look for, if `attempts` are only a part of their table.
    """
    players = attempts["player"].unique() if players is None else players
    strange = attempts.loc[~attempts["level"].isin(list(known)), "level"].unique()
    # Short numbers stay: they are as likely to be levels, and name nobody.
    names = np.array([name for name in strange if len(name) > 4 or not name.isdecimal()], object)
    is_player = pd.Series(pseudonyms("player", names)).isin(players).to_numpy()
    is_address = np.array([bool(_ADDRESS.fullmatch(name)) for name in names], bool)
    levels_as_players = pseudonyms("player", np.array(list(known), object))
    swapped = attempts["level"].isin(names) & attempts["player"].isin(levels_as_players)
    leaked = swapped | attempts["level"].isin(names[is_player | is_address])
    return attempts.assign(level=attempts["level"].mask(leaked, _HIDDEN))


def check_levels(
    attempts: pd.DataFrame,
    levels: Collection[str],
    left_out: Collection[str],
    rows: Rows,
    tally: Tally,
) -> pd.Series:
    """Which rows are on no level of the study."""
    played, locate, known = attempts["level"], _locator(attempts, rows), [*levels, *left_out]

    def hint(index: int) -> str:
        close = difflib.get_close_matches(played.iloc[index], known, n=1, cutoff=0.5)
        return "it has no level file" + (f". Did you mean {close[0]!r}?" if close else "")

    unknown, outside = ~played.isin(known), played.isin(list(left_out))
    tally.add("unknown_levels", unknown, hint, levels=played, locate=locate)
    tally.add(
        "left_out_levels", outside, lambda _: "not in the study", levels=played, locate=locate
    )
    return unknown | outside


def check_judged(
    judged: pd.DataFrame,
    versions: Mapping[str, str],
    params: TelemetryParams,
    rows: Rows,
    tally: Tally,
) -> None:
    """Count the attempts that enter no rate, and why."""
    levels, locate, source = judged["level"], _locator(judged, rows), judged["source"]

    def both_versions(index: int) -> str:
        played, now = judged["level_version"].iloc[index], versions[levels.iloc[index]]
        return f"played on version {played:.40}, and the file is {now}"

    tally.add("edited_levels", ~judged["current"], both_versions, levels=levels, locate=locate)
    causes = {
        "played by a designer": (source == "designer") & (not params.count_designers),
        "played by a tester": (source == "tester") & (not params.count_testers),
        "assisted": judged["assisted"] & (not params.count_assisted),
        "outside the window of dates": ~judged["usable"],
        "censored": judged["censored"],
    }
    names = np.array([*causes, "after the player's first win"], object)
    why = names[np.select(list(causes.values()), range(len(causes)), len(causes))]
    uncounted = judged["current"] & ~judged["counted"]
    tally.add("uncounted_attempts", uncounted, why.item, levels=levels, locate=locate, by=why)


def _sum(frame: pd.DataFrame, index: int) -> str:
    return f"wins {frame['wins'].iloc[index]:,}, attempts {frame['attempts'].iloc[index]:,}"


def _locator(frame: pd.DataFrame, rows: Rows) -> Locate:
    return lambda index: rows.locate(int(frame.index[index]))
