"""The rules of `snakemake thesis` that sample moves and train networks on them."""

import functools
import itertools
import json
import math
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from levelcast.agents.baselines import Agent
from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams
from levelcast.agents.simulation import Playthrough, attempt_seeds
from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order, read_text, write_json
from levelcast.experiments.eisen.plan import QuartileParams, SearchParams
from levelcast.games.interface import WAIT, Game, Level, Positions, positions_of
from levelcast.pipeline.inputs import game_of, levels_of, splits_of
from levelcast.pipeline.job import Job
from levelcast.pipeline.tracking import Run, tracked_run
from levelcast.telemetry.examples import (
    join_positions,
    read_examples,
    select_positions,
    write_examples,
)
from levelcast.telemetry.params import MAIN_SPLIT, MovesPerLevel, SplitParams
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table, write_table
from levelcast.training.imitation import Examples, fit
from levelcast.training.params import NetworkParams
from levelcast.training.trainer import Devices, granted

_ATTEMPTS_AT_ONCE = 250


def thesis_examples(job: Job) -> None:
    sample, seed = job.wildcards["sample"], job.param("seed", int)
    part = "search" if sample == "search" else "quartile"
    quotas = job.param(f"thesis.{part}.moves_per_level", MovesPerLevel)
    split = Split(splits_of(job)[MAIN_SPLIT].train, held_out=[])
    if sample == "search" and (name := job.param("thesis.search.agent", str | None)):
        game, levels = game_of(job), levels_of(job)
        network = job.input("network") if job.inputs("network") else None
        agent = load_agent(game, job.param(f"agents.{name}", AgentParams), network)
        write_agent_examples(
            game, (levels[it] for it in split.train), agent, quotas, seed, job.draft
        )
    else:
        players: Literal["all", "best"] = "best" if sample == "best" else "all"
        params = SplitParams(moves_per_level=quotas)
        write_examples(job.input("tables"), split, players, params, seed, job.draft)


def thesis_search(job: Job) -> None:
    name, search = job.wildcards["network"], job.param("thesis.search", SearchParams)
    network = job.param(f"thesis.architectures.{name}", NetworkParams)
    read = read_agent_examples if search.agent else read_examples
    train_all(job, f"search/{name}", network, grid_points(network, search), search, read)


def thesis_quartile(job: Job) -> None:
    players, quartile = job.wildcards["players"], job.param("thesis.quartile", QuartileParams)
    network = job.param(f"thesis.architectures.{quartile.architecture}", NetworkParams)
    train_all(job, f"quartile/{players}", network, [{"players": players}], quartile, read_examples)


def grid_points(network: NetworkParams, search: SearchParams) -> list[dict[str, float]]:
    axes: dict[str, Any] = {"learning_rate": search.learning_rate, "batch": search.batch}
    if network.head == "dense":
        axes["dropout"] = search.dropout
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def configured(network: NetworkParams, settings: dict[str, Any], epochs: int) -> NetworkParams:
    """Neither the clock nor a rising loss stops it early, so all get the same training."""
    budget = {"max_epochs": epochs, "patience": epochs, "max_minutes": None, "epoch_moves": None}
    return NetworkParams.model_validate(network.model_dump() | settings | budget)


def train_all(
    job: Job,
    name: str,
    network: NetworkParams,
    points: Sequence[dict[str, Any]],
    size: SearchParams | QuartileParams,
    read: Callable[..., Iterable],
) -> None:
    """Each seed at each point is an MLflow run. A killed job keeps those that it finished.

    They share a job, since importing Lightning takes longer than a small training does.
    """
    game, first_seed = game_of(job), job.param("seed", int)
    examples = functools.partial(read, game, levels_of(job), job.input("examples"))
    kept = Path("results", job.setting("study", str), "checkpoints", "thesis", name)
    own = kept / job.fingerprint()
    trainings: list[dict[str, Any]] = []
    for settings, seed in itertools.product(points, range(first_seed, first_seed + size.seeds)):
        folder = own / str(len(trainings))
        if not (record := folder / "training.json").exists():
            params = configured(network, settings, size.epochs)
            logged = {"network": params.model_dump(), "seed": seed, "thesis": size.model_dump()}
            with tracked_run(job, "thesis", f"thesis {name} {len(trainings)}", logged) as tracked:
                outcome = _train(game, examples, params, seed, folder, tracked, granted(job.gpus))
            write_json(record, {"settings": settings, "seed": seed, **outcome})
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
    """`accuracy` has top1, random and moves, by part. It is empty if the training diverged."""
    moves: Counter[str] = Counter()

    def counted(part: str) -> Iterator:
        for of_level in examples(part):
            moves[part] += len(of_level[1])
            yield of_level

    logger = tracked.lightning_logger()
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
    if "test" in accuracy:
        tracked.log_metrics({"accuracy": accuracy["test"]["top1"]})
    tracked.log_text(json.dumps(accuracy, indent=2), "accuracy.json")
    return {"accuracy": accuracy, "curves": curves, **size}


