"""Loading the compiled code before the first request needs it."""

import contextlib
from collections.abc import Iterator

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Generative
from levelcast.studio.advisor import Advisor
from levelcast.studio.drafts import Draft
from levelcast.studio.shelf import Shelf


def warm_up(shelf: Shelf, advisor: Advisor) -> None:
    for draft in _samples(shelf, advisor):
        with contextlib.suppress(LevelcastError):  # a request will be told what is wrong
            draft.findings()
            if advisor.forecaster:
                advisor.forecast(draft, lambda: None, attempts=4)
            return


def _samples(shelf: Shelf, advisor: Advisor) -> Iterator[Draft]:
    for path in shelf.files().values():
        with contextlib.suppress(LevelcastError):
            yield shelf.read(path).draft
    if advisor.forecaster and isinstance(game := advisor.forecaster.game, Generative):
        yield Draft(game, game.generate("sample", np.random.default_rng(0)))
