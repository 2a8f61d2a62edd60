"""Forecasts kept on disk, so that the commands and the studio never work one out twice."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from levelcast.core.files import cache_home, write_text
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.registry import GAMES

CACHE_VARIABLE = "LEVELCAST_CACHE"
_KEPT_SECONDS = 30 * 24 * 3600
_PACKAGE = Path(__file__).parents[1]


class ForecastCache:
    """One forecaster's answers, as JSON, under all that they depend on: levelcast's code too.

    A studio's own game is never cached, since nothing would show that its rules had been edited.
    A cache that is damaged or cannot be written only costs time.
    """

    def __init__(self, forecaster: Forecaster) -> None:
        self._is_on = forecaster.game.name in GAMES
        self._folder = Path(os.environ.get(CACHE_VARIABLE) or cache_home() / "forecasts")
        self._digest = hashlib.sha256(forecaster.manifest.model_dump_json().encode())
        for file in sorted(_PACKAGE.rglob("*")):
            if file.suffix in (".py", ".json", ".safetensors"):
                self._digest.update(file.read_bytes())
        self._is_pruned = False

    def get(self, key: object) -> Any:
        """None if there is no such answer. `key` is told apart by its `repr`."""
        with suppress(OSError, ValueError):
            return json.loads(self._file(key).read_bytes()) if self._is_on else None
        return None

    def put(self, key: object, answer: Any) -> None:
        if not self._is_on:
            return
        with suppress(OSError):
            write_text(self._file(key), json.dumps(answer))
            if not self._is_pruned:
                self._is_pruned = True
                for file in self._folder.glob("*.forecast"):
                    if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                        file.unlink()

    def remembered(self, key: object, work: Callable[[], Any]) -> Any:
        if (answer := self.get(key)) is None:
            self.put(key, answer := work())
        return answer

    def _file(self, key: object) -> Path:
        digest = self._digest.copy()
        digest.update(ascii(key).encode())
        return self._folder / f"{digest.hexdigest()[:32]}.forecast"
