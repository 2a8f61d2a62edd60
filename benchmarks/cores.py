"""How well simulation uses the cores: python benchmarks/cores.py NETWORK LEVELS

First, threads in one process against as many independent processes, on a sample of the levels:
the medians of five rounds in which the contenders take turns. Then Eisen's workload, 1,000
attempts at each of 231 levels, from reading the files to the last table.
"""

# ruff: noqa: E402
import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"  # read when the libraries below load

import argparse
import json
import multiprocessing
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.simulation import Series, simulate_all
from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.games.match3.game import Match3
from levelcast.games.registry import level_files
from levelcast.networks.policy import load_policy

GAME = Match3()
ROUNDS, SAMPLE = 5, 8


def playable_files(folder: Path, count: int) -> list[Path]:
    """So many, evenly spaced through the folder's levels that are in scope."""
    files = []
    for file in level_files(folder, GAME.level_suffixes):
        with suppress(OutOfScopeError):
            GAME.load_level(file)
            files.append(file)
    if len(files) < count:
        raise LevelcastError(f"has only {len(files)} levels", file=folder, remedy="Lower --levels")
    return evenly(files, count)


def evenly(files: Sequence[Path], count: int) -> list[Path]:
    return [files[index * len(files) // count] for index in range(count)]


def play(network: Path, files: Sequence[Path], attempts: int, threads: int) -> tuple[int, float]:
    """The moves played and the seconds taken, as a workflow's job plays: levels read afresh."""
    start = time.perf_counter()
    agent = ImitationAgent(GAME, load_policy(network, GAME))
    wanted = [Series(GAME.load_level(file), agent, attempts, seed=0) for file in files]
    tables = simulate_all(GAME, wanted, threads=threads)
    return sum(int(table["moves"].sum()) for table in tables), time.perf_counter() - start


def serve(line: Connection) -> None:
    while True:
        line.send(play(*line.recv()))


@contextmanager
def processes(count: int) -> Iterator[list[Connection]]:
    context = multiprocessing.get_context("spawn")
    lines, children = [], []
    for _ in range(count):
        ours, theirs = context.Pipe()
        children.append(context.Process(target=serve, args=(theirs,), daemon=True))
        children[-1].start()
        lines.append(ours)
    try:
        yield lines
    finally:
        for child in children:
            child.terminate()


def in_processes(lines: list[Connection], *order: object) -> float:
    """The sum of the processes' moves a second, while each plays all of the order."""
    for line in lines:
        line.send(order)
    return sum(moves / seconds for moves, seconds in (line.recv() for line in lines))


def scaling(network: Path, files: list[Path], attempts: int, cores: int) -> dict[str, float]:
    def in_threads(count: int) -> float:
        moves, seconds = play(network, files * count, attempts, count)
        return moves / seconds

    play(network, files[:1], 1, 1)  # compiles, once for all of the processes
    rounds = []
    with processes(cores) as lines:
        in_processes(lines, network, files[:1], 1, 1)
        for _ in range(ROUNDS):
            one, threads = in_threads(1), in_threads(cores)
            apart = in_processes(lines, network, files, attempts, 1)
            rounds.append(
                {
                    "threads_vs_processes": threads / apart,
                    "threads_vs_one": threads / one,
                    "one_per_second": one,
                    "threads_per_second": threads,
                    "processes_per_second": apart,
                }
            )
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def measure(
    network: Path, folder: Path, levels: int, attempts: int, cores: int
) -> dict[str, float]:
    files = playable_files(folder, levels)
    results = scaling(network, evenly(files, min(SAMPLE, levels)), attempts, cores)
    moves, seconds = play(network, files, attempts, cores)
    return results | {
        "workload_attempts": levels * attempts,
        "workload_moves": moves,
        "workload_seconds": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path, help="such as results/demo/networks/main/fast")
    parser.add_argument("folder", type=Path, metavar="levels", help="a folder of level files")
    parser.add_argument("--levels", type=int, default=231)
    parser.add_argument("--attempts", type=int, default=1000)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    options = vars(parser.parse_args())
    as_json = options.pop("json")
    if min(options["levels"], options["attempts"], options["cores"]) < 1:
        parser.error("the counts start from 1")
    try:
        results = measure(**options)
    except LevelcastError as error:
        sys.exit(str(error))
    table = "\n".join(f"{name:<24}{value:>14,.2f}" for name, value in results.items())
    print(json.dumps(results, indent=2) if as_json else table)
