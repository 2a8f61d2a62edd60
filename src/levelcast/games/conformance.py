"""The checks of `levelcast check-game`. Each check's docstring is the line that a user reads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds, derive, streams, uniform
from levelcast.games import capabilities as can
from levelcast.games.interface import (
    LONGEST_ATTEMPT,
    WAIT,
    Batch,
    Counter,
    Ending,
    Game,
    Layer,
    Level,
    Moves,
    Observation,
)
from levelcast.games.look_ahead import rules_of
from levelcast.games.own import describe_exception

ATTEMPTS = 12

View = tuple[dict[str, Any], list[int], int]
"""All that can be seen of one attempt: its observation, its legal moves and its ending."""


@dataclass(frozen=True)
class Verdict:
    """`fault` is the first that the check found, and `file` the level at which it did."""

    check: str
    promise: str
    fault: str | None = None
    file: Path | None = None


def check_game(game: Game, files: Sequence[Path]) -> list[Verdict]:
    """Play the level files at random, and check that the game behaves as the interface says.

    Returns:
        A verdict for each check of the interface and, if those pass, of each capability that the
        game has.
    """
    game = rules_of(game)
    trials = [Trial(game, game.load_level(file), file) for file in files]
    verdicts = [_run(check, trials) for check in INTERFACE_CHECKS]
    if any(verdict.fault for verdict in verdicts):
        return verdicts
    claimed = [check for check, needed in CAPABILITY_CHECKS.items() if isinstance(game, needed)]
    return verdicts + [_run(check, trials) for check in claimed]


def _run(check: Callable[["Trial"], None], trials: list["Trial"]) -> Verdict:
    name, promise = check.__name__, (check.__doc__ or "").rstrip(".")
    for trial in trials:
        try:
            check(trial)
        except (ConformanceError, LevelcastError) as error:
            return Verdict(name, promise, str(error), trial.file)
        except Exception as error:  # the game's own, which is what we are here to find
            return Verdict(name, promise, describe_exception(error), trial.file)
    return Verdict(name, promise)


class ConformanceError(Exception):
    """The game does not do what its interface says."""


def expect(holds: Any, otherwise: str) -> None:
    if not np.all(holds):
        raise ConformanceError(otherwise)


def expect_array(array: Any, dtype: type, shape: tuple[int, ...], name: str) -> None:
    expect(isinstance(array, np.ndarray), f"{name} is a {type(array).__name__}, not a NumPy array")
    wanted = f"{name} should be {dtype.__name__} of shape {shape}"
    holds = np.issubdtype(array.dtype, dtype) and array.shape == shape
    expect(holds, f"{wanted}, and is {array.dtype} of shape {array.shape}")


@dataclass(frozen=True)
class Trial:
    """Random play at one level."""

    game: Any  # a `Game`, with whichever capabilities a check has asked for
    level: Level
    file: Path

    @property
    def seeds(self) -> Seeds:
        return streams(0, "conformance", self.level.id, np.arange(ATTEMPTS))

    def start(self) -> Batch:
        return self.game.reset(self.level, self.seeds)

    def walk(self, batch: Batch, seeds: Seeds | None = None, extra: int = 0) -> Iterator[Moves]:
        """Yield the legal moves before each step of random play, which `seeds` decide."""
        seeds, limit = self.seeds if seeds is None else seeds, self.level.move_limit
        limit = limit and limit + extra
        for step in range(limit + 1 if limit else LONGEST_ATTEMPT):
            moves = self.game.legal_moves(batch)
            if not len(moves.codes):
                return
            expect(step != limit, f"an attempt still has legal moves after its limit of {limit}")
            yield moves
            self.game.step(batch, moves.pick(uniform(derive(seeds, step))).astype(np.int32))

    def endings(self, batch: Batch) -> np.ndarray:
        return np.asarray(self.game.outcome(batch).ending)

    def playing(self, batch: Batch) -> np.ndarray:
        return self.endings(batch) == Ending.PLAYING

    def views(self, batch: Batch) -> list[View]:
        seen, moves = self.game.observe(batch), self.game.legal_moves(batch)
        arrays = seen.layers | seen.counters
        return [
            (
                {name: array[row].tolist() for name, array in arrays.items() if array[row].any()},
                moves.codes[moves.offsets[row] : moves.offsets[row + 1]].tolist(),
                ending,
            )
            for row, ending in enumerate(self.endings(batch).tolist())
        ]

    def history(self, seeds: Seeds, row: int) -> list[View]:
        """One attempt of a batch, after each of its moves."""
        batch = self.game.reset(self.level, seeds)
        before = [self.views(batch)[row] for moves in self.walk(batch, seeds) if moves.counts[row]]
        return [*before, self.views(batch)[row]]


# The checks of the `Game` interface.


def declarations(trial: Trial) -> None:
    """Layers, counters and suffixes are declared."""
    game = trial.game
    expect(isinstance(game.rules_version, int), "rules_version should be a whole number")
    suffixes = game.level_suffixes
    dotted = all(each.startswith(".") and each == each.lower() for each in suffixes)
    expect(suffixes and dotted, 'level_suffixes should be in lower case, such as (".json",)')
    layers = all(isinstance(layer, Layer) and 1 <= layer.size <= 256 for layer in game.layers)
    expect(len(game.layers) and layers, "layers should hold at least one Layer, of size 1 to 256")
    expect([isinstance(each, Counter) for each in game.counters], "counters should hold Counters")
    names = [each.name for each in (*game.layers, *game.counters)]
    expect(len(set(names)) == len(names), "two layers or counters share a name")


def levels(trial: Trial) -> None:
    """A level has its file's name, a steady version, and a limit or None."""
    level, name = trial.level, trial.file.stem
    expect(level.id == name, f"its id is {level.id!r}, and should be {name!r}")
    expect(isinstance(level.version, str), "its version should be text")
    again = trial.game.load_level(trial.file)
    expect(again.version == level.version, "its version changed when it was loaded again")
    limit = level.move_limit
    is_sound = limit is None or (isinstance(limit, int | np.integer) and limit > 0)
    expect(is_sound, f"its move_limit is {limit!r}, and should be a positive whole number or None")


