"""Cohorts that were formed on pinned data, rated on a later week's."""

from pathlib import Path

import numpy as np
import pandas as pd

from levelcast.core.files import write_json
from levelcast.pipeline import players
from levelcast.pipeline.job import Job
from levelcast.players.analysis import write_groups
from levelcast.players.params import CohortParams
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table, write_table

PLAIN = {"counted": True, "current": True, "level_version": "", "source": "player", "attempts": 10}
PLAIN |= dict.fromkeys(("moves_used", "extra_moves", "boosters", "score"), 0)


def played(levels, weak, strong):
    """Ten weak players and ten strong ones, who win so many of ten attempts, or one more."""
    random = np.random.default_rng(0)
    rows = [
        (f"{kind}{number}", level, wins + random.integers(2))
        for level in levels
        for kind, wins in (("weak", weak), ("strong", strong))
        for number in range(10)
    ]
    return pd.DataFrame(rows, columns=["player", "level", "passes"]).assign(**PLAIN)


def test_forming_levels_keep_their_rates_and_the_others_follow_the_week(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    early = played("abcdeh", weak=1, strong=7)
    write_table(early, Path("early.parquet"))
    params = CohortParams(count=2, most=2, fewest_members=5, significance=1)
    split = Split(list("abcde"), ["h"])
    write_groups(Path("early.parquet"), split, Path("cohorts"), params, fewest_levels=3, seed=0)

    later = played("ahn", weak=3, strong=5)  # a is retuned, and n is new
    attempts = pd.concat([early.replace({"level": {"a": "a@v1"}}), later])
    write_table(attempts, Path("tables/attempts.parquet"))
    write_json(Path("pinned/names.json"), {level: level for level in "bcdeh"} | {"a": "a@v1"})
    write_json(Path("splits"), {"main": {"train": ["a@v1", *"abcde"], "held_out": ["h", "n"]}})
    inputs = {name: [name] for name in ("cohorts", "pinned", "tables", "splits")}
    order = {"wildcards": {"split": "main"}, "params": {}, "inputs": inputs}
    players.rate_cohorts(Job(order, Path("groups")))

    rates = read_table(Path("groups/rates.parquet")).set_index(["cohort", "level"])
    members = attempts.merge(read_table(Path("groups/members.parquet")))
    sums = members.groupby(["cohort", "level"])[["attempts", "passes"]].sum()
    assert len(sums) == 2 * 8
    assert rates[["attempts", "wins"]].sort_index().to_numpy().tolist() == sums.to_numpy().tolist()
