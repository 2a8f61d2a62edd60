"""Many trainings in one job, since importing Lightning takes longer than a small one does."""

import functools
import itertools
import json
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import MLFlowLogger

from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text, write_json
from levelcast.games.interface import Game
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.tracking import Run, tracked_run
from levelcast.thesis.grid import Training, configured
from levelcast.thesis.params import QuartileParams, SearchParams
from levelcast.training.devices import Devices, granted
from levelcast.training.fit import Examples, fit
from levelcast.training.params import NetworkParams


def train_all(
    job: Job,
    name: str,
    network: NetworkParams,
    points: Sequence[dict[str, Any]],
    size: SearchParams | QuartileParams,
    read: Callable[..., Iterable],
) -> None:
    """Each seed at each point is an MLflow run. A killed job keeps those that it finished."""
    game, first_seed = game_of(job), job.param("seed", int)
    examples = functools.partial(read, game, levels_of(job), job.input("examples"))
    kept = Path("results", job.param("study", str), "checkpoints", "thesis", name)
    own = kept / job.fingerprint()
    trainings: list[dict[str, Any]] = []
    for settings, seed in itertools.product(points, range(first_seed, first_seed + size.seeds)):
        folder = own / str(len(trainings))
        if not (record := folder / "training.json").exists():
            params = configured(network, settings, size.epochs)
            logged = {"network": params.model_dump(), "seed": seed, "thesis": size.model_dump()}
            with tracked_run(job, "thesis", f"thesis {name} {len(trainings)}", logged) as tracked:
                outcome = _train(game, examples, params, seed, folder, tracked, granted(job.gpus))
            write_json(record, asdict(Training(settings, seed, **outcome)))
        trainings.append(read_json(record))
    write_json(job.draft, {"trainings": trainings})
    shutil.rmtree(kept, ignore_errors=True)


def _train(
    game: Game,
    examples: Examples,
    params: NetworkParams,
    seed: int,
    folder: Path,
    tracked: Run,
    devices: Devices,
) -> dict[str, Any]:
    moves: Counter[str] = Counter()

    def counted(part: str) -> Iterator:
        for of_level in examples(part):
            moves[part] += len(of_level[1])
            yield of_level

    logger = MLFlowLogger(run_id=tracked.id, tracking_uri=tracked.client.tracking_uri)
    target, started = folder / "network", time.monotonic()
    try:
        accuracy = fit(
            game,
            counted,
            params,
            seed=seed,
            target=target,
            checkpoints=folder,
            logger=logger,
            devices=devices,
        )
        curves = json.loads(read_text(target / "curves.json"))
    except LevelcastError as error:
        if "diverged" not in error.problem:  # in a grid, that is a result
            raise
        accuracy, curves = {}, []
    size = {"train_moves": moves["train"], "seconds": time.monotonic() - started}
    tracked.log_metrics({**accuracy, **size})
    return {"accuracy": accuracy, "curves": curves, **size}