def moves(trial: Trial) -> None:
    """Attempts have moves until they end, within the limit."""
    batch = trial.start()
    expect(trial.playing(batch).any(), "every attempt has ended before its first move")
    for legal in trial.walk(batch):
        expect_array(legal.offsets, np.int64, (ATTEMPTS + 1,), "Moves.offsets")
        expect(legal.offsets[0] == 0, "Moves.offsets should start at 0")
        expect(legal.counts >= 0, "Moves.offsets should never fall")
        expect_array(legal.codes, np.int32, (int(legal.offsets[-1]),), "Moves.codes")
        expect(legal.codes >= 0, "a move's code is negative")
        distinct = len(set(zip(legal.owners, legal.codes, strict=True)))
        expect(distinct == len(legal.codes), "an attempt lists one move twice")
        agree = (legal.counts > 0) == trial.playing(batch)
        expect(agree, "an attempt should have legal moves exactly while its ending is PLAYING")
    outcome = trial.game.outcome(batch)
    expect_array(outcome.ending, np.uint8, (ATTEMPTS,), "Outcome.ending")
    expect(np.isin(outcome.ending, list(Ending)), "an ending is not one of Ending")
    goes_on = trial.game.legal_moves(batch).counts > 0
    expect(goes_on | ~trial.playing(batch), "an attempt with no legal move is still PLAYING")
    expect_array(outcome.score, np.integer, (ATTEMPTS,), "Outcome.score")
    expect_array(outcome.shuffles, np.integer, (ATTEMPTS,), "Outcome.shuffles")


def observations(trial: Trial) -> None:
    """Observations are as declared, and are copies."""
    game, batch = trial.game, trial.start()
    sizes = {layer.name: layer.size for layer in game.layers}
    counters = {counter.name for counter in game.counters}
    board = next(iter(game.observe(batch).layers.values()), np.zeros(()))
    expect(np.ndim(board) == 3, "observe should give a layer shaped (attempts, rows, columns)")
    for _ in trial.walk(batch):
        before, seen = trial.views(batch), game.observe(batch)
        for name, layer in seen.layers.items():
            expect(name in sizes, f"the layer {name!r} is not declared")
            expect_array(layer, np.uint8, (ATTEMPTS, *board.shape[1:]), f"the layer {name!r}")
            most = int(layer.max())
            expect(most < sizes[name], f"the layer {name!r} of size {sizes[name]} holds {most}")
        for name, counter in seen.counters.items():
            expect(name in counters, f"the counter {name!r} is not declared")
            expect_array(counter, np.int32, (ATTEMPTS,), f"the counter {name!r}")
            expect(counter >= 0, f"the counter {name!r} is negative")
        for array in (*seen.layers.values(), *seen.counters.values()):
            if array.flags.writeable:
                array += 1
        expect(trial.views(batch) == before, "changing an observation changed the attempt")


