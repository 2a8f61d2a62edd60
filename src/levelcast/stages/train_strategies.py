"""One network that knows who is playing, and the most different agents that it can be."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from levelcast.agents.quitting import QUITTING
from levelcast.networks.build import build_network
from levelcast.networks.conditioned import Conditioned
from levelcast.networks.policy import load_policy
from levelcast.networks.stored import write_network
from levelcast.players.params import POOLED, STRATEGIES, StrategyParams
from levelcast.players.policies import disagreement
from levelcast.players.samples import count_moves, shortage
from levelcast.players.strategies import (
    TRAITS,
    candidate_grid,
    choose_strategies,
    describe_candidate,
    standardised,
)
from levelcast.stages.jobs.job import Job
from levelcast.stages.teams import Accuracy, Trainer, lacking
from levelcast.telemetry.examples import read_with_attempts
from levelcast.telemetry.tables import read_table
from levelcast.training.attempts import attempts_in
from levelcast.training.dataset import LevelExamples
from levelcast.training.devices import granted
from levelcast.training.fit import learn

_CONDITIONED = "conditioned"
_NO_TRAITS = (
    "No player has played enough training levels to have traits. "
    "Supply attempts that name their players, or lower players.fewest_levels."
)
_ALL_ALIKE = (
    "The players' traits make no difference to the network's likeliest moves. "
    "Supply the moves of more varied players, or widen players.strategies.percentiles."
)


def run(job: Job) -> None:
    params = job.param("players.strategies", StrategyParams)
    trainer = Trainer(job, STRATEGIES)
    trainer.finish(_train_team(job, trainer, params))


def _train_team(job: Job, trainer: Trainer, params: StrategyParams) -> dict[str, Any]:
    players = read_table(job.input("groups") / "traits.parquet")
    if players.empty:
        return lacking(_NO_TRAITS)
    samples = trainer.draw({POOLED: players["player"]})
    if lack := shortage(samples[POOLED], "players who have traits"):
        return lacking(f"{lack}, or lower players.fewest_levels.")
    trainer.keep(samples)

    network, conditioned = _train_conditioned(trainer, players)
    candidates = candidate_grid(players, params.percentiles)
    folders = _write_candidates(trainer, network, standardised(candidates, players))
    states = trainer.common_states()
    distances = disagreement((load_policy(each, trainer.game) for each in folders), states)
    if not distances.any():
        return lacking(_ALL_ALIKE)
    baseline = trainer.train(POOLED)

    choice = choose_strategies(distances, params.count)
    agents = {f"strategy-{number}": index for number, index in enumerate(sorted(choice.chosen), 1)}
    for name, index in agents.items():
        shutil.copytree(folders[index], job.draft / name)
        shutil.copy(job.draft / POOLED / QUITTING, job.draft / name)
    described = [
        {**traits.to_dict(), "description": describe_candidate(traits, players), "cluster": cluster}
        for (_, traits), cluster in zip(
            candidates.iterrows(), choice.clusters.tolist(), strict=True
        )
    ]
    chosen = list(agents.values())
    return {
        "lack": None,
        "agents": list(agents),
        "baseline": POOLED,
        "train_moves": count_moves(samples[POOLED], "train"),
        "accuracy": {
            _CONDITIONED: {
                part: {"agent": conditioned[part], "baseline": baseline[part]}
                for part in ("test", "unseen")
                if part in baseline
            }
        },
        "states": sum(len(each.moves.counts) for each in states),
        "disagreement": distances[np.ix_(chosen, chosen)].tolist(),
        "strategies": {name: {**described[at], "candidate": at} for name, at in agents.items()},
        "candidates": described,
        "linkage": choice.linkage.tolist(),
    }


def _train_conditioned(trainer: Trainer, players: pd.DataFrame) -> tuple[Conditioned, Accuracy]:
    """On the baseline's moves, in its order and from its first weights."""
    game, params, seed = trainer.game, trainer.params, trainer.seed
    sample = sorted((trainer.samples / POOLED).glob("*/*.parquet"))
    attempts = attempts_in(trainer.job.input("tables"), sample, ["attempt", "player"])
    attempts = attempts.merge(players).set_index("attempt")

    def examples(part: str) -> Iterator[LevelExamples]:
        read = read_with_attempts(game, trainer.levels, trainer.samples / POOLED, part)
        for positions, chosen, owners in read:
            yield positions, chosen, standardised(attempts.loc[owners.to_pandas()], players)

    network = Conditioned(build_network(game, params, seed), len(TRAITS))
    checkpoints = trainer.checkpoints / "epochs" / _CONDITIONED
    with trainer.tracked(_CONDITIONED) as (logger, log_accuracy):
        devices = granted(trainer.job.gpus)
        accuracy, _ = learn(
            game, network, examples, params, seed, checkpoints, logger=logger, devices=devices
        )
        log_accuracy(accuracy)
    return network, accuracy


def _write_candidates(trainer: Trainer, network: Conditioned, traits: np.ndarray) -> list[Path]:
    folders = [trainer.checkpoints / "candidates" / str(index) for index in range(len(traits))]
    for folder, own in zip(folders, traits, strict=True):
        write_network(folder, trainer.game, trainer.params, network.fixed(own).weights())
    return folders
