"""Do levels that were tuned to 30% play at 30%?

Tunes levels that a synthetic study held out, and then has the study's players play each: those who
reached that level, with the practice that they had by then, retrying until their first win.

Without a study, fits a pack of generated levels to a saw-tooth and generates ten levels at 30%, by
the commands. A forecast by the reference player on other seeds judges both.
"""

import argparse
import dataclasses
import functools
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from levelcast.core.documents import read_json
from levelcast.core.seeds import generator, stable_hash
from levelcast.design.api import load_forecaster
from levelcast.design.tuning import tune
from levelcast.experiments.synthetic import Careers
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.interface import Level
from levelcast.games.registry import study_files
from levelcast.pipeline.params import SyntheticParams

TARGET = 0.3
ALLOWANCE = 0.02  # over the forecaster's own error
TOLERANCE = 0.02  # edits are searched only when the limit alone misses by more
FEWEST_ATTEMPTS = 2000
SAW_TOOTH = (0.7, 0.55, 0.4, 0.3, 0.2)
JUDGING_ATTEMPTS = 3000


class Study:
    def __init__(self, folder: Path) -> None:
        whole = Forecaster.load(folder / "forecaster")
        # Cohorts have no part in the overall rate, and their agents take time.
        manifest = whole.manifest.model_copy(update={"cohorts": {}})
        self.forecaster, self.game = dataclasses.replace(whole, manifest=manifest), whole.game
        self.files = study_files(self.game, folder / "data" / "levels")
        made = read_json(folder / "data" / "generated_telemetry" / ".receipt.json")["params"]
        self.params, self.seed = SyntheticParams(**made["synthetic"]), made["seed"]
        # The raw log, since the study's own tables hash the players' ids.
        attempts = pd.read_csv(folder / "data" / "generated_telemetry" / "attempts.csv")
        self.players = attempts["player"].str.removeprefix("player").to_numpy(int)
        self.positions = pd.Index(list(self.files)).get_indexer(attempts["level"])

    def play(self, level: Level, seed: int) -> pd.Series:
        """Whether each attempt passed, as everyone who reached the level plays it once through."""
        position, count = list(self.files).index(level.id), self.params.players
        joined = np.full(count, len(self.files))
        np.minimum.at(joined, self.players, self.positions)
        practice = np.bincount(self.players[self.positions < position], minlength=count)
        careers = Careers(self.game, self.params, len(self.files), self.seed)
        careers.practice, careers.tracked[:] = 3 * joined + practice, False
        reached = np.unique(self.players[self.positions == position])
        table, _ = careers.play_level(level, reached, seed)
        extras_lose = self.forecaster.manifest.pass_rate["extra_moves_lose"]
        return table["won"] & ~((table["extra_moves"] > 0) & extras_lose)


study_at = functools.cache(Study)


def tune_and_play(folder: Path, name: str) -> dict:
    study = study_at(folder)
    level = study.game.load_level(study.files[name])
    tuning = tune(study.forecaster, level, TARGET, tolerance=TOLERANCE)
    chosen, rounds = tuning.nearest, []
    while sum(map(len, rounds)) < FEWEST_ATTEMPTS:
        rounds.append(study.play(chosen.level, stable_hash("tuned", len(rounds))))
    passes = pd.concat(rounds)
    return {
        "level": name,
        "before": tuning.before.rate,
        "moves_before": level.move_limit,
        "moves": chosen.moves,
        "edit": getattr(chosen, "description", ""),
        "reachable": tuning.reachable,
        "forecast": chosen.rate,
        "played": passes.mean(),
        "attempts": len(passes),
    }


def measure(study: Path, levels: int) -> dict:
    names = read_json(study / "data" / "splits.json")["main"]["held_out"][:levels]
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        table = pd.DataFrame(pool.map(functools.partial(tune_and_play, study), names))
    print(table.round(3).to_string(index=False))
    miss, reachable = (table["played"] - TARGET).abs(), table["reachable"]
    metrics = read_json(study / "metrics.json")
    # A small study may have no held-out level near the target.
    bound = metrics["bands"].get("20-40", metrics["forecast"]["forecaster"])["mae"] + ALLOWANCE
    return {
        "players": "synthetic",
        "levels": len(table),
        "edited": int((table["edit"] != "").sum()),
        "out_of_reach": table["level"][~reachable].tolist(),
        "mean_absolute_miss": miss.mean(),
        "mean_absolute_miss_within_reach": miss[reachable].mean() if reachable.any() else None,
        "mean_absolute_miss_before_as_forecast": (table["before"] - TARGET).abs().mean(),
        "bias": table["played"].mean() - TARGET,
        "bound": bound,
        "within_bound": bool(miss.mean() <= bound),
    }


def judged(*words: object) -> dict:
    """Runs a command that writes levels, and forecasts them afresh."""
    command = [sys.executable, "-c", "from levelcast.cli.app import main; main()"]
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    words = (*words, "--agent", "typical", "--json")
    done = subprocess.run([*command, *map(str, words)], stdout=subprocess.PIPE, check=True)
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - cpu
    whole, misses = load_forecaster(), []
    judge = dataclasses.replace(whole, manifest=whole.manifest.model_copy(update={"cohorts": {}}))
    for row in json.loads(done.stdout):
        level = judge.game.load_level(Path(row.get("written") or row["file"]))
        rate = judge.forecast(level, seed=stable_hash("judge"), attempts=JUDGING_ATTEMPTS).rate
        misses.append(abs(rate - row.get("target", TARGET)))
    return {
        "levels": len(misses),
        "seconds": seconds,
        "cpu_seconds": cpu,
        "mean_absolute_miss": np.mean(misses),
        "largest_miss": max(misses),
    }


def measure_orders(levels: int) -> dict:
    forecaster = load_forecaster()
    game, targets = forecaster.game, ",".join(map(str, SAW_TOOTH))
    with tempfile.TemporaryDirectory() as scratch:
        plain, fitted, new = (Path(scratch, name) for name in ("plain", "fitted", "new"))
        for number in range(levels):
            game.save_level(level := game.generate(f"level{number}", generator(number)), plain)
        forecaster.forecast(level, attempts=10)  # so that compiling is not timed
        count = max(1, levels // 3)
        return {
            "fit": judged("tune", plain, "--target", targets, "--out", fitted),
            "generate": judged("generate", "--target", TARGET, "--count", count, "--out", new),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, nargs="?", help="such as results/demo")
    parser.add_argument("--levels", type=int, help="40 of a study's, or else 30")
    study, levels = (args := parser.parse_args()).study, args.levels
    found = measure(study, levels or 40) if study else measure_orders(levels or 30)
    print(json.dumps(found, indent=2))
