"""The function of workflow/rules/train.smk, by each method of training."""

import functools
import shutil
from pathlib import Path
from typing import Any

from levelcast.agents.imitation import write_quitting
from levelcast.agents.planner import PLANNER, usual_weights
from levelcast.core.files import write_json
from levelcast.games.interface import Level
from levelcast.games.look_ahead import with_kinds
from levelcast.networks.stored import as_learnt
from levelcast.pipeline.inputs import catalogue_of, game_of, levels_of, splits_of
from levelcast.pipeline.job import Job
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import split_named
from levelcast.training.dqn import fit_dqn
from levelcast.training.fine_tuning import fine_tune, players_moves
from levelcast.training.imitation import fit
from levelcast.training.params import DqnParams, FeatureKinds, FineTuneParams, NetworkParams
from levelcast.training.planner import counted_rates, fit_to_moves, fit_to_rates
from levelcast.training.quitting import learn_quitting, sampled_attempts
from levelcast.training.replays import Replays
from levelcast.training.trainer import granted


def by_imitation(job: Job) -> None:
    """A network that predicts the moves in its split's examples."""
    kinds = job.param(f"networks.{job.wildcards['network']}.move_features", FeatureKinds)
    replays, examples = job.once(replays_of, job, kinds), job.input("examples")
    game, levels = replays.game, replays.levels
    # Outside the output and DVC's folders, both of which a rerun or a checkout may empty.
    place = job.wildcards["split"], job.wildcards["network"]
    checkpoints = Path("results", job.setting("study", str), "checkpoints", *place)
    fit(
        game,
        functools.partial(replays.examples, examples),
        _network_params(job, NetworkParams),
        seed=job.param("seed", int),
        target=job.draft,
        checkpoints=checkpoints / job.fingerprint(),
        devices=granted(job.gpus),
    )
    attempts = sampled_attempts(job.input("tables"), examples)
    write_quitting(job.draft, game, learn_quitting(game, levels, attempts, examples, replays))
    shutil.rmtree(checkpoints, ignore_errors=True)


def by_dqn(job: Job) -> None:
    """A network that learns from its own play, and needs nothing but levels."""
    game, levels, seed = game_of(job), list(_training_levels(job).values()), job.param("seed", int)
    params = _network_params(job, DqnParams)
    fit_dqn(with_kinds(game, params.move_features), levels, params, seed=seed, target=job.draft)


def by_fine_tune(job: Job) -> None:
    """Its split's `start` network, made stronger on the training levels that it rarely wins."""
    game = as_learnt(job.input("start"), game_of(job))
    levels, seed = _training_levels(job), job.param("seed", int)
    usual = job.param("splits.moves_per_level", MovesPerLevel)
    fine_tune(
        game,
        levels,
        job.input("start"),
        _network_params(job, FineTuneParams),
        seed=seed,
        target=job.draft,
        more_examples=players_moves(game, levels, job.input("tables"), usual, seed),
    )


def by_planner(job: Job) -> None:
    """Fitted to its split's moves, or else to its pass rates. With no players it is not fitted."""
    game, levels = game_of(job), job.once(levels_of, job)
    fitted = usual_weights(game)
    if job.inputs("examples"):
        fitted, accuracy = fit_to_moves(game, levels, job.input("examples"), fitted)
        write_json(job.draft / "accuracy.json", accuracy)
    elif job.inputs("tables"):
        rates = job.once(counted_rates, job.input("tables"))
        own = split_named(splits_of(job), job.wildcards["split"]).train
        fitted = fit_to_rates(game, levels, rates[rates.index.isin(own)], fitted)
    write_json(job.draft / PLANNER, fitted.model_dump())


def replays_of(job: Job, kinds: FeatureKinds) -> Replays:
    """Replaying all of a level's moves pays only where several splits sample them."""
    game = with_kinds(game_of(job), kinds)
    return Replays(game, levels_of(job), job.input("tables") if job.in_bundle else None)


def _network_params(job: Job, model: type) -> Any:
    return job.param(f"networks.{job.wildcards['network']}", model)


def _training_levels(job: Job) -> dict[str, Level]:
    """Those of the job's split. A study without players has no split, and holds nothing out."""
    levels = levels_of(job)
    if job.inputs("splits"):
        names = split_named(splits_of(job), job.wildcards["split"]).train
    else:
        names = catalogue_of(job).current
    return {name: levels[name] for name in names}
