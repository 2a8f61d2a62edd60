"""One function for each rule of workflow/rules/experiments/eisen.smk."""

import functools
import itertools
import json
import math
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from levelcast.agents.baselines import Agent
from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams
from levelcast.agents.simulation import Playthrough, attempt_seeds
from levelcast.core.documents import read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, natural_order, read_text, write_json
from levelcast.core.seeds import Seeds
from levelcast.experiments.eisen import figures
from levelcast.experiments.eisen import figures as published
from levelcast.experiments.eisen.analysis import (
    Findings,
    Levels,
    Simulation,
    Training,
    configured,
    grid_points,
    trials_of,
)
from levelcast.experiments.eisen.plan import QuartileParams, SearchParams, ThesisParams
from levelcast.forecast.calibration import FEWEST_LEVELS
from levelcast.games.capabilities import LevelElements, LevelFeatures
from levelcast.games.interface import WAIT, Batch, Game, Level, Moves, Positions, positions_of
from levelcast.pipeline.inputs import game_of, has_synthetic_players, levels_of, splits_of
from levelcast.pipeline.job import Job, read_receipt
from levelcast.pipeline.tracking import Run, tracked_run
from levelcast.reports.rendering import write_page
from levelcast.telemetry.examples import (
    PARTS,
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

# The moves that an agent played, as examples for a network to learn from.


_ATTEMPTS_AT_ONCE = 250


def agent_examples(
    game: Game, level: Level, agent: Agent, *, moves: int, seed: int, purpose: str
) -> tuple[Positions, np.ndarray]:
    """The states of whole attempts, at least `moves` of them, and the index of the move chosen
    among each one's legal moves. Different purposes share no attempt."""
    return _replay(game, level, _record(game, level, agent, moves, seed, purpose))


def write_agent_examples(
    game: Game,
    levels: Mapping[str, Level],
    split: Split,
    agent: Agent,
    quotas: MovesPerLevel,
    seed: int,
    target: Path,
) -> None:
    """Play the split's levels, and keep the seeds and moves in `target/<part>/<level>.parquet`."""
    wanted = quotas.model_dump() | {"unseen": quotas.test}
    with atomic(target) as draft:
        for part in PARTS:
            (draft / part).mkdir(parents=True)
            for name in split.held_out if part == "unseen" else split.train:
                played = _record(game, levels[name], agent, wanted[part], seed, part)
                write_table(played, draft / part / f"{name}.parquet")


def read_agent_examples(
    game: Game, levels: Mapping[str, Level], target: Path, part: str
) -> Iterator[tuple[Positions, np.ndarray]]:
    """For each level, what `agent_examples` gave with the part as its purpose."""
    for path in sorted(
        (target / part).glob("*.parquet"), key=lambda path: natural_order(path.stem)
    ):
        yield _replay(game, levels[path.stem], read_table(path), path)


class _Recorder:
    """An agent that notes what another one plays."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.turns: list[np.ndarray] = []

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        self.turns.append(self._agent.choose(batch, moves, seeds))
        return self.turns[-1]


def _record(
    game: Game, level: Level, agent: Agent, moves: int, seed: int, purpose: str
) -> pd.DataFrame:
    """A row for each move: its attempt's luck, its step and its code."""
    parts, attempts, played = [], 0, 0
    while played < moves:
        length = played / attempts if attempts else level.move_limit
        count = min(math.ceil((moves - played) / length), _ATTEMPTS_AT_ONCE)
        numbers = np.arange(attempts, attempts + count)
        luck, whim = attempt_seeds(level, numbers, seed, f"{purpose} examples")
        recorder = _Recorder(agent)
        Playthrough(game, level, recorder, luck, whim).finish()
        if not recorder.turns:
            problem = f"level {level.id!r} starts with no legal move"
            raise LevelcastError(problem, remedy="Mend the level, or leave it out")
        codes = np.column_stack(recorder.turns)
        owners, steps = np.nonzero(codes != WAIT)
        columns = {"luck": luck[owners], "step": steps, "move": codes[owners, steps]}
        parts.append(pd.DataFrame(columns))
        attempts, played = attempts + count, played + len(steps)
    table = pd.concat(parts, ignore_index=True)
    return table.assign(level_version=level.version, rules_version=game.rules_version)


def _replay(
    game: Game, level: Level, played: pd.DataFrame, file: Path | None = None
) -> tuple[Positions, np.ndarray]:
    stale = LevelcastError(
        f"the agent's moves on level {level.id!r} cannot be replayed",
        file=file,
        remedy="The level or the rules have changed: run the workflow again",
    )
    first = played.iloc[0]
    if (first["level_version"], first["rules_version"]) != (level.version, game.rules_version):
        raise stale
    owners, luck = pd.factorize(played["luck"].to_numpy())
    turns = np.full((played["step"].max() + 1, len(luck)), WAIT, np.int32)
    turns[played["step"], owners] = played["move"]

    batch, positions, chosen = game.reset(level, luck), [], []
    for codes in turns:
        moves, playing = game.legal_moves(batch), np.flatnonzero(codes != WAIT)
        matches = np.flatnonzero(moves.codes == codes[moves.owners])
        if len(matches) != len(playing):
            raise stale
        positions.append(select_positions(positions_of(game, batch, moves), playing))
        chosen.append(matches - moves.offsets[playing])
        game.step(batch, codes)
    return join_positions(positions), np.concatenate(chosen)


# The page itself.


def write_thesis(findings: Findings, target: Path) -> None:
    write_page(
        Path(__file__).with_name("templates") / "thesis.html.j2",
        target,
        synthetic=findings.synthetic,
        findings=findings,
        params=findings.params,
        metrics=findings.metrics(),
        figures=figures,
        his=published,
    )


# The moves on which a part of the thesis trains: all players', the best's or an agent's.


def thesis_examples(job: Job) -> None:
    sample, seed = job.wildcards["sample"], job.param("seed", int)
    part = "search" if sample == "search" else "quartile"
    quotas = job.param(f"thesis.{part}.moves_per_level", MovesPerLevel)
    split = Split(splits_of(job)[MAIN_SPLIT].train, held_out=[])
    if sample == "search" and (name := job.param("thesis.search.agent", str | None)):
        game = game_of(job)
        network = job.input("network") if job.inputs("network") else None
        agent = load_agent(game, job.param(f"agents.{name}", AgentParams), network)
        write_agent_examples(game, levels_of(job), split, agent, quotas, seed, job.draft)
    else:
        players: Literal["all", "best"] = "best" if sample == "best" else "all"
        params = SplitParams(moves_per_level=quotas)
        write_examples(job.input("tables"), split, players, params, seed, job.draft)


# Many trainings in one job, since importing Lightning takes longer than a small one does.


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
    tracked.log_metrics({**accuracy, **size})
    return {"accuracy": accuracy, "curves": curves, **size}


# One architecture at every point of the grid.


def thesis_search(job: Job) -> None:
    name, search = job.wildcards["network"], job.param("thesis.search", SearchParams)
    network = job.param(f"thesis.architectures.{name}", NetworkParams)
    read = read_agent_examples if search.agent else read_examples
    train_all(job, f"search/{name}", network, grid_points(network, search), search, read)


# Every seed of one architecture, on all players' moves or on the best quarter's.


def thesis_quartile(job: Job) -> None:
    players, quartile = job.wildcards["players"], job.param("thesis.quartile", QuartileParams)
    network = job.param(f"thesis.architectures.{quartile.architecture}", NetworkParams)
    train_all(job, f"quartile/{players}", network, [{"players": players}], quartile, read_examples)


# The thesis's trainings and simulations, gathered from a job's inputs.


def gather_findings(job: Job) -> Findings:
    params, split = job.param("thesis", ThesisParams), splits_of(job)[MAIN_SPLIT]
    agents, skipped = (job.param(f"thesis_plan.{key}", dict) for key in ("agents", "skipped"))
    if agents and min(len(split.train), len(split.held_out)) < FEWEST_LEVELS:
        reason = f"a regression needs {FEWEST_LEVELS} training and {FEWEST_LEVELS} held-out levels"
        agents, skipped = {}, skipped | {"The agents’ play": reason}
    simulations = {role: _simulation(job, agent) for role, agent in agents.items()}
    return Findings(
        study=job.param("study", str),
        synthetic=has_synthetic_players(job),
        params=params,
        search=_trainings(job, "search"),
        quartile=_trainings(job, "quartile"),
        agents={name: job.param(f"agents.{name}", dict) for name in agents.values()},
        trials=trials_of(simulations, _levels(job, split), params.attempts, params.cutoff),
        skipped=skipped,
    )


def _trainings(job: Job, part: str) -> dict[str, list[Training]]:
    return {
        path.stem: validate(list[Training], read_json(path)["trainings"], file=path)
        for path in job.inputs(part)
    }


def _simulation(job: Job, agent: str) -> Simulation:
    shards = [path for path in job.inputs("shards") if path.parent.name == agent]
    table = pd.concat([part for part in map(read_table, shards) if len(part)], ignore_index=True)
    seconds = sum(receipt.seconds for receipt in map(read_receipt, shards) if receipt)
    return Simulation(agent, table, seconds)


def _levels(job: Job, split: Split) -> Levels:
    game, levels = game_of(job), levels_of(job).items()
    elements, features = {}, {}
    if isinstance(game, LevelElements):
        elements = {name: game.level_elements(level) for name, level in levels}
    if isinstance(game, LevelFeatures):
        features = {name: game.level_features(level) for name, level in levels}
    return Levels(read_table(job.input("tables") / "rates.parquet"), split, elements, features)


# The thesis's metrics.json.


def thesis_metrics(job: Job) -> None:
    write_json(job.draft, gather_findings(job).metrics())


# thesis.html.


def thesis_page(job: Job) -> None:
    write_thesis(gather_findings(job), job.draft)
