"""What the default network's speed costs in accuracy.

It and a per-edge CNN learn from the same examples of a study, each until its validation loss has
stopped falling. Both then predict the same moves.
"""

import argparse
import functools
import json
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import bootstrap

from levelcast.games.interface import Game, Positions
from levelcast.games.registry import load_game, load_levels
from levelcast.networks.policy import Policy, load_policy
from levelcast.telemetry.examples import read_examples
from levelcast.training.imitation import fit, hits
from levelcast.training.params import NetworkParams
from levelcast.training.trainer import granted

NETWORKS = {
    "default": NetworkParams(),
    "edge": NetworkParams(
        architecture="edge", batch=256, learning_rate_decay=0.5, max_epochs=40, patience=2
    ),
}


def hits_by_level(policy: Policy, levels: Iterable[tuple[Positions, np.ndarray]]) -> np.ndarray:
    """(2, levels): the top-1 hits, and the moves."""
    counts = []
    for states, chosen in levels:
        played = states.moves.offsets[:-1] + chosen
        top1, _, _ = hits(policy.logits(states), states.moves.owners, played)
        counts.append((top1.sum(), len(top1)))
    return np.array(counts).T


def compare(default: np.ndarray, edge: np.ndarray) -> dict[str, float]:
    """The 95% interval is paired, and resamples whole levels, since a level's moves are alike."""

    def share(counts: np.ndarray, moves: np.ndarray) -> float:
        return float(counts.sum() / moves.sum())

    behind, moves = edge[0] - default[0], default[1]
    resampled = bootstrap((behind, moves), share, paired=True, method="percentile", rng=0)
    return {
        "moves": int(moves.sum()),
        "default_top1": share(*default),
        "edge_top1": share(*edge),
        "default_behind": share(behind, moves),
        "low": float(resampled.confidence_interval.low),
        "high": float(resampled.confidence_interval.high),
    }


def convergence(network: Path) -> dict[str, Any]:
    curves = json.loads((network / "curves.json").read_text())
    losses = [round(point["validation_loss"], 4) for point in curves]
    best = min(curves, key=lambda point: point["validation_loss"])
    return {"best_epoch": best["epoch"], "validation_losses": losses}


def measure(game: Game, options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    levels = load_levels(game, options.levels)
    examples = functools.partial(read_examples, game, levels, options.examples)
    for name, params in NETWORKS.items():
        devices = granted(options.gpus)
        if options.mixed and params.architecture != "fast":
            devices = replace(devices, mixed=True)
        if not (folder / name).exists():
            places = {"target": folder / name, "checkpoints": folder / "checkpoints" / name}
            fit(game, examples, params, seed=0, devices=devices, **places)
    policies = [load_policy(folder / name, game) for name in NETWORKS]
    return {
        **{name: convergence(folder / name) for name in NETWORKS},
        **{
            part: compare(*(hits_by_level(policy, examples(part)) for policy in policies))
            for part in ("test", "unseen")
        },
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", type=Path, help="the study's folder of levels")
    parser.add_argument("examples", type=Path, help="one of its folders of examples")
    parser.add_argument("--game", default="match3")
    parser.add_argument(
        "--keep", type=Path, help="keep the networks here, and reuse or resume them"
    )
    parser.add_argument("--gpus", type=int, default=0)
    parser.add_argument("--mixed", action="store_true", help="train the CNN in bfloat16 on a CPU")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        results = measure(load_game(options.game), options, options.keep or Path(temporary))
    print(json.dumps(results, indent=2))
