"""What a decision costs a game, in microseconds of one core: python benchmarks/decisions.py

Skill-based help weighs a move, decides and picks, all at every step, which is its worst
case. The director plans a wave of the shooter, hears how it went, and learns. Tetris's ranking of
its seven pieces is the game's own share of a helped piece.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from levelcast.adapt.shooter import SOURCES, STATES
from levelcast.adapt.skill import fit_shortfall_model
from levelcast.adapt.skill_help import SkillHelp
from levelcast.adapt.tetris import Tetris

GAMES, DECISIONS = 20, 100
OPTIONS = 7  # the pieces of Tetris

Decide = Callable[[], object]


def skill(random: np.random.Generator) -> Decide:
    traces = list(random.exponential(size=(6, 40, 2)))
    helper = SkillHelp(fit_shortfall_model(traces, range(len(traces))), rates=(1, 1, 1))
    for step in traces[0]:
        helper.observe(step.tolist())
    steps = iter(random.exponential(size=(DECISIONS, 2)).tolist())
    merits = iter(random.integers(5, size=(DECISIONS, OPTIONS)).tolist())

    def decide() -> object:
        helper.observe(next(steps))
        return helper.should_help() and helper.pick(next(merits))

    return decide


def director(random: np.random.Generator) -> Decide:
    planner = SOURCES["director"](int(random.integers(2**32)))
    waves = iter(random.integers((STATES, 8, 2, STATES), size=(DECISIONS, 4)).tolist())

    def decide() -> None:
        before, close_calls, deaths, after = next(waves)
        wave = planner.start_wave(before)
        planner.report(close_calls=close_calls, deaths=deaths)
        planner.finish_wave(wave.number, after)

    return decide


def tetris_ranking(random: np.random.Generator) -> Decide:
    return partial(Tetris(int(random.integers(2**32))).piece_merits, look_ahead=True)


def measure(new_game: Callable[[np.random.Generator], Decide]) -> dict[str, float]:
    random, costs = np.random.default_rng(0), []
    new_game(random)()  # compiles
    for _ in range(GAMES):
        decide = new_game(random)
        for _ in range(DECISIONS):
            start = time.thread_time()
            decide()
            costs.append(1e6 * (time.thread_time() - start))
    return {"median": float(np.median(costs)), "p99": float(np.quantile(costs, 0.99))}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    as_json = parser.parse_args().json
    results = {each.__name__: measure(each) for each in (skill, director, tetris_ranking)}
    rows = [f"{name:<24}{us['median']:>14,.0f}{us['p99']:>14,.0f}" for name, us in results.items()]
    table = "\n".join([f"{'µs a decision':<24}{'median':>14}{'p99':>14}", *rows])
    print(json.dumps(results, indent=2) if as_json else table)
