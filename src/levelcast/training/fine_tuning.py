"""Fine-tuning a network on the levels that it rarely wins, by PPO or by more of players' moves."""

import functools
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from levelcast.agents.imitation import QUITTING, ImitationAgent
from levelcast.agents.simulation import simulate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import generator
from levelcast.games.interface import Game, Level
from levelcast.networks.policy import Policy, load_policy
from levelcast.networks.stored import read_architecture, write_network
from levelcast.networks.torch_policy import load_network
from levelcast.telemetry.examples import PARTS, draw_rows, read_examples, write_sample
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow
from levelcast.training.imitation import Examples, learn
from levelcast.training.params import FineTuneParams, NetworkParams
from levelcast.training.policy_gradient import PolicyGradient
from levelcast.training.trainer import shuffled_cycle, train_in_rounds

MoreExamples = Callable[[Mapping[str, int], Path], Examples]
"""Given levels, each with how many times its usual sample is wanted, and an empty folder."""


def fine_tune(
    game: Game,
    levels: Mapping[str, Level],
    start: Path,
    params: FineTuneParams,
    *,
    seed: int,
    target: Path,
    more_examples: MoreExamples | None = None,
) -> dict[str, float]:
    """Writes the folder `target`. If no level is rarely won, the network is stored as it was.

    Args:
        levels: The training levels, by name.
        start: The folder of the network to start from.
        more_examples: Needed with `by: more_moves`; see `players_moves`.

    Returns:
        The figures in its tuning.json.
    """
    if params.by == "more_moves" and more_examples is None:
        raise LevelcastError(
            "fine-tuning by more_moves needs the players' moves",
            remedy="Supply moves, or fine-tune `by: policy_gradient`",
        )
    shape = read_architecture(start, game)
    network, first = load_network(start, game, shape), load_policy(start, game)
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
            visits = shuffled_cycle(list(rare.values()), generator(seed, "tuning"))
            module = PolicyGradient(game, visits, network, as_policy, params, seed)
            train_in_rounds(module, None, params.rounds)
            curves = module.curves
        elif rare and more_examples:
            wanted = _with_other_levels(list(rare), list(levels), params.times, seed)
            schedule = NetworkParams(
                learning_rate=params.learning_rate,
                batch=params.batch,
                max_epochs=params.epochs,
                epoch_moves=None,
            )
            with tempfile.TemporaryDirectory(dir=draft) as name:
                examples = more_examples(wanted, scratch := Path(name))
                _, curves = learn(game, network, examples, schedule, seed, scratch)
        figures: dict[str, float] = {"rarely_won_levels": len(rare)}
        for when, policy in {"before": first, "after": as_policy()}.items():
            # On fresh seeds: the survey picked these levels partly for their bad luck.
            if rates := _pass_rates(game, rare, policy, params, seed, "check"):
                figures[f"pass_rate_{when}"] = float(np.mean(list(rates.values())))
        write_json(draft / "curves.json", curves)
        write_json(draft / "tuning.json", {**figures, "levels": list(rare)})
        if (start / QUITTING).is_file():
            shutil.copyfile(start / QUITTING, draft / QUITTING)
    return figures


def players_moves(
    game: Game, levels: Mapping[str, Level], tables: Path, usual: MovesPerLevel, seed: int
) -> MoreExamples:
    """Larger samples of the moves in `tables`.

    Every part grows by the same factor, so no attempt leaves the part that it was in.
    """

    def sample(wanted: Mapping[str, int], folder: Path) -> Examples:
        for part in PARTS:
            (folder / part).mkdir()
        split = Split(list(wanted), [])
        for level, times in wanted.items():
            if (path := tables / "moves" / f"{level}.parquet").exists():
                table = read_arrow(path)
                caps = MovesPerLevel(**{part: times * cap for part, cap in usual})
                for part, rows in next(draw_rows(table, level, split, [None], caps, seed)).items():
                    write_sample(table, rows, folder / part / path.name)
        return functools.partial(read_examples, game, levels, folder)

    return sample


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


def _with_other_levels(rare: list[str], levels: list[str], times: int, seed: int) -> dict[str, int]:
    """About as many moves again from other levels, so that the network does not forget those."""
    others = [level for level in levels if level not in rare]
    drawn = generator(seed, "rehearsal").permutation(len(others))[: times * len(rare)]
    return dict.fromkeys(rare, times) | {others[index]: 1 for index in drawn}
