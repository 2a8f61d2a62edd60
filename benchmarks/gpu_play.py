"""Play with the torch networks on a GPU: python benchmarks/gpu_play.py

Moves a second on generated levels: on the CPU, then on the GPU with a call for each batch and
with a call for many levels. The medians of three rounds in which the contenders take turns.
Networks have random weights, which cost as much to run as trained ones.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import torch

from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.params import GPU_NETWORK_BATCH, SimulationParams
from levelcast.agents.simulation import Series, simulate_all
from levelcast.core.seeds import generator
from levelcast.core.workers import usual_threads
from levelcast.games.match3.game import Match3
from levelcast.games.match3.level import Match3Level
from levelcast.networks.policy import load_policy, save_untrained

GAME = Match3()
ROUNDS, MOVES = 3, 10


def generated(count: int) -> list[Match3Level]:
    """Of the one size that Eisen's network takes."""
    levels, random = [], generator("benchmark")
    while len(levels) < count:
        if (level := GAME.generate(f"level{len(levels)}", random)).shape == (9, 9):
            levels.append(GAME.with_move_limit(level, MOVES))
    return levels


def per_second(wanted: list[Series], network_batch: int | None, threads: int) -> float:
    start = time.perf_counter()
    tables = simulate_all(GAME, wanted, threads=threads, network_batch=network_batch)
    return sum(int(table["moves"].sum()) for table in tables) / (time.perf_counter() - start)


def measure(
    network: Path, device: str, levels: list[Match3Level], attempts: int, threads: int
) -> dict[str, float]:
    def series(where: str, played: list[Match3Level], count: int) -> list[Series]:
        agent = ImitationAgent(GAME, load_policy(network, GAME, where))
        return [Series(level, agent, count, seed=0) for level in played]

    on_device = series(device, levels, attempts)
    contenders = {
        "cpu": (series("cpu", levels[:threads], attempts), None),  # a level a thread: it is slow
        "by_batch": (on_device, None),
        "joined": (on_device, GPU_NETWORK_BATCH),
    }
    per_second(on_device[:1], GPU_NETWORK_BATCH, 1)  # compiles, and starts the device
    rounds = []
    for _ in range(ROUNDS):
        speeds = {name: per_second(*order, threads) for name, order in contenders.items()}
        ratios = {
            f"joined_vs_{name}": speeds["joined"] / speeds[name] for name in ("cpu", "by_batch")
        }
        rounds.append(ratios | {f"{name}_per_second": speed for name, speed in speeds.items()})
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def main(device: str, levels: int, attempts: int, threads: int, as_json: bool) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no GPU. `--device cpu --levels 2 --attempts 8` tries the script.")
    played, results = generated(levels), {}
    with tempfile.TemporaryDirectory() as folder:
        for architecture in ("edge", "eisen"):
            save_untrained(GAME, architecture, network := Path(folder, architecture))
            found = measure(network, device, played, attempts, threads)
            results |= {f"{architecture}_{name}": value for name, value in found.items()}
    name = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    if as_json:
        print(json.dumps({"device": name, "threads": threads} | results, indent=2))
    else:
        print(f"On {name}, with {threads} threads:")
        print("\n".join(f"{name:<28}{value:>14,.2f}" for name, value in results.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--levels", type=int, default=128)
    parser.add_argument("--attempts", type=int, default=SimulationParams().batch)
    parser.add_argument("--threads", type=int, default=min(usual_threads(), 4))
    parser.add_argument("--json", dest="as_json", action="store_true", help="print JSON instead")
    main(**vars(parser.parse_args()))
