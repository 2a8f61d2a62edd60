"""The checks of the capabilities. Each docstring is the line that a user reads."""

from collections.abc import Callable

import numpy as np

from levelcast.core.seeds import derive
from levelcast.games import capabilities as can
from levelcast.games.conformance.trial import ATTEMPTS, Trial, expect, expect_array
from levelcast.games.interface import Ending, Observation


def copies(trial: Trial) -> None:
    """Copies start equal and play out alone."""
    game, batch = trial.game, trial.start()
    before, row = trial.views(batch), int(trial.playing(batch).argmax())
    twins = game.copy(batch, np.array([row, row]), derive(trial.seeds[:2], 1))
    expect(trial.views(twins) == [before[row]] * 2, "a copy differs from its original")
    played = game.playout(twins)
    expect(2 <= played <= 2 * trial.level.move_limit, f"two playouts took {played} moves")
    expect(~trial.playing(twins), "a playout left an attempt unfinished")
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
    expect(own <= game.most_moves, f"its limit of {own} is above most_moves")
    limit = own - 1 or 2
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


CHECKS: dict[Callable[[Trial], None], type] = {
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
