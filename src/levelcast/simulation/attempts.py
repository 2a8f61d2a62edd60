"""An agent's attempts at a level, one row each."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from levelcast.agents.agent import Agent, Quitter
from levelcast.core.seeds import Seeds, derive, streams
from levelcast.games.capabilities import ExtraMoves, GoalProgress
from levelcast.games.interface import WAIT, Ending, Game, Level, Moves

_ENDING_NAMES = np.array([ending.name.lower() for ending in Ending])
_GAVE_UP = "gave_up"  # not an `Ending`, since the game knows nothing of it


class Playthrough:
    """A batch of attempts being played by an agent."""

    def __init__(self, game: Game, level: Level, agent: Agent, luck: Seeds, whim: Seeds) -> None:
        self._game, self._agent, self._whim = game, agent, whim
        self._quitter = agent if isinstance(agent, Quitter) else None
        self._left = np.zeros(len(luck), bool)
        self.batch = game.reset(level, luck)
        self.moves = np.zeros(len(luck), np.int64)
        self.legal_moves = np.zeros(len(luck), np.int64)
        self.goals_met_at = np.where(self.goals_left() == 0, 0, -1)

    def goals_left(self) -> np.ndarray:
        if isinstance(self._game, GoalProgress):
            return self._game.goals_left(self.batch)
        return (self._game.outcome(self.batch).ending != Ending.WON).astype(float)

    def endings(self) -> np.ndarray:
        """Each attempt's ending, by name. One that the game ended was not given up."""
        ending = self._game.outcome(self.batch).ending
        return np.where(self._left & (ending == Ending.PLAYING), _GAVE_UP, _ENDING_NAMES[ending])

    def finish(self) -> None:
        """Play until every attempt has ended, or has been given up."""
        for _ in self.turns():
            pass

    def turns(self) -> Iterator[tuple[Moves, np.ndarray]]:
        """Like `finish`, pausing before each step with the legal moves and the chosen ones."""
        while True:
            moves = self._game.legal_moves(self.batch)
            on_offer = moves.counts * ~self._left
            if not on_offer.any():
                return
            codes = self._choose(moves)
            yield moves, codes
            self._game.step(self.batch, codes)
            self.moves += on_offer > 0
            self.legal_moves += on_offer
            just_met = (self.goals_met_at < 0) & (self.goals_left() == 0)
            self.goals_met_at[just_met] = self.moves[just_met]

    def _choose(self, moves: Moves) -> np.ndarray:
        seeds = derive(self._whim, self.moves)
        if self._quitter is None:
            return self._agent.choose(self.batch, moves, seeds)
        codes, quits = self._quitter.choose_and_quit(self.batch, moves, seeds, self.moves)
        codes[self._left] = WAIT
        self._left |= quits
        return codes


def attempt_seeds(
    level: Level, numbers: np.ndarray, seed: int, purpose: str = "forecast"
) -> tuple[Seeds, Seeds]:
    """The game's luck and the agent's own chance, for each numbered attempt."""
    luck, whim = (streams(seed, use, level.id, numbers) for use in (purpose, f"{purpose} agent"))
    return luck, whim


def playthroughs(
    game: Game,
    level: Level,
    agent: Agent,
    attempts: int,
    seed: int,
    purpose: str,
    batch: int,
    luck_of: Level | None = None,
) -> Iterator[Playthrough]:
    """The attempts, a batch at a time and not yet played."""
    for start in range(0, attempts, batch):
        numbers = np.arange(start, min(start + batch, attempts))
        seeds = attempt_seeds(luck_of or level, numbers, seed, purpose)
        yield Playthrough(game, level, agent, *seeds)


def simulate(
    game: Game,
    level: Level,
    agent: Agent,
    *,
    attempts: int,
    seed: int,
    purpose: str = "forecast",
    batch: int = 250,
    overtime: int = 0,
    luck_of: Level | None = None,
) -> pd.DataFrame:
    """Attempt i meets the same luck whatever the agent and however many attempts there are.

    Every column describes the attempt at the move limit, except `goals_met_at`, which may lie
    up to `overtime` moves past it in a game that has `ExtraMoves`. With `luck_of`, the attempts
    meet that level's luck.
    """
    plays = playthroughs(game, level, agent, attempts, seed, purpose, batch, luck_of)
    parts = [_play(game, play, overtime) for play in plays]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    keys = {"level": level.id, "level_version": level.version, "attempt": np.arange(attempts)}
    table = pd.DataFrame(keys | columns)
    table["goals_met_at"] = table["goals_met_at"].astype("Int64").mask(table["goals_met_at"] < 0)
    return table


def _play(game: Game, play: Playthrough, overtime: int) -> dict[str, np.ndarray]:
    play.finish()
    outcome = game.outcome(play.batch)
    columns = {
        "won": outcome.ending == Ending.WON,
        "ending": play.endings(),
        "moves": play.moves.copy(),
        "score": outcome.score,
        "goals_left": play.goals_left(),
        "shuffles": outcome.shuffles,
        "legal_moves": play.legal_moves.copy(),
    }
    if overtime and isinstance(game, ExtraMoves):
        game.add_moves(play.batch, overtime * (outcome.ending == Ending.OUT_OF_MOVES))
        play.finish()
    return columns | {"goals_met_at": play.goals_met_at}
