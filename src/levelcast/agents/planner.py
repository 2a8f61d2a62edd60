"""An agent that plays like a person: a softmax over what each move leads to, with a short memory.

It sees a win from a few moves away. With no move limit it also undoes, restarts and, in the end,
gives up. docs/agents.md describes its inputs and its measures.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field

from levelcast.agents.baselines import codes_at
from levelcast.agents.win_chance import Ways, log_chance, ways_to_win
from levelcast.core.compiled import GAMMA, entry_point, helper, inlined, splitmix
from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.formats import require_format
from levelcast.core.seeds import Seeds, derive
from levelcast.games.interface import Batch, Ending, Game, Level, Moves
from levelcast.games.look_ahead import LookAhead, look
from levelcast.games.outlook import (
    NOWHERE,
    REMEMBERED,
    Outlook,
    Recall,
    along_edges,
)
from levelcast.games.state_graph import CODES, DEAD, Graph
from levelcast.games.states import ENTERS, LEAVES, OWN_SEED, amount_names

PLANNER = "planner.json"
PLANNER_FORMAT = 1

HEAVIEST = 20  # weight
SIGHT = 3  # moves, over which the pull of a win falls by a factor of e
LONGEST_SESSION = 2000  # moves, undone ones included
_STUCK = 3  # moves in a dead end before it notices
_SESSIONS = 64  # that measure the effort to win
_LONG_STREAK = 4

# A careless but sensible player: the planner before any fit, and the centre of each fit's prior.
ON_SIGHT = {
    "wins": 2.0,
    "loses": -2.0,
    "dead_end": -0.5,
    "closer": 0.3,
    "closer_in_sight": 1.0,
    "further": 0.0,
    "progress": 0.3,
    "goals": 0.0,
    "changed": 0.0,
    "choices": 0.0,
    "opens": 0.0,
    "opens_way": 0.0,
    "prepares": 0.0,
    "promise": 0.0,
}
FROM_MEMORY = {"undoes": -1.0, "revisits": -1.5, "same_piece": 0.5, "follows": 0.5, "on_track": 0.5}
USUAL_PATIENCE = 0.995

MEASURES = (
    *("log_chance", "log_surprise", "log_effort", "log_optimal", "log_farthest"),
    *("log_states", "log_winnable_states", "log_traps", "log_branching", "winnable"),
)


class Weights(Model):
    """What planner.json holds."""

    format: int = PLANNER_FORMAT
    weights: dict[str, Annotated[float, Field(ge=-HEAVIEST, le=HEAVIEST)]]
    patience: Annotated[float, Field(gt=0, le=1)]  # the probability of going on, at each move

    @property
    def array(self) -> np.ndarray:
        return np.array(list(self.weights.values()))


def usual_weights(game: Game) -> Weights:
    amounts = {f"more_{name}": 0.0 for name in amount_names(game)}
    return Weights(weights=ON_SIGHT | amounts | FROM_MEMORY, patience=USUAL_PATIENCE)


def read_planner(folder: Path, game: Game) -> Weights:
    file, remedy = folder / PLANNER, "Fit the planner again on this game"
    document = read_json(file)
    require_format(document.get("format"), PLANNER_FORMAT, file, remedy=remedy)
    stored = validate(Weights, document, file=file)
    if list(stored.weights) != list(usual_weights(game).weights):
        problem = "was fitted on other layers or counters than the game has"
        raise LevelcastError(problem, file=file, place="weights", remedy=remedy)
    return stored


def inputs_on_sight(seen: Outlook) -> np.ndarray:
    """(m, inputs): those of `ON_SIGHT`, then the change in each layer's and counter's amount."""
    closer, after = seen.closer, seen.distance_after
    columns = [
        after == 0,
        seen.loses,
        after == DEAD,
        closer,
        closer * np.exp(-np.maximum(after, 0) / SIGHT),
        seen.further,
        np.sign(seen.progress),
        np.arcsinh(10 * seen.progress),
        np.log1p(seen.changed),
        np.log1p(seen.choices_after),
        np.log1p(seen.opens, dtype=np.float32),
        seen.opens_way,
        (seen.chain > 1) * 2 / np.maximum(seen.chain, 2),
        seen.promise,
    ]
    return np.vstack([*columns, seen.amounts.T], dtype=np.float32).T


def all_inputs(seen: Outlook, recalled: Recall) -> np.ndarray:
    """(m, inputs): those on sight, then those of `FROM_MEMORY`."""
    on_track = seen.closer * np.minimum(recalled.streak, _LONG_STREAK) / _LONG_STREAK
    last = recalled.revisits == 1, recalled.revisits > 0, recalled.piece_moved == 1
    return np.column_stack([inputs_on_sight(seen), *last, recalled.newly_legal == 1, on_track])


def graph_of(game: Game, level: Level) -> Graph | None:
    """The level's graph, if play can follow it: not where there is luck."""
    if not isinstance(game, LookAhead):
        return None
    searched = game.searches.of(level)
    return None if searched.probe.has_luck else searched.graph


