"""Sound logs of the tiny games, for tests to plant faults in."""

import json

import numpy as np
import pandas as pd
from countdown import Countdown, Pile

from levelcast.games.interface import Ending
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry
from levelcast.telemetry.params import INFERRED, QualityParams
from levelcast.telemetry.rates import judge_file

PILES = {name: Pile(name, counters, 6) for name, counters in (("low", 8), ("high", 11))}
LENIENT = QualityParams().tolerating(1.0)


def play_countdown(count):
    """Attempts and moves, played one at a time. Attempts' ids hold their players' ids."""
    game, random, attempts, moves = Countdown(), np.random.default_rng(0), [], []
    for number in range(count):
        level, player = list(PILES.values())[number % 2], f"secret{number}@example.org"
        name, seed, step = f"{player}/1", 2**64 - 1 - number, 0
        batch = game.reset(level, [seed])
        while len(legal := game.legal_moves(batch).codes):
            move = int(random.choice(legal))
            moves.append({"attempt": name, "step": step, "move": move})
            game.step(batch, [move])
            step += 1
        won = bool(game.outcome(batch).ending[0] == Ending.WON)
        row = {"attempt": name, "level": level.id, "player": player, "won": won}
        attempts.append(row | {"seed": str(seed), "moves_used": step})
    return attempts, moves


def write_logs(folder, attempts, moves=()):
    pd.DataFrame(attempts).to_csv(folder / "attempts.csv", index=False)
    if moves:
        pd.DataFrame(moves).to_csv(folder / "moves.csv", index=False)


def report_on(folder, game=None, levels=PILES, quality=LENIENT, **options):
    study = IngestConfig(game or Countdown(), levels, quality=quality, **options)
    ingest_telemetry(study, folder, folder / "tables")
    return json.loads((folder / "tables/quality.json").read_text())


def rates_of(path, params=None, layout=INFERRED):
    """The rates as a frame, and the warnings."""
    with judge_file(path, params, layout) as judged:
        return pd.DataFrame(judged.rates), judged.warnings


def faults(report):
    return {
        f["kind"]: f["count"] for f in report["findings"] if f["count"] and f["group"] == "fault"
    }


def finding(report, kind):
    return next(found for found in report["findings"] if found["kind"] == kind)
