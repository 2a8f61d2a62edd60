"""Fitting the planner's few weights: to players' moves, and to their pass rates."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares, minimize
from scipy.special import expit, logit

from levelcast.agents.planner import (
    FROM_MEMORY,
    HEAVIEST,
    Weights,
    all_inputs,
    graph_measures,
    graph_of,
    ways_inputs,
)
from levelcast.agents.win_chance import log_chance, ways_to_win
from levelcast.games.interface import Ending, Game, Level
from levelcast.games.look_ahead import look
from levelcast.telemetry.database import database, parquet
from levelcast.telemetry.replay import ILLEGAL, has_states, turns
from levelcast.telemetry.tables import read_arrow

_MOST_MOVES = 15_000  # plenty for a few dozen weights
_MOST_EDGES = 500_000  # over all levels. The largest are left out of the fit
_FEWEST_LEVELS = 8
_PRIOR_SD = 0.6  # of each weight, and of the log odds of the patience
_LIKELY_PATIENCE = 0.97  # the centre of its prior
_SHAPE_SD = 0.3  # of the effect of each of a level's other measures
_LEVEL_SD = 0.2  # how far a level strays from any forecast, on the arcsine scale


class Choices(NamedTuple):
    """n moves by players, among m legal ones."""

    inputs: np.ndarray  # (m, inputs)
    offsets: np.ndarray  # (n + 1,)
    chosen: np.ndarray  # (n,), among the m
    patience: float | None  # the share of moves that nobody gave up after, if the logs tell

    def log_probabilities(self, weights: np.ndarray) -> np.ndarray:
        logits = self.inputs @ weights
        return logits - np.logaddexp.reduceat(logits, self.offsets[:-1]).repeat(
            np.diff(self.offsets)
        )

    def accuracy(self, weights: np.ndarray) -> dict[str, float]:
        """As in a network's accuracy.json: ties count as randomly ordered."""
        logits, counts = self.inputs @ weights, np.diff(self.offsets)
        above = logits - logits[self.chosen].repeat(counts)
        better, tied = (np.add.reduceat(it, self.offsets[:-1]) for it in (above > 0, above == 0))
        hits = {f"top{k}": float(np.clip((k - better) / tied, 0, 1).mean()) for k in (1, 3)}
        return hits | {"random": float(np.mean(1 / counts)), "moves": len(counts)}


def read_choices(game: Game, levels: Mapping[str, Level], part: Path) -> Choices | None:
    """From a part of a split's examples. Of a large one, only every n-th attempt's."""
    files, found, quits, moves = sorted(part.glob("*.parquet")), [], 0, 0
    for path in files:
        table = read_arrow(path)
        stride = 1 + table["is_example"].to_numpy().sum() * len(files) // _MOST_MOVES
        table = table.filter(pd.factorize(table["attempt"].to_pandas())[0] % stride == 0)
        is_example = table["is_example"].to_numpy()
        for turn in turns(game, levels[path.stem], table):
            if (kept := is_example[turn.rows] & (turn.chosen != ILLEGAL)).any():
                members, legal = turn.members[kept], turn.moves
                inputs = all_inputs(*look(game, turn.batch, legal))[np.isin(legal.owners, members)]
                found.append((inputs, legal.counts[members], turn.chosen[kept]))
        if not has_states(table):  # then it holds whole attempts, and by now all have been played
            quits += int(np.sum(game.outcome(turn.batch).ending == Ending.PLAYING))
            moves += len(table)
    if not found:
        return None
    inputs, counts, chosen = map(np.concatenate, zip(*found, strict=True))
    offsets = np.append(0, np.cumsum(counts))
    patience = 1 - (quits + 1) / (moves + 2) if moves else None
    return Choices(inputs, offsets, offsets[:-1] + chosen, patience)


def fit_to_moves(
    game: Game, levels: Mapping[str, Level], examples: Path, start: Weights
) -> tuple[Weights, dict[str, dict[str, float]]]:
    """A conditional logit, with a weak prior that holds the inputs which never vary.

    Returns:
        The weights, and their accuracy on the parts `test` and `unseen` of `examples`.
    """
    choices, centre = read_choices(game, levels, examples / "train"), start.array
    assert choices is not None  # or the sampling would have failed
    taken = choices.inputs[choices.chosen].sum(axis=0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs, shift = choices.log_probabilities(weights), weights - centre
        gradient = np.exp(logs) @ choices.inputs - taken + shift
        return shift @ shift / 2 - logs[choices.chosen].sum(), gradient

    limits = [(-HEAVIEST, HEAVIEST)] * len(centre)
    found = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=limits, tol=1e-6).x
    weights = dict(zip(start.weights, found, strict=True))
    parts = {part: read_choices(game, levels, examples / part) for part in ("test", "unseen")}
    accuracy = {part: own.accuracy(found) for part, own in parts.items() if own}
    return Weights(weights=weights, patience=choices.patience or start.patience), accuracy


