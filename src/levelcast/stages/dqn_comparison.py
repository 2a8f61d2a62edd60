"""The plays and trainings of Deng's comparison, gathered from a job's inputs."""

import json
from pathlib import Path

from levelcast.core.documents import read_json, validate
from levelcast.core.files import read_text
from levelcast.dqn_study.comparison import Comparison, Training
from levelcast.dqn_study.params import DqnStudyParams
from levelcast.dqn_study.play import Play
from levelcast.stages.jobs.job import Job


def gather_comparison(job: Job) -> Comparison:
    return Comparison(
        study=job.param("study", str),
        params=job.param("dqn", DqnStudyParams),
        plays={
            path.stem: validate(Play, read_json(path), file=path) for path in job.inputs("plays")
        },
        trainings={folder.name: _training(folder) for folder in job.inputs("networks")},
        skipped=job.param("dqn_plan.skipped", dict),
    )


def _training(folder: Path) -> Training:
    curves = json.loads(read_text(folder / "curves.json"))
    return Training(curves, **read_json(folder / "cost.json"))
