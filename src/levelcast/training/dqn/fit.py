"""Train a Q-network on its own play, and store it as any other network."""

from collections.abc import Sequence
from pathlib import Path

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import stable_hash
from levelcast.games.interface import Game, Level
from levelcast.networks.build import build_network
from levelcast.networks.module import torch_threads
from levelcast.networks.stored import write_network
from levelcast.training.dqn.learner import QLearner
from levelcast.training.dqn.params import DqnParams
from levelcast.training.fit import quiet_lightning

_UNREWARDED = {
    "score": "Choose the objective `goals`, since this game keeps no score",
    "goals": "Add easier levels or more `moves`, or choose the objective `score`",
}


def fit_dqn(
    game: Game,
    levels: Sequence[Level],
    params: DqnParams,
    *,
    seed: int,
    target: Path,
    logger: Logger | None = None,
    threads: int = 1,
) -> dict[str, float]:
    """Write the folder `target`, and return the last point of its curves.json."""
    if not levels:
        raise LevelcastError("a DQN has no level to train on", remedy="Add levels")
    if reason := params.unmet_need(game):
        raise LevelcastError(reason, remedy="Choose the reward `instant`")
    network = build_network(game, params, seed)
    with torch_threads(threads), torch.random.fork_rng(devices=[]), quiet_lightning():
        torch.manual_seed(stable_hash(seed, "dropout"))
        learner = QLearner(game, levels, network, params, seed)
        _trainer(logger).fit(learner)
    if not learner.unit:
        problem = f"none of the DQN's {learner.moves:,} moves was rewarded"
        raise LevelcastError(problem, remedy=_UNREWARDED[params.objective])
    network.scale(learner.unit)
    with atomic(target) as draft:
        write_network(draft, game, params, network.weights())
        write_json(draft / "curves.json", learner.curves)
    return learner.curves[-1]


def _trainer(logger: Logger | None) -> Trainer:
    return Trainer(
        accelerator="cpu",
        devices=1,
        plugins=[LightningEnvironment()],  # behave the same inside a Slurm job
        logger=logger or False,
        max_epochs=-1,
        reload_dataloaders_every_n_epochs=1,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