def seeding(trial: Trial) -> None:
    """An attempt follows from its seed, whatever its batch."""
    seeds, row = trial.seeds, ATTEMPTS // 2
    alone = trial.history(seeds[row : row + 1], 0)
    again = trial.history(seeds[row : row + 1], 0)
    expect(alone == again, f"the seed {seeds[row]} and the same moves gave two different attempts")
    among = trial.history(seeds, row)
    expect(alone == among, f"the seed {seeds[row]} plays differently among other attempts")


def separate_batches(trial: Trial) -> None:
    """Playing one batch leaves another alone."""
    first = trial.start()
    before = trial.views(first)
    list(trial.walk(trial.start()))
    expect(trial.views(first) == before, "an attempt changed while another batch was played")


def idle_moves(trial: Trial) -> None:
    """Waiting and illegal moves change nothing."""
    batch = trial.start()
    before = trial.views(batch)
    trial.game.step(batch, np.full(ATTEMPTS, WAIT, np.int32))
    expect(trial.views(batch) == before, "WAIT changed an attempt")
    codes = [legal[0] if legal else WAIT for _, legal, _ in before[:-1]]
    offered = set(before[-1][1])
    for illegal in (min(set(range(len(offered) + 1)) - offered), 2**31 - 1, -7):
        try:
            trial.game.step(batch, np.array([*codes, illegal], np.int32))
        except ValueError:
            expect(trial.views(batch) == before, "a step that was refused changed an attempt")
        else:
            raise ConformanceError(f"the illegal move {illegal} raised no ValueError")


INTERFACE_CHECKS = (
    declarations,
    levels,
    moves,
    observations,
    seeding,
    separate_batches,
    idle_moves,
)


# The checks of the capabilities.


def copies(trial: Trial) -> None:
    """Copies start equal and play out alone."""
    game, batch = trial.game, trial.start()
    before, row = trial.views(batch), int(trial.playing(batch).argmax())
    twins = game.copy(batch, np.array([row, row]), derive(trial.seeds[:2], 1))
    expect(trial.views(twins) == [before[row]] * 2, "a copy differs from its original")
    played = game.playout(twins)
    limit = trial.level.move_limit
    expect(2 <= played <= 2 * (limit or played), f"two playouts took {played} moves")
    expect(not limit or ~trial.playing(twins), "a playout left an attempt unfinished")
    expect(trial.views(batch) == before, "playing a copy changed its original")


def progress(trial: Trial) -> None:
    """The share of goals left lies from 0 to 1, and is 0 in a win."""
    batch = trial.start()
    shares = [trial.game.goals_left(batch).copy() for _ in trial.walk(batch)]
    for left in (*shares, last := trial.game.goals_left(batch)):
        expect_array(left, np.floating, (ATTEMPTS,), "goals_left")
        expect((left >= 0) & (left <= 1), "goals_left lies outside 0 to 1")
    expect(last[trial.endings(batch) == Ending.WON] == 0, "a won attempt has goals left")


def extra_moves(trial: Trial) -> None:
    """Extra moves revive only the attempts that ran out."""
    if not trial.level.move_limit:
        return
    batch = trial.start()
    list(trial.walk(batch))
    extra = 2 * (np.arange(ATTEMPTS) % 2)
    due = (trial.endings(batch) == Ending.OUT_OF_MOVES) & (extra > 0)
    trial.game.add_moves(batch, extra)
    stuck = trial.endings(batch) == Ending.NO_LEGAL_MOVE
    expect(trial.playing(batch) == (due & ~stuck), "add_moves revived the wrong attempts")
    expect(len(list(trial.walk(batch, extra=2))) <= 2, "two extra moves allowed more than two")


