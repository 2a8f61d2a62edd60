"""What the report and the metrics say of the DQN, guided and fine-tuned agents."""

from dataclasses import asdict
from typing import Any

from levelcast.calibration.newcomers import Newcomers, judge_newcomers
from levelcast.reports.study import Study


def newcomers_of(study: Study) -> Newcomers | None:
    """For newcomers.html.j2."""
    return judge_newcomers(study.evaluation, study.kinds)


def newcomer_metrics(study: Study) -> dict[str, Any]:
    """The part of metrics.json, which is empty for a study without such agents."""
    newcomers = newcomers_of(study)
    return {"newcomers": asdict(newcomers)} if newcomers else {}
