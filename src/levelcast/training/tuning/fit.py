"""Fine-tune a stored network on the training levels that it rarely wins, and store the result."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from lightning.pytorch import Trainer
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment

from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.quitting import QUITTING
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import generator
from levelcast.games.interface import Game, Level
from levelcast.networks.build import build_network
from levelcast.networks.module import torch_threads
from levelcast.networks.policy import Policy, load_policy
from levelcast.networks.stored import read_architecture, read_weights, write_network
from levelcast.simulation.attempts import simulate
from levelcast.training.fit import learn, quiet_lightning
from levelcast.training.params import NetworkParams
from levelcast.training.tuning.examples import MoreExamples
from levelcast.training.tuning.params import FineTuneParams
from levelcast.training.tuning.policy_gradient import PolicyGradient


def fine_tune(
    game: Game,
    levels: Mapping[str, Level],
    start: Path,
    params: FineTuneParams,
    *,
    seed: int,
    target: Path,
    more_examples: MoreExamples | None = None,
    logger: Logger | None = None,
    threads: int = 1,
) -> dict[str, float]:
    """Write the folder `target`, and return the figures in its tuning.json.

    `levels` are training levels. If none is rarely won, the network is stored as it was.
    """
    if params.by == "more_moves" and more_examples is None:
        raise LevelcastError(
            "fine-tuning by more_moves needs the players' moves",
            remedy="Supply moves, or fine-tune `by: policy_gradient`",
        )
    shape = read_architecture(start, game)
    network = build_network(game, shape, seed)
    weights = read_weights(start, {name: each.shape for name, each in network.weights().items()})
    network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
    first = load_policy(start, game)
    surveyed = _pass_rates(game, levels, first, params, seed, "survey")
    rare = {name: levels[name] for name, rate in surveyed.items() if rate <= params.rarely_won}

    with atomic(target) as draft:

        def as_policy() -> Policy:
            """By way of its folder, so that it plays in its compiled form where it has one."""
            write_network(draft, game, shape, network.weights())
            return load_policy(draft, game)

        curves: list[dict[str, float]] = []
        draft.mkdir()
        if rare and params.by == "policy_gradient":
            module = PolicyGradient(game, list(rare.values()), network, as_policy, params, seed)
            curves = _reinforce(module, logger, threads)
        elif rare and more_examples:
            wanted = _with_rehearsal(list(rare), list(levels), params.times, seed)
            with tempfile.TemporaryDirectory(dir=draft) as scratch:
                examples, schedule = more_examples(wanted, Path(scratch)), _schedule(params)
                _, curves = learn(
                    game,
                    network,
                    examples,
                    schedule,
                    seed,
                    Path(scratch),
                    logger=logger,
                    threads=threads,
                )
        figures: dict[str, float] = {"rarely_won_levels": len(rare)}
        for when, policy in {"before": first, "after": as_policy()}.items():
            # On fresh luck: the survey picked these levels partly for their bad luck.
            if rates := _pass_rates(game, rare, policy, params, seed, "check"):
                figures[f"pass_rate_{when}"] = float(np.mean(list(rates.values())))
        write_json(draft / "curves.json", curves)
        write_json(draft / "tuning.json", {**figures, "levels": list(rare)})
        if (start / QUITTING).is_file():
            shutil.copyfile(start / QUITTING, draft / QUITTING)
    return figures


def _pass_rates(
    game: Game,
    levels: Mapping[str, Level],
    policy: Policy,
    params: FineTuneParams,
    seed: int,
    purpose: str,
) -> dict[str, float]:
    """A level that offers no move has nothing to teach, and is left out."""
    agent, rates = ImitationAgent(game, policy), {}
    for name, level in levels.items():
        table = simulate(
            game, level, agent, attempts=params.survey_attempts, seed=seed, purpose=purpose
        )
        if table["moves"].any():
            rates[name] = float(table["won"].mean())
    return rates


def _reinforce(
    module: PolicyGradient, logger: Logger | None, threads: int
) -> list[dict[str, float]]:
    with torch_threads(threads), quiet_lightning():
        Trainer(
            accelerator="cpu",
            plugins=[LightningEnvironment()],  # behave the same inside a Slurm job
            logger=logger or False,
            max_epochs=module.params.rounds,
            reload_dataloaders_every_n_epochs=1,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=False,
        ).fit(module)
    return module.curves


def _with_rehearsal(rare: list[str], levels: list[str], times: int, seed: int) -> dict[str, int]:
    """About as many moves again from other levels, so that the network does not forget those."""
    others = [level for level in levels if level not in rare]
    drawn = generator(seed, "rehearsal").permutation(len(others))[: times * len(rare)]
    return dict.fromkeys(rare, times) | {others[index]: 1 for index in drawn}


def _schedule(params: FineTuneParams) -> NetworkParams:
    return NetworkParams(
        learning_rate=params.learning_rate, batch=params.batch, max_epochs=params.epochs
    )
