"""What a job keeps of its last output, with `simulate` run as Snakemake runs it."""

from pathlib import Path

import pandas as pd
import pytest
from countdown import Countdown, Pile

from levelcast.pipeline import inputs, simulate
from levelcast.pipeline.job import read_receipt, run_job

SHARD = Path("shard.parquet")


class CountdownInFiles(Countdown):
    level_suffixes = (".txt",)

    def load_level(self, path):
        return Pile(path.stem, int(path.read_text()), 4)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the job, and returns the levels that it played."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(inputs, "load_game", lambda *_: CountdownInFiles())
    played, play = [], simulate.simulate_all

    def counted(game, wanted, **options):
        played.extend(series.level.id for series in wanted)
        return play(game, wanted, **options)

    monkeypatch.setattr(simulate, "simulate_all", counted)
    Path("levels").mkdir()
    for name in "abc":
        Path(f"levels/{name}.txt").write_text("8")

    def run(attempts=20, may_reuse=True):
        agents = {"random": {"kind": "random", "attempts": attempts}}
        spec = {
            "output": str(SHARD),
            "wildcards": {"agent": "random", "split": "any", "shard": "0"},
            "inputs": {"levels": ["levels"]},
            "params": {"game": "g", "seed": 0, "agents": agents, "simulation": {"shards": 1}},
            "may_reuse": may_reuse,
        }
        played.clear()
        run_job(simulate.simulate, spec)
        return "".join(played)

    assert run() == "abc"
    return run


def test_a_job_whose_inputs_came_out_the_same_leaves_its_output_alone(run):
    before = SHARD.stat().st_ino, read_receipt(SHARD)
    assert run() == ""
    assert (SHARD.stat().st_ino, read_receipt(SHARD)) == before


def test_only_new_and_edited_levels_are_played_and_the_table_is_that_of_a_fresh_run(run):
    Path("levels/a.txt").unlink()
    Path("levels/b.txt").write_text("9")
    Path("levels/d.txt").write_text("7")
    assert run() == "bd"
    reused = pd.read_parquet(SHARD)
    assert run(may_reuse=False) == "bcd"
    pd.testing.assert_frame_equal(reused, pd.read_parquet(SHARD))


def test_nothing_is_kept_after_a_change_of_parameters_or_damage(run):
    assert run(attempts=21) == "abc"
    pd.read_parquet(SHARD).head(30).to_parquet(SHARD)
    assert run(attempts=21) == "abc"
