"""Loading a forecaster, and forecasting a level with it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from levelcast.agents.agent import Agent
from levelcast.agents.build import build_agent
from levelcast.core.errors import LevelcastError
from levelcast.forecast.manifest import (
    MANIFEST,
    NETWORKS,
    Manifest,
    network_of,
    read_manifest,
    require_same_game,
)
from levelcast.games.interface import Game, Level
from levelcast.games.registry import load_game
from levelcast.networks.policy import load_policy
from levelcast.simulation.attempts import simulate

SYNTHETIC_WARNING = "calibrated on synthetic players, so it says nothing of real ones"


@dataclass(frozen=True)
class Forecast:
    """The players' pass rate with its prediction interval, and the play that it rests on."""

    level: str
    rate: float
    low: float
    high: float
    warnings: list[str]
    agent_rate: float
    attempts: int


@dataclass(frozen=True)
class Forecaster:
    folder: Path
    manifest: Manifest
    game: Game
    agent: Agent  # the default one

    @classmethod
    def load(cls, folder: Path | str, game: Game | None = None) -> Self:
        """`game` defaults to the registered one that the manifest names."""
        folder = Path(folder)
        manifest = read_manifest(folder)
        try:
            game = game or load_game(manifest.game)
            require_same_game(manifest, game)
            params = manifest.agents[0].params
            network = network_of(params)
            policy = None if network is None else load_policy(folder / NETWORKS / network, game)
            return cls(folder, manifest, game, build_agent(game, params, policy))
        except LevelcastError as error:
            raise error.in_file(folder / MANIFEST) from None

    def forecast(self, level: Level, *, seed: int = 0, attempts: int | None = None) -> Forecast:
        """Play `level`, by default as many times as each level was played for the calibration."""
        calibration = self.manifest.calibration
        if calibration is None:
            raise LevelcastError(
                "has no calibration, so it can play levels but not forecast them",
                file=self.folder / MANIFEST,
                remedy="Rebuild it in a study that has players' attempts",
            )
        usual = self.manifest.agents[0].params.attempts
        attempts = usual if attempts is None else attempts
        if attempts < 1:
            raise LevelcastError(f"cannot forecast from {attempts} attempts", remedy="Ask for more")
        played = simulate(
            self.game, level, self.agent, attempts=attempts, seed=seed, batch=self.manifest.batch
        )
        agent_rate = float(played["won"].mean())
        rate, low, high = (float(values[0]) for values in calibration.predict(agent_rate))
        warnings = calibration.warnings(agent_rate)
        if attempts < usual:
            warnings.append(
                f"the interval assumes {usual} attempts, so {attempts} need a wider one"
            )
        if self.manifest.players == "synthetic":
            warnings.append(SYNTHETIC_WARNING)
        return Forecast(level.id, rate, low, high, warnings, agent_rate, attempts)
