"""How a synthetic player picks a move."""

import numpy as np

from levelcast.agents.agent import codes_at, move_seeds, sample
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import GoalProgress, MoveCells, MoveFeatures, Searchable, require
from levelcast.games.interface import Batch, Game, Moves
from levelcast.synthetic.population import Population

_USER = "a synthetic player"


class SyntheticPlayers:
    """The agent for one batch, in which player i of `who` makes attempt i.

    A player is drawn to moves that suit their taste and lie near their last move. With a chance
    that grows with skill, they think of a second move too, and imagine what each would do.
    """

    def __init__(self, game: Game, who: Population, practice: np.ndarray) -> None:
        self._game, self._who, self._skill = game, who, who.skill(practice)
        self._cells = require(game, MoveCells, _USER)
        self._features = require(game, MoveFeatures, _USER)
        self._search = require(game, Searchable, _USER)
        self._progress = require(game, GoalProgress, _USER)
        self._gaze = np.full((len(practice), 2), np.nan)

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        places = self._cells.move_cells(batch, moves)[:, :2].astype(float)
        appeal = self._appeal(batch, moves, places)
        picks = sample(appeal, moves, derive(seeds, 0))
        thinking = np.flatnonzero((moves.counts > 1) & (uniform(derive(seeds, 1)) < self._skill))
        if len(thinking):
            appeal[picks[thinking]] = -np.inf
            pairs = np.stack([picks, sample(appeal, moves, derive(seeds, 2))], axis=1)[thinking]
            picks[thinking] = self._better(batch, moves, pairs, derive(seeds, 3))
        moving = picks >= 0
        self._gaze[moving] = places[picks[moving]]
        return codes_at(moves, picks)

    def _appeal(self, batch: Batch, moves: Moves, places: np.ndarray) -> np.ndarray:
        who, owners = self._who, moves.owners
        features = self._features.describe_moves(batch, moves)
        liking = np.einsum("mf,mf->m", features, who.taste[owners])
        offset = places - self._gaze[owners]
        distance = np.nan_to_num(np.hypot(offset[:, 0], offset[:, 1]))
        return (
            (0.5 + 1.5 * self._skill[owners]) * liking
            + who.low_bias[owners] * places[:, 0]
            - distance / who.attention[owners]
        )

    def _better(self, batch: Batch, moves: Moves, pairs: np.ndarray, seeds: Seeds) -> np.ndarray:
        """Of each pair of moves, the second only if it looks clearly better for the goals."""
        tried = pairs.ravel()
        trials = self._search.copy(batch, moves.owners[tried], move_seeds(moves, seeds)[tried])
        self._game.step(trials, moves.codes[tried])
        left = self._progress.goals_left(trials).reshape(-1, 2)
        return np.where(left[:, 1] < left[:, 0] - 0.02, pairs[:, 1], pairs[:, 0])
