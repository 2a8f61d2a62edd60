"""Running the checks on a game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from levelcast.core.errors import LevelcastError
from levelcast.games.conformance import additions, essentials
from levelcast.games.conformance.trial import BrokenPromiseError, Trial
from levelcast.games.interface import Game
from levelcast.games.sources import describe


@dataclass(frozen=True)
class Verdict:
    """`fault` is the first that the check found, and `file` the level at which it did."""

    check: str
    promise: str
    fault: str | None = None
    file: Path | None = None


def check_game(game: Game, files: Sequence[Path]) -> list[Verdict]:
    """A verdict for each essential, and if those hold, for each capability that is claimed."""
    trials = [Trial(game, game.load_level(file), file) for file in files]
    verdicts = [_run(check, trials) for check in essentials.CHECKS]
    if any(verdict.fault for verdict in verdicts):
        return verdicts
    claimed = [check for check, needed in additions.CHECKS.items() if isinstance(game, needed)]
    return verdicts + [_run(check, trials) for check in claimed]


def _run(check: Callable[[Trial], None], trials: list[Trial]) -> Verdict:
    name, promise = check.__name__, (check.__doc__ or "").rstrip(".")
    for trial in trials:
        try:
            check(trial)
        except (BrokenPromiseError, LevelcastError) as error:
            return Verdict(name, promise, str(error), trial.file)
        except Exception as error:  # the game's own, which is what we are here to find
            return Verdict(name, promise, describe(error), trial.file)
    return Verdict(name, promise)
