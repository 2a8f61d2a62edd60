"""What each capability gives a user, so that what a game lacks can be named."""

from levelcast.games import capabilities as can
from levelcast.games.interface import Game

USES: dict[str, tuple[type, ...]] = {
    "the greedy agent and MCTS": (can.Searchable, can.GoalProgress),
    "near misses, and forecasts that use how far a loss got": (can.GoalProgress,),
    "play past the limit": (can.ExtraMoves,),
    "tuning to a higher limit": (can.MoveLimit,),
    "writing a tuned level": (can.MoveLimit, can.LevelText),
    "star thresholds": (can.MoveLimit, can.Stars),
    "suggested edits": (can.MoveLimit, can.Editable),
    "boosters": (can.Boosters,),
    "networks that look around each move": (can.MoveCells,),
    "networks that know what a move does": (can.MoveFeatures,),
    "training on logged states": (can.Restorable,),
    "level features as predictors": (can.LevelFeatures,),
    "warnings about new elements": (can.LevelElements,),
    "finding faults in a level that loads": (can.Checkable,),
    "levelcast show": (can.Drawable,),
    "editing, watching and playing in the studio": (can.LevelText, can.Drawable),
    "the studio's heat map": (can.CellsLeft,),
    "generated levels": (can.Generative,),
    "Deng's comparison of DQN with search": (can.ScoreAttack, can.Searchable),
}


def lacking(game: Game, use: str) -> list[str]:
    """The names of the capabilities that a use needs and the game does not have."""
    return [each.__name__ for each in USES[use] if not isinstance(game, each)]


def unsupported(game: Game, *uses: str) -> list[str]:
    """Those of the uses that the game cannot serve, each with the reason."""
    return [f"{use} (needs {' and '.join(names)})" for use in uses if (names := lacking(game, use))]
