"""Synthetic players working through the levels, while something watches and perhaps helps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from levelcast.adapt_study.match3.params import Match3Params
from levelcast.adapt_study.match3.signs import signs_of
from levelcast.adapt_study.match3.watchers import Watcher
from levelcast.core.seeds import derive, streams
from levelcast.games.interface import Ending, Level
from levelcast.games.match3.easing import UNEASED, eased
from levelcast.games.match3.game import Match3
from levelcast.simulation.playthrough import Playthrough
from levelcast.synthetic.players import SyntheticPlayers
from levelcast.synthetic.population import Population

GAME = Match3()


@dataclass(frozen=True)
class Journeys:
    """A player's n-th attempt at a level starts from the same board whoever watches."""

    levels: Sequence[Level]
    population: Population
    params: Match3Params
    seed: int

    def play(self, watcher: Watcher) -> pd.DataFrame:
        """A row for each attempt. Nobody leaves: `quitting` is the chance that they would have."""
        practice, rounds = np.zeros(len(self.population.talent), int), []
        for level in self.levels:
            players = np.arange(len(practice))
            for retry in range(self.params.most_attempts):
                rounds.append(table := self._attempt(level, retry, players, practice, watcher))
                practice[players] += 1
                if not len(players := players[~table["won"].to_numpy()]):
                    break
        return pd.concat(rounds, ignore_index=True)

    def _attempt(
        self, level: Level, retry: int, players: np.ndarray, practice: np.ndarray, watcher: Watcher
    ) -> pd.DataFrame:
        who = self.population.take(players)
        agent = SyntheticPlayers(GAME, who, practice[players])
        luck = streams(self.seed, "match-3 help", level.id, retry * len(practice) + players)
        play = Playthrough(GAME, level, agent, luck, derive(luck, 1 << 40))
        eased_moves = np.zeros(len(players), int)
        while (moves := play.offer()) is not None:
            codes, rows = play.choose(moves, agent), np.flatnonzero(moves.counts)
            if watched := [row for row in rows if watcher.is_watching(players[row])]:
                signs = signs_of(GAME, play.batch, moves, codes)
                for row in (row for row in watched if not np.isnan(signs[row, 0])):
                    watcher.observe(players[row], signs[row].tolist())
            colours = watcher.colours(play.batch, rows, players)
            eased_moves += colours != UNEASED
            with eased(play.batch, colours, percent=self.params.favour):
                play.step(codes)
        won = GAME.outcome(play.batch).ending == Ending.WON
        quitting = who.chance_of_quitting(np.array(retry), self.params.patience)
        return pd.DataFrame(
            {
                "player": players,
                "level": level.id,
                "won": won,
                "moves": play.moves,
                "eased_moves": eased_moves,
                "quitting": np.minimum(quitting, 1) * ~won,
            }
        )