def move_limit(trial: Trial) -> None:
    """A level takes another limit."""
    game, own = trial.game, trial.level.move_limit
    expect((own or 0) <= game.most_moves, f"its limit of {own} is above most_moves")
    limit = (own or 1) - 1 or 2
    other = game.with_move_limit(trial.level, limit)
    expect(other.move_limit == limit, "with_move_limit gave a level with another limit")
    expect(trial.level.move_limit == own, "with_move_limit changed the level that it was given")
    expect(other.id == trial.level.id, "with_move_limit changed the level's id")
    shorter = Trial(game, other, trial.file)
    list(shorter.walk(shorter.start()))


def move_cells(trial: Trial) -> None:
    """Each move has its own cells, on the board."""
    batch = trial.start()
    shape = next(iter(trial.game.observe(batch).layers.values())).shape[1:]
    for moves in trial.walk(batch):
        cells = trial.game.move_cells(batch, moves)
        expect_array(cells, np.uint8, (len(moves.codes), 4), "move_cells")
        expect(cells < shape * 2, "a move's cell lies off the board")
        distinct = len(np.unique(np.column_stack([moves.owners, cells]), axis=0))
        expect(distinct == len(cells), "two moves have the same cells, so no log can tell which")


def move_features(trial: Trial) -> None:
    """Moves are described within the declared sizes."""
    batch, sizes = trial.start(), [feature.size for feature in trial.game.move_features]
    for moves in trial.walk(batch):
        features = trial.game.describe_moves(batch, moves)
        expect_array(features, np.uint8, (len(moves.codes), len(sizes)), "describe_moves")
        expect(features < sizes, "a move's feature is not below its size")


def stored_states(trial: Trial) -> None:
    """A stored state restores to what the player saw."""
    game, seed = trial.game, trial.seeds[:1]
    batch, logged = game.reset(trial.level, seed), {e.name for e in game.layers if e.logged}
    for moves in trial.walk(batch, seed):
        seen = game.observe(batch)
        layers = {name: layer for name, layer in seen.layers.items() if name in logged}
        restored = game.restore(trial.level, Observation(layers, seen.counters))
        expect(trial.views(restored) == trial.views(batch), "a restored attempt differs")
        if isinstance(game, can.MoveFeatures):
            same = game.describe_moves(restored, moves) == game.describe_moves(batch, moves)
            expect(same, "a restored attempt's moves have other features")


def level_features(trial: Trial) -> None:
    """A level's features are finite numbers."""
    for name, value in trial.game.level_features(trial.level).items():
        expect(np.isfinite(value), f"the feature {name!r} is {value}")


def level_text(trial: Trial) -> None:
    """A level's text reads back as the same level."""
    game, level = trial.game, trial.level
    again = game.parse_level(level.id, game.level_text(level))
    expect(again.version == level.version, "the level has another version once written and read")


def score_attack(trial: Trial) -> None:
    """A score attack starts from no points, loses none, and is never won."""
    game = trial.game
    expect(not game.is_score_attack(trial.start()), "an ordinary level counts as a score attack")
    attack = Trial(game, game.score_attack(side=8, colours=5, moves=5, specials=False), trial.file)
    batch = attack.start()
    expect(game.is_score_attack(batch), "is_score_attack does not know a score attack")
    scores = [game.outcome(batch).score.copy() for _ in attack.walk(batch)]
    scores.append(game.outcome(batch).score)
    expect(scores[0] == 0, "a score attack starts with points")
    expect(np.diff(scores, axis=0) >= 0, "a move lowered the score")
    expect(attack.endings(batch) != Ending.WON, "a score attack was won")


CAPABILITY_CHECKS: dict[Callable[[Trial], None], type] = {
    copies: can.Searchable,
    progress: can.GoalProgress,
    extra_moves: can.ExtraMoves,
    move_limit: can.MoveLimit,
    move_cells: can.MoveCells,
    move_features: can.MoveFeatures,
    stored_states: can.Restorable,
    level_features: can.LevelFeatures,
    level_text: can.LevelText,
    score_attack: can.ScoreAttack,
}
