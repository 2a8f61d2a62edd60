"""The games that are being played."""

from collections import OrderedDict
from collections.abc import Iterator

from levelcast.studio.arcade.play import Play
from levelcast.studio.errors import NotFoundError
from levelcast.studio.plays import MOST_PLAYS


class ArcadePlays:
    """When there are too many, the one left alone the longest is saved and forgotten."""

    def __init__(self) -> None:
        self._plays: OrderedDict[str, Play] = OrderedDict()

    def __iter__(self) -> Iterator[Play]:
        return iter(self._plays.values())

    def add(self, play: Play) -> Play:
        if len(self._plays) >= MOST_PLAYS:
            next(iter(self)).save()
            self._plays.popitem(last=False)
        self._plays[play.id] = play
        return play

    def get(self, key: str) -> Play:
        if key not in self._plays:
            raise NotFoundError("the studio no longer has this game", remedy="Start another")
        self._plays.move_to_end(key)
        return self._plays[key]
