"""Trains one DQN in Deng's setting, as an MLflow run."""

import time

from lightning.pytorch.loggers import MLFlowLogger

from levelcast.core.files import read_text, write_json
from levelcast.stages.dqn_setting import setting_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.stages.tracking import tracked_run
from levelcast.training.dqn.fit import fit_dqn
from levelcast.training.dqn.params import DqnParams


def run(job: Job) -> None:
    game, name, seed = game_of(job), job.wildcards["network"], job.param("seed", int)
    level, params = setting_of(job, game), job.param(f"dqn.networks.{name}", DqnParams)
    logged = {"network": params.model_dump(), "setting": job.param("dqn.setting", dict)}
    with tracked_run(job, "dqn", f"dqn {name}", logged) as tracked:
        logger = MLFlowLogger(run_id=tracked.id, tracking_uri=tracked.client.tracking_uri)
        started = time.process_time()
        figures = fit_dqn(game, [level], params, seed=seed, target=job.draft, logger=logger)
        cost = {"cpu_seconds": time.process_time() - started}
        write_json(job.draft / "cost.json", cost)
        tracked.log_metrics({"final": figures, **cost})
        tracked.log_text(read_text(job.draft / "curves.json"), "curves.json")
