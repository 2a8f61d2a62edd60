"""The rules of workflow/rules/players.smk that train networks for kinds of player."""

import functools
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from levelcast.agents.imitation import QUITTING, write_quitting
from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.games.interface import Positions
from levelcast.networks.module import Conditioned
from levelcast.networks.policy import load_policy
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network
from levelcast.pipeline.inputs import splits_of
from levelcast.pipeline.job import Job
from levelcast.pipeline.train import replays_of
from levelcast.players.params import COHORTS, POOLED, STRATEGIES, StrategyParams
from levelcast.players.strategies import (
    TRAITS,
    Rows,
    accuracy_of,
    candidate_grid,
    choose_strategies,
    count_moves,
    describe_candidate,
    disagreement,
    draw_samples,
    equalised,
    shortage,
    some_states,
    standardised,
    write_samples,
)
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split, split_named
from levelcast.telemetry.tables import read_table
from levelcast.training.dataset import LevelExamples
from levelcast.training.imitation import fit, learn
from levelcast.training.params import FeatureKinds, NetworkParams
from levelcast.training.quitting import attempts_in, learn_quitting, sampled_attempts
from levelcast.training.trainer import granted

Accuracy = dict[str, dict[str, float]]

_CONDITIONED = "conditioned"
_NO_TRAITS = (
    "No player has played enough training levels to have traits. "
    "Supply attempts that name their players, or lower players.fewest_levels."
)
_ALL_ALIKE = (
    "The players' traits make no difference to the network's likeliest moves. "
    "Supply the moves of more varied players, or widen players.strategies.percentiles."
)


def train_cohorts(job: Job) -> None:
    """A network for each cohort and one for them all, each from equally many moves."""
    trainer = Trainer(job, COHORTS)
    trainer.finish(_cohorts_team(job, trainer))


def train_strategies(job: Job) -> None:
    """One network that is told who is playing, and the most different agents that it can be."""
    trainer = Trainer(job, STRATEGIES)
    trainer.finish(_strategies_team(job, trainer))


class Trainer:
    """Trains one split's networks into the job's draft."""

    def __init__(self, job: Job, approach: str) -> None:
        self.job = job
        kinds = job.param("players.network.move_features", FeatureKinds)
        self.replays, self.seed = job.once(replays_of, job, kinds), job.param("seed", int)
        self.game, self.levels = self.replays.game, self.replays.levels
        self.params: NetworkParams = job.param("players.network", NetworkParams)
        self.caps: MovesPerLevel = job.param("players.moves_per_level", MovesPerLevel)
        self.most_states: int = job.param("players.strategies.states", int)
        self.split_name = job.wildcards["split"]
        self.split = split_named(splits_of(job), self.split_name)
        # Outside the output and DVC's folders, both of which a rerun or a checkout may empty.
        study = Path("results", job.setting("study", str))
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
        return self.replays.examples(self.samples / group, part)

    def common_states(self) -> list[Positions]:
        """On which the agents' moves are compared."""
        return some_states(self.examples(POOLED, "validation"), self.most_states, self.seed)

    def train(self, group: str) -> Accuracy:
        """The ordinary network of a group's moves, in a folder of the group's name."""
        target = self.job.draft / group
        accuracy = fit(
            self.game,
            functools.partial(self.examples, group),
            self.params,
            seed=self.seed,
            target=target,
            checkpoints=self.checkpoints / "epochs" / group,
            devices=granted(self.job.gpus),
        )
        sample = self.samples / group
        attempts = sampled_attempts(self.job.input("tables"), sample)
        quitting = learn_quitting(self.game, self.levels, attempts, sample, self.replays)
        write_quitting(target, self.game, quitting)
        return accuracy

    def finish(self, team: dict[str, Any]) -> None:
        write_json(self.job.draft / "team.json", team)
        shutil.rmtree(self.scratch, ignore_errors=True)


def _no_team(lack: str) -> dict[str, Any]:
    """The team.json of an approach that the data cannot serve."""
    return {"lack": lack, "agents": [], "baseline": None}


def _cohorts_team(job: Job, trainer: Trainer) -> dict[str, Any]:
    found = read_json(job.input("groups") / "cohorts.json")
    if found["lack"]:
        return _no_team(found["lack"])
    names = [cohort["name"] for cohort in found["cohorts"]]
    members = read_table(job.input("groups") / "members.parquet")
    groups = {name: members.loc[members["cohort"] == name, "player"] for name in names}
    samples = trainer.draw(groups | {POOLED: members["player"]}, found["changed_levels"])
    if lack := shortage(samples[POOLED], "the clustered players"):
        return _no_team(f"{lack}.")
    for name in names:
        if lack := shortage(samples[name], f"the cohort {name}"):
            return _no_team(f"{lack}, or lower players.cohorts.count.")
    samples = equalised(samples)
    trainer.keep(samples)

    own = {name: trainer.train(name) for name in samples}
    policies = {name: load_policy(job.draft / name, trainer.game) for name in samples}
    accuracy = {
        name: {
            part: {
                "agent": own[name][part],
                "baseline": accuracy_of(policies[POOLED], trainer.examples(name, part)),
            }
            for part in ("test", "unseen")
            if part in own[name]
        }
        for name in names
    }
    states = trainer.common_states()
    return {
        "lack": None,
        "agents": names,
        "baseline": POOLED,
        "train_moves": count_moves(samples[POOLED], "train"),
        "accuracy": accuracy,
        "states": sum(len(each.moves.counts) for each in states),
        "disagreement": disagreement([policies[name] for name in names], states).tolist(),
    }


def _strategies_team(job: Job, trainer: Trainer) -> dict[str, Any]:
    params = job.param("players.strategies", StrategyParams)
    players = read_table(job.input("groups") / "traits.parquet")
    if players.empty:
        return _no_team(_NO_TRAITS)
    samples = trainer.draw({POOLED: players["player"]})
    if lack := shortage(samples[POOLED], "players who have traits"):
        return _no_team(f"{lack}, or lower players.fewest_levels.")
    trainer.keep(samples)

    network, conditioned = _train_conditioned(trainer, players)
    candidates = candidate_grid(players, params.percentiles)
    folders = [trainer.checkpoints / "candidates" / str(at) for at in range(len(candidates))]
    for folder, traits in zip(folders, standardised(candidates, players), strict=True):
        write_network(folder, trainer.game, trainer.params, network.fixed(traits).weights())
    states = trainer.common_states()
    distances = disagreement((load_policy(each, trainer.game) for each in folders), states)
    if not distances.any():
        return _no_team(_ALL_ALIKE)
    baseline = trainer.train(POOLED)

    choice = choose_strategies(distances, params.count)
    agents = {f"strategy-{number}": index for number, index in enumerate(sorted(choice.chosen), 1)}
    for name, index in agents.items():
        shutil.copytree(folders[index], job.draft / name)
        shutil.copy(job.draft / POOLED / QUITTING, job.draft / name)
    described = [
        {**row.to_dict(), "description": describe_candidate(row, players), "cluster": int(cluster)}
        for (_, row), cluster in zip(candidates.iterrows(), choice.clusters, strict=True)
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
        read = trainer.replays.with_attempts(trainer.samples / POOLED, part)
        for positions, chosen, owners in read:
            yield positions, chosen, standardised(attempts.loc[owners.to_pandas()], players)

    network = Conditioned(build_network(game, params, seed), len(TRAITS))
    checkpoints = trainer.checkpoints / "epochs" / _CONDITIONED
    devices = granted(trainer.job.gpus)
    accuracy, _ = learn(game, network, examples, params, seed, checkpoints, devices=devices)
    return network, accuracy
