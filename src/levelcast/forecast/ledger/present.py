"""A study as it stands today, which is what the ledger records and is judged by."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from levelcast.calibration.choice import Evidence, Team
from levelcast.calibration.fitting import fit_best
from levelcast.calibration.outcomes import Outcomes
from levelcast.calibration.prediction import FEWEST_LEVELS
from levelcast.forecast.ledger.entries import Edition, Promise, Record
from levelcast.forecast.manifest import MANIFEST, checksum, read_manifest
from levelcast.telemetry.params import MAIN_SPLIT


@dataclass(frozen=True)
class Present:
    """Levels go by the study's names for them, under which an old version is a level of its own."""

    editions: Mapping[str, Edition]
    retired: Collection[str]  # old versions, which nobody will play again
    outcomes: Outcomes
    evidence: Mapping[str, Evidence]  # by split
    teams: Mapping[str, Team]  # by split
    trained_on: Collection[str]  # by the networks that ship
    coverage: float

    def record(self, forecaster: Path) -> Record:
        """With that folder's forecast for each level that is not settled yet."""
        manifest, settled = read_manifest(forecaster), list(self.outcomes.settled.index)
        played = defaultdict(list)
        for level, version in sorted(self._editions([*settled, *self.outcomes.provisional])):
            played[level].append(version)
        coming = [name for name in self.outcomes.unsettled if name not in self.retired]
        promises = []
        if coming and manifest.calibration:
            predictors = self.evidence[MAIN_SPLIT].predictors(self.teams[MAIN_SPLIT]).loc[coming]
            # Rounded, so that the last digits of another machine make no new entry.
            rows = pd.DataFrame(manifest.calibration.predict(predictors)._asdict()).round(6)
            promises = [
                Promise(**edition._asdict(), **row)
                for edition, row in zip(
                    self._editions(coming), rows.to_dict("records"), strict=True
                )
            ]
        learnt = {edition.level for edition in self._editions([*settled, *self.trained_on])}
        return Record(
            forecaster=checksum(forecaster / MANIFEST),
            game=manifest.game,
            players=manifest.players,
            pass_rate=manifest.pass_rate,
            coverage=self.coverage,
            learnt=tuple(sorted(learnt)),
            played={level: tuple(versions) for level, versions in played.items()},
            forecasts=tuple(promises),
        )

    def names(self) -> dict[Edition, str]:
        """An undone retune gives an edition two names. The first that players settled wins."""
        oldest_first = list(self.editions)
        settled = [name for name in oldest_first if name in self.outcomes.settled.index]
        return {self.editions[name]: name for name in [*oldest_first, *reversed(settled)]}

    def checkable(self) -> list[str]:
        """The settled levels that some split's networks never saw."""
        unseen = {name for task in self.outcomes.tasks.values() for name in task.unseen}
        return [name for name in self.outcomes.settled.index if name in unseen]

    def forecast_blind(self, names: Collection[str]) -> pd.DataFrame | None:
        """Forecasts for some `checkable` levels, calibrated on no version of any of them.

        None where that leaves too few levels to calibrate on.
        """
        hidden, settled = (
            {edition.level for edition in self._editions(names)},
            self.outcomes.settled,
        )
        known = settled[[self.editions[name].level not in hidden for name in settled.index]]
        if len(known) < FEWEST_LEVELS:
            return None
        parts = []
        for split, task in self.outcomes.tasks.items():
            if wanted := [name for name in task.unseen if name in names]:
                predictors = self.evidence[split].predictors(self.teams[split])
                calibration = fit_best(predictors, known, self.coverage).calibration
                prediction = calibration.predict(predictors.loc[wanted])
                parts.append(pd.DataFrame({"level": wanted, **prediction._asdict()}))
        return pd.concat(parts, ignore_index=True)

    def _editions(self, names: Collection[str]) -> list[Edition]:
        return [self.editions[name] for name in names]
