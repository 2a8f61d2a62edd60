"""The `simulate` stage with what a scheduler may grant it."""

import threading
from dataclasses import replace

import pandas as pd
from drawn import GAME, open_level

from levelcast.networks.policy import ConvolutionalPolicy, save_untrained
from levelcast.pipeline import simulate
from levelcast.pipeline.job import Job


def test_a_job_uses_its_threads_and_joins_levels_and_writes_the_same_table(tmp_path, monkeypatch):
    (tmp_path / "levels").mkdir()
    for side in (5, 6, 7, 8):
        level = replace(open_level(side, goals={"red": 9}, moves=3), id=f"side{side}")
        GAME.save_level(level, tmp_path / "levels")
    save_untrained(GAME, "edge", tmp_path / "network")
    calls, joint = set(), ConvolutionalPolicy.joint_logits

    def watched(policy, parts):
        calls.add((len(parts), threading.current_thread() is threading.main_thread()))
        return joint(policy, parts)

    monkeypatch.setattr(ConvolutionalPolicy, "joint_logits", watched)

    def table(threads, **settings):
        agent = {"kind": "imitation", "network": "edge", "temperature": 1, "attempts": 4}
        params = {"game": "match3", "seed": 0, "agents": {"cnn": agent}}
        order = {
            "wildcards": {"agent": "cnn", "split": "main", "shard": "0"},
            "inputs": {name: [str(tmp_path / name)] for name in ("levels", "network")},
            "params": params | {"simulation": {"shards": 1} | settings},
        }
        simulate.simulate(Job(order, tmp_path / "shard.parquet", threads=threads))
        return pd.read_parquet(tmp_path / "shard.parquet")

    plain = table(threads=1)
    assert (len(plain), calls) == (16, set())
    pd.testing.assert_frame_equal(table(threads=2, network_batch=8), plain)
    assert max(calls) == (2, False)
