"""What training the agents of either approach to player modelling takes."""

import functools
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from lightning.pytorch.loggers import MLFlowLogger

from levelcast.agents.quitting import write_quitting
from levelcast.core.files import write_json
from levelcast.games.positions import Positions
from levelcast.players.params import POOLED
from levelcast.players.policies import some_states
from levelcast.players.samples import Rows, draw_samples, write_samples
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.split import splits_of
from levelcast.stages.tracking import tracked_run
from levelcast.telemetry.examples import read_examples
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split, split_named
from levelcast.training.devices import granted
from levelcast.training.fit import fit
from levelcast.training.params import NetworkParams
from levelcast.training.quitting import learn_quitting, sampled_attempts

Accuracy = dict[str, dict[str, float]]


class Trainer:
    """Trains one split's networks into the job's draft, each as an MLflow run."""

    def __init__(self, job: Job, approach: str) -> None:
        self.job, self.approach = job, approach
        self.game, self.levels, self.seed = game_of(job), levels_of(job), job.param("seed", int)
        self.params: NetworkParams = job.param("players.network", NetworkParams)
        self.caps: MovesPerLevel = job.param("players.moves_per_level", MovesPerLevel)
        self.most_states: int = job.param("players.strategies.states", int)
        self.split_name = job.wildcards["split"]
        self.split = split_named(splits_of(job), self.split_name)
        # Outside the output and DVC's folders, both of which a rerun or a checkout may empty.
        study = Path("results", job.param("study", str))
        self.scratch = study / "checkpoints" / "players" / approach / self.split_name
        self.checkpoints = self.scratch / job.fingerprint()
        self.samples = self.checkpoints / "examples"

    def draw(
        self, groups: Mapping[str, Iterable[str]], left_out: Iterable[str] = ()
    ) -> dict[str, Rows]:
        """The moves of each group of players, on all the split's levels but those `left_out`."""
        skipped, members = set(left_out), {name: set(group) for name, group in groups.items()}
        split = Split(
            [level for level in self.split.train if level not in skipped],
            [level for level in self.split.held_out if level not in skipped],
        )
        return draw_samples(self.job.input("tables"), split, members, self.caps, self.seed)

    def keep(self, samples: Mapping[str, Rows]) -> None:
        write_samples(self.job.input("tables"), samples, self.samples)

    def examples(self, group: str, part: str) -> Iterator[tuple[Positions, np.ndarray]]:
        return read_examples(self.game, self.levels, self.samples / group, part)

    def common_states(self) -> list[Positions]:
        """On which the agents' moves are compared."""
        return some_states(self.examples(POOLED, "validation"), self.most_states, self.seed)

    def train(self, group: str) -> Accuracy:
        """The ordinary network of a group's moves, in a folder of the group's name."""
        target = self.job.draft / group
        with self.tracked(group) as (logger, log_accuracy):
            accuracy = fit(
                self.game,
                functools.partial(self.examples, group),
                self.params,
                seed=self.seed,
                target=target,
                checkpoints=self.checkpoints / "epochs" / group,
                logger=logger,
                devices=granted(self.job.gpus),
            )
            attempts = sampled_attempts(self.job.input("tables"), self.samples / group)
            quitting = learn_quitting(self.game, self.levels, attempts, self.samples / group)
            write_quitting(target, self.game, quitting)
            log_accuracy(accuracy)
        return accuracy

    @contextmanager
    def tracked(self, name: str) -> Iterator[tuple[MLFlowLogger, Callable[[Accuracy], None]]]:
        logged = {
            "approach": self.approach,
            "agent": name,
            "split": self.split_name,
            "network": self.params.model_dump(),
            "moves_per_level": self.caps.model_dump(),
        }
        title = f"{self.approach} {name} ({self.split_name})"
        with tracked_run(self.job, "players", title, logged) as run:
            started = time.monotonic()
            yield MLFlowLogger(run_id=run.id, tracking_uri=run.client.tracking_uri), run.log_metrics
            run.log_metrics({"seconds": time.monotonic() - started})

    def finish(self, team: dict[str, Any]) -> None:
        write_json(self.job.draft / "team.json", team)
        shutil.rmtree(self.scratch, ignore_errors=True)


def lacking(lack: str) -> dict[str, Any]:
    """The team.json of an approach that the data cannot serve."""
    return {"lack": lack, "agents": [], "baseline": None}