def graph_measures(graph: Graph, limit: int | None) -> dict[str, float]:
    """The shape of a level, whoever plays it."""
    distances, start = graph.distances, graph.distances[0]
    winnable, whole_until = distances > 0, graph.whole_until
    bound = min(whole_until, graph.depths[-1]) + 1  # on the fewest moves, where no win was found
    counts = {
        "optimal": start if start >= 0 else bound,
        "farthest": distances.max() if start >= 0 else bound,
        "states": len(distances),
        "winnable_states": winnable.sum(),
        "traps": 1 + np.sum((distances < 0) & (graph.endings == Ending.PLAYING)),
        "branching": graph.choices[winnable].mean() if winnable.any() else 1,
    }
    logs = {f"log_{name}": float(np.log(max(count, 1))) for name, count in counts.items()}
    in_time, is_open = 0 <= start <= (limit or start), whole_until < (limit or np.inf)
    return logs | {"winnable": 1.0 if in_time else 0.5 if is_open else 0.0}


@dataclass(frozen=True)
class Planner:
    game: Game
    fitted: Weights
    _latest: dict[str, Any] = field(default_factory=dict, init=False, compare=False)

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        return self.choose_and_quit(batch, moves, seeds, np.zeros(0))[0]

    def choose_and_quit(
        self, batch: Batch, moves: Moves, seeds: Seeds, made: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        logits = all_inputs(*look(self.game, batch, moves)) @ self.fitted.array
        # Patience is fitted only where there is no luck.
        is_fitted = isinstance(self.game, LookAhead) and graph_of(self.game, batch.level)
        picks, quits = _draw_all(
            logits, moves.offsets, seeds, self.fitted.patience if is_fitted else 1.0
        )
        return codes_at(moves, picks), quits

    def play(self, level: Level, seeds: Seeds, overtime: int) -> dict[str, np.ndarray] | None:
        """A simulation's columns for attempts with these agent's seeds, from the level's graph
        alone. None where that cannot stand in for the game."""
        graph, limit = graph_of(self.game, level), level.move_limit
        overtime *= hasattr(self.game, "add_moves")
        if graph is None or (limit and graph.whole_until < limit + overtime):
            return None
        if overtime and cast(LookAhead, self.game).searches.of(level).probe.is_timed:
            return None
        retries = not limit and bool(graph.distances[0] > 0)  # no use where it knows of no win
        states, moves, offered, met_at = self._walk(graph, seeds, limit, overtime, retries)
        endings = graph.endings[states]
        ran_out = (endings == Ending.PLAYING) & (moves == limit)
        won, has_goals = endings == Ending.WON, hasattr(self.game, "goals_left")
        return {
            "won": won,
            "ending": np.where(ran_out, Ending.OUT_OF_MOVES, endings * (won | bool(limit))),
            "moves": moves,
            "score": graph.scores[states],
            "goals_left": graph.goals_left[states].astype(float) if has_goals else 1.0 - won,
            "shuffles": np.zeros(len(seeds), np.int64),
            "legal_moves": offered,
            "goals_met_at": met_at,
        }

    def measures(self, level: Level, limit: int | None) -> dict[str, float]:
        """Numbers that tell levels apart even if no attempt wins. With luck, none varies."""
        starts = [f"start_{name}" for name in amount_names(self.game)]
        names = (*MEASURES, *starts * isinstance(self.game, LookAhead))
        if (graph := graph_of(self.game, level)) is None:
            return dict.fromkeys(names, 0.0) | {"winnable": -1.0}
        shape, seeds = graph_measures(graph, limit), derive(OWN_SEED, np.arange(_SESSIONS))
        if ways := ways_to_win(graph, limit):
            inputs = ways_inputs(graph, ways)
            logits = inputs @ self.fitted.array[: inputs.shape[1]]
            chance = log_chance(ways, logits, self.fitted.patience, False)[0]
            effort = np.log(np.maximum(self._walk(graph, seeds, limit, 0, True)[1], 1)).mean()
        else:  # as if every move of a win that is longer than any tried had to be guessed
            guesses = (graph.depths[-1] + 1) * np.log1p(graph.choices.mean())
            chance = -float(guesses) - shape["log_states"]
            effort = np.log(LONGEST_SESSION)
        own = {"log_chance": chance, "log_surprise": np.log(1 - chance), "log_effort": effort}
        found = own | shape | dict(zip(starts, graph.amounts[0], strict=True))
        return {name: float(found[name]) for name in names}

    def _walk(
        self, graph: Graph, seeds: Seeds, limit: int | None, overtime: int, retries: bool
    ) -> np.ndarray:
        on_sight, from_memory = np.split(self.fitted.array, [-len(FROM_MEMORY)])
        scored, logits = self._latest.get("logits", (None, None))
        if scored is not graph:  # a level's batches come one after another
            seen = along_edges(graph, graph.sources, np.arange(len(graph.codes)))
            logits = inputs_on_sight(seen) @ on_sight.astype(np.float32)
            self._latest["logits"] = graph, logits
        rules = limit or LONGEST_SESSION, overtime, retries, self.fitted.patience
        return _walk(graph, logits, from_memory, seeds, *rules)


def ways_inputs(graph: Graph, ways: Ways) -> np.ndarray:
    return inputs_on_sight(along_edges(graph, ways.sources, ways.edges))


@helper
def _uniform(seed: np.uint64, stream: int) -> float:
    return (splitmix(seed + np.uint64(stream + 1) * GAMMA) >> np.uint64(11)) / 2.0**53


@helper
def _draw(logits: np.ndarray, seed: np.uint64) -> int:
    """An index by the softmax of `logits`, which it overwrites."""
    total = 0.0
    for move in range(len(logits)):
        total += np.exp(min(max(logits[move], -300.0), 300.0))
        logits[move] = total
    return min(int(np.searchsorted(logits, total * _uniform(seed, 0))), len(logits) - 1)


@entry_point
def _draw_all(
    logits: np.ndarray, offsets: np.ndarray, seeds: Seeds, patience: float
) -> tuple[np.ndarray, np.ndarray]:
    picks, quits = np.full(len(seeds), -1), np.zeros(len(seeds), np.bool_)
    for row, seed in enumerate(seeds):
        if offsets[row] < offsets[row + 1]:
            picks[row] = offsets[row] + _draw(logits[offsets[row] : offsets[row + 1]], seed)
            quits[row] = _uniform(seed, 1) > patience
    return picks, quits


@entry_point
def _walk(
    graph: Graph,
    on_sight: np.ndarray,
    from_memory: np.ndarray,
    seeds: Seeds,
    limit: int,
    overtime: int,
    retries: bool,
    patience: float,
) -> np.ndarray:
    """Plays on the graph as `choose_and_quit` does in the game.

    With `retries`, a loss or a dead end is undone half of the time, and is otherwise restarted
    from, as is an attempt that it has lost patience with.

    Returns:
        (4, n): the state, the moves made and the moves offered by the end or by the limit, and the
        moves that a win took, or -1.
    """
    first, codes, targets, changes = graph.first, graph.codes, graph.targets, graph.changes
    distances, (undoes, revisits, same_piece, follows, on_track) = graph.distances, from_memory
    results, logits = np.zeros((4, len(seeds)), np.int64), np.empty(graph.choices.max())
    path = np.zeros(max(LONGEST_SESSION, limit + overtime) + 1, np.int64)
    # When each state was last left, and each move last legal, by a clock that runs on and on.
    left_at, legal_at, now = np.zeros(len(distances), np.int64), np.zeros(CODES, np.int64), 0
    for row, own_seed in enumerate(seeds):
        state = depth = stuck = streak = 0
        cell, now = NOWHERE, now + REMEMBERED + 1
        results[3, row] = -1 if distances[0] else 0
        for made in range(LONGEST_SESSION if retries else limit + overtime):
            start, count, now = first[state], first[state + 1] - first[state], now + 1
            if not count:
                break
            for edge in range(start, start + count):
                age, is_closer = (
                    now - left_at[targets[edge]],
                    _is_closer(distances, state, targets[edge]),
                )
                logits[edge - start] = (
                    on_sight[edge]
                    + undoes * (age == 1)
                    + revisits * (age <= REMEMBERED)
                    + same_piece * (changes[edge, LEAVES] == cell)
                    + follows * (made > 0 and legal_at[codes[edge] % CODES] < now - 1)
                    + on_track * is_closer * min(streak, _LONG_STREAK) / _LONG_STREAK
                )
                legal_at[codes[edge] % CODES] = now
            seed = splitmix(own_seed + np.uint64(made + 1) * GAMMA)
            seed ^= seed >> np.uint64(31)  # which makes it `derive(seeds, made)`
            edge = start + _draw(logits[:count], seed)
            streak = (streak + 1) * _is_closer(distances, state, targets[edge])
            left_at[state], cell, depth = now, int(changes[edge, ENTERS]), depth + 1
            path[depth] = state = int(targets[edge])
            if retries or made < limit:
                results[0, row], results[1, row] = state, made + 1
                results[2, row] += count
            if distances[state] == 0:
                results[3, row] = made + 1
                break
            stuck = stuck + 1 if distances[state] < 0 else 0
            is_lost = stuck > _STUCK or first[state] == first[state + 1]
            leaves = _uniform(seed, 1) > patience
            if leaves and not retries:
                break
            if retries and (is_lost or leaves or depth == limit):
                goes_back = is_lost and limit == LONGEST_SESSION and _uniform(seed, 2) < 0.5
                depth = max(depth - stuck - int(3 * _uniform(seed, 3)), 0) * goes_back
                state, stuck, streak = path[depth], 0, 0
    return results


@inlined
def _is_closer(distances: np.ndarray, state: int, target: int) -> bool:
    return 0 <= distances[target] < distances[state]
