"""Memory, time and recovery of clustering, on a made-up table with three kinds of player."""

import argparse
import json
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.metrics import adjusted_rand_score

from levelcast.players.analysis import write_groups
from levelcast.players.params import CohortParams
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table

KINDS = np.array([(-0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])  # skill at the first and the last level
MISSING = 0.05  # as in the thesis


def write_attempts(path: Path, players: int, levels: int) -> None:
    """A row for each player and level: their attempts up to a win. Player i is of kind i mod 3."""
    random = np.random.default_rng(0)
    first, last = KINDS[np.arange(players) % len(KINDS)].T
    names = pa.array([f"{player:016x}" for player in range(players)])

    def rows(level: int) -> pa.Table:
        who = np.flatnonzero(random.random(players) >= MISSING)
        logit = random.normal(-0.7, 0.7) + (first + (last - first) * level / levels)[who]
        zeros, yes = pa.repeat(0, len(who)), pa.repeat(True, len(who))
        columns = {
            "level": pa.repeat(str(level), len(who)),
            "player": names.take(who),
            "attempts": random.geometric(1 / (1 + np.exp(-logit))),
            "passes": pa.repeat(1, len(who)),
            "current": yes,
            "counted": yes,
        }
        measures = ("moves_used", "extra_moves", "boosters", "score")
        return pa.table(columns | dict.fromkeys(measures, zeros))

    tables = (rows(level) for level in range(levels))
    head = next(tables)
    with pq.ParquetWriter(path, head.schema, compression="zstd", write_statistics=False) as file:
        batch = [head]
        for table in tables:
            if len(batch) == 20:
                file.write_table(pa.concat_tables(batch))
                batch = []
            batch.append(table)
        file.write_table(pa.concat_tables(batch))


def measure(players: int, levels: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        attempts = folder / "attempts.parquet"
        # In a process of its own, so that the peak below is the clustering's alone.
        writer = multiprocessing.get_context("spawn").Process(
            target=write_attempts, args=(attempts, players, levels)
        )
        writer.start()
        writer.join()
        split = Split([str(level) for level in range(levels)], [])
        started = time.process_time()
        write_groups(attempts, split, folder, CohortParams(), fewest_levels=50, seed=0)
        seconds = time.process_time() - started
        found = json.loads((folder / "cohorts.json").read_text())
        members = read_table(folder / "members.parquet")
        planted = [int(player, 16) % len(KINDS) for player in members["player"]]
        return {
            "rows": pq.read_metadata(attempts).num_rows,
            "peak_gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, 2),
            "cpu_seconds": round(seconds),
            "cohorts": found["lack"] or [cohort["name"] for cohort in found["cohorts"]],
            "adjusted_rand": adjusted_rand_score(planted, members["cohort"]) if planted else None,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=50_000)
    parser.add_argument("--levels", type=int, default=2_500)
    print(json.dumps(measure(**vars(parser.parse_args())), indent=2))