# The moves that an agent played, as examples for a network to learn from.


def write_agent_examples(
    game: Game,
    levels: Iterable[Level],
    agent: Agent,
    quotas: MovesPerLevel,
    seed: int,
    target: Path,
) -> None:
    """Keeps the seeds and moves of whole attempts in `target/<part>/<level>.parquet`."""
    for level, (part, moves) in itertools.product(levels, quotas):
        played = _record(game, level, agent, moves, seed, part)
        write_table(played, target / part / f"{level.id}.parquet")


def read_agent_examples(
    game: Game, levels: Mapping[str, Level], target: Path, part: str
) -> Iterator[tuple[Positions, np.ndarray]]:
    """For each level, its states and the index of the move chosen among each one's legal moves."""
    for path in sorted((target / part).glob("*.parquet"), key=lambda it: natural_order(it.stem)):
        yield _replay(game, levels[path.stem], path)


def _record(
    game: Game, level: Level, agent: Agent, moves: int, seed: int, purpose: str
) -> pd.DataFrame:
    """A row for each move: its attempt's seed, its step and its code. Purposes share no attempt."""
    parts, attempts, played = [], 0, 0
    while played < moves:
        length = played / attempts if attempts else level.move_limit or 1
        count = min(math.ceil((moves - played) / length), _ATTEMPTS_AT_ONCE)
        numbers = np.arange(attempts, attempts + count)
        game_seeds, agent_seeds = attempt_seeds(level.id, numbers, seed, f"{purpose} examples")
        play = Playthrough(game, level, agent, game_seeds, agent_seeds)
        if not (turns := [codes for _, codes in play.turns()]):
            problem = f"level {level.id!r} starts with no legal move"
            raise LevelcastError(problem, remedy="Mend the level, or leave it out")
        codes = np.column_stack(turns)
        owners, steps = np.nonzero(codes != WAIT)
        columns = {"seed": game_seeds[owners], "step": steps, "move": codes[owners, steps]}
        parts.append(pd.DataFrame(columns))
        attempts, played = attempts + count, played + len(steps)
    table = pd.concat(parts, ignore_index=True)
    return table.assign(level_version=level.version, rules_version=game.rules_version)


def _replay(game: Game, level: Level, file: Path) -> tuple[Positions, np.ndarray]:
    stale = LevelcastError(
        f"the agent's moves on level {level.id!r} cannot be replayed",
        file=file,
        remedy="The level or the rules have changed: run the workflow again",
    )
    played = read_table(file)
    first = played.iloc[0]
    if (first["level_version"], first["rules_version"]) != (level.version, game.rules_version):
        raise stale
    owners, seeds = pd.factorize(played["seed"].to_numpy())
    turns = np.full((played["step"].max() + 1, len(seeds)), WAIT, np.int32)
    turns[played["step"], owners] = played["move"]

    batch, positions, chosen = game.reset(level, seeds), [], []
    for codes in turns:
        moves, playing = game.legal_moves(batch), np.flatnonzero(codes != WAIT)
        matches = np.flatnonzero(moves.codes == codes[moves.owners])
        if len(matches) != len(playing):
            raise stale
        positions.append(select_positions(positions_of(game, batch, moves), playing))
        chosen.append(matches - moves.offsets[playing])
        game.step(batch, codes)
    return join_positions(positions), np.concatenate(chosen)