def counted_rates(tables: Path) -> pd.DataFrame:
    """`wins` and `attempts` by level, from a folder with a table of judged attempts."""
    with database(1) as db:
        rows = db.rows(f"""SELECT level, sum(passes)::DOUBLE, sum(attempts)::DOUBLE AS attempts
            FROM {parquet(tables / "attempts.parquet")} WHERE counted GROUP BY 1
            HAVING sum(attempts) > 0 ORDER BY 1""")
    return pd.DataFrame(rows, columns=["level", "wins", "attempts"]).set_index("level")


def fit_to_rates(
    game: Game, levels: Mapping[str, Level], rates: pd.DataFrame, start: Weights
) -> Weights:
    """The weights whose exact chance of a win best explains the rates, beside the levels' shape.

    Args:
        rates: `wins` and `attempts`, by level.
    """
    problems = {}
    for name in rates.index:
        level = levels[name]
        if (graph := graph_of(game, level)) and (ways := ways_to_win(graph, level.move_limit)):
            problems[name] = graph, ways
    sizes = pd.Series({name: len(ways.edges) for name, (_, ways) in problems.items()}, dtype=int)
    names = sizes.sort_values(kind="stable").cumsum().loc[lambda total: total <= _MOST_EDGES].index
    if len(names) < _FEWEST_LEVELS:
        return start
    walks = [(problems[name][1], ways_inputs(*problems[name])) for name in names]
    shapes = pd.DataFrame(graph_measures(problems[it][0], levels[it].move_limit) for it in names)
    shape = (shapes - shapes.mean()).to_numpy()
    wins, attempts = rates.loc[names, ["wins", "attempts"]].to_numpy(float).T
    observed = np.minimum((wins + 0.375) / (attempts + 0.75), 1)
    precision = 1 / np.sqrt(_LEVEL_SD**2 + 1 / attempts)

    # The parameters: the weights on sight, the patience, and a line through the log odds.
    on_sight = start.array[: -len(FROM_MEMORY)]
    count = len(on_sight)
    centre = np.array([*on_sight, logit(_LIKELY_PATIENCE), 0, 1, *np.zeros(shape.shape[1])])
    sds = np.array([*[_PRIOR_SD] * (count + 1), 10, 3, *[_SHAPE_SD] * shape.shape[1]])
    latest: dict[str, Any] = {}

    def residuals(guess: np.ndarray) -> np.ndarray:
        weights, patience, line = guess[:count], expit(guess[count]), guess[count + 1 :]
        chances, gradients = np.empty(len(walks)), np.empty((len(walks), count + 1))
        for row, (ways, inputs) in enumerate(walks):
            chances[row], by_logit, by_patience = log_chance(ways, inputs @ weights, patience, True)
            gradients[row] = *(by_logit @ inputs), by_patience * (1 - patience)
        ease = -np.log(1 - chances)
        design = np.column_stack([np.ones(len(ease)), ease - ease.mean(), shape])
        gradients /= (1 - chances)[:, None]
        slopes = np.column_stack([line[1] * (gradients - gradients.mean(axis=0)), design])
        forecast = expit(design @ line)
        scale = precision * np.sqrt(forecast * (1 - forecast))
        latest["jacobian"] = np.vstack([slopes * scale[:, None], np.diag(1 / sds)])
        errors = 2 * (np.arcsin(np.sqrt(forecast)) - np.arcsin(np.sqrt(observed)))
        return np.append(errors * precision, (guess - centre) / sds)

    found = least_squares(residuals, centre, lambda _: latest["jacobian"], ftol=1e-3, max_nfev=15).x
    weights = start.weights | dict(
        zip(start.weights, found[:count].clip(-HEAVIEST, HEAVIEST), strict=False)
    )
    return Weights(weights=weights, patience=expit(found[count]))
