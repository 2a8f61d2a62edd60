"""Policy-gradient fine-tuning of a network on the training levels that it rarely wins."""

import copy
import functools
import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch.utils.data import DataLoader

from levelcast.agents.imitation import QUITTING, ImitationAgent
from levelcast.agents.simulation import Playthrough, attempt_seeds, simulate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import Seeds, generator
from levelcast.games.interface import Ending, Game, Level, positions_of
from levelcast.networks.module import Network, by_state, torch_threads
from levelcast.networks.policy import Policy, load_policy
from levelcast.networks.states import States, join, moves_of, pack
from levelcast.networks.stored import read_architecture, read_weights, write_network
from levelcast.networks.torch_policy import build_network
from levelcast.telemetry.examples import PARTS, draw_rows, read_examples, write_sample
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow
from levelcast.training.imitation import Examples, learn, quiet_lightning
from levelcast.training.params import FineTuneParams, NetworkParams

# Attempts that a policy samples, and how much better than usual each of its moves turned out.


WIN_REWARD = 0.5  # on top of the progress, which comes to 1 over a whole level


@dataclass(frozen=True)
class Episodes:
    """Each array has an entry for each of `states`, in some of which the attempt is over.

    chosen: the played move's place among the legal ones. log_chances: of that move, when played.
    """

    states: States
    chosen: np.ndarray
    log_chances: np.ndarray
    advantages: np.ndarray
    won: np.ndarray  # by attempt, as is `progress`
    progress: np.ndarray

    @property
    def live(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.states.move_offsets))


def play_episodes(
    game: Game, level: Level, policy: Policy, luck: Seeds, whim: Seeds, discount: float
) -> Episodes | None:
    """None where no attempt has a move to make."""
    agent = ImitationAgent(game, policy, temperature=1)
    play = Playthrough(game, level, agent, luck, whim)
    states, turns, worth = [], [], [_worth(game, play)]
    while (moves := play.offer()) is not None:
        positions = positions_of(game, play.batch, moves)
        logits, live = policy.logits(positions), moves.counts > 0
        codes = play.choose(moves, agent.told(positions, logits))
        played, starts = (
            np.flatnonzero(moves.codes == codes[moves.owners]),
            moves.offsets[:-1][live],
        )
        chosen, log_chances = np.zeros(len(live), np.int64), np.zeros(len(live), np.float32)
        chosen[live] = played - starts
        log_chances[live] = logits[played] - np.logaddexp.reduceat(logits, starts)
        states.append(pack(game, positions))
        turns.append((live, chosen, log_chances))
        play.step(codes)
        worth.append(_worth(game, play))
    if not turns:
        return None
    live, chosen, log_chances = map(np.array, zip(*turns, strict=True))
    return Episodes(
        join(states),
        chosen.ravel(),
        log_chances.ravel(),
        advantages(np.diff(worth, axis=0), live, discount).ravel().astype(np.float32),
        game.outcome(play.batch).ending == Ending.WON,
        1 - play.goals_left(),
    )


def advantages(rewards: np.ndarray, live: np.ndarray, discount: float) -> np.ndarray:
    """Each move's return, less the mean of the attempts at the same turn, in units of their spread.

    All are (turns, attempts). The units make a level count alike however slowly its goals are met.
    """
    returns = rewards.astype(float)
    for turn in reversed(range(len(returns) - 1)):
        returns[turn] += discount * returns[turn + 1]
    usual = (returns * live).sum(axis=1, keepdims=True) / live.sum(axis=1, keepdims=True)
    excess = (returns - usual) * live
    return excess / (excess[live].std() + 1e-6)


def join_episodes(parts: Sequence[Episodes]) -> Episodes:
    names = ("chosen", "log_chances", "advantages", "won", "progress")
    arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
    return Episodes(join([part.states for part in parts]), *arrays)


def _worth(game: Game, play: Playthrough) -> np.ndarray:
    """Progress is rewarded too, so that a level that is never won still teaches something."""
    return WIN_REWARD * (game.outcome(play.batch).ending == Ending.WON) - play.goals_left()


# A larger sample of the players' moves on chosen levels.


MoreExamples = Callable[[Mapping[str, int], Path], Examples]
"""Given levels, each with how many times its usual sample is wanted, and an empty folder."""


def players_moves(
    game: Game, levels: Mapping[str, Level], tables: Path, usual: MovesPerLevel, seed: int
) -> MoreExamples:
    """Every part grows by the same factor, so no attempt leaves the part that it was in."""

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


# The Lightning module: play a round, and make the moves that turned out well likelier.


_CLIP = 0.2  # PPO's: how far a move's chance may drift from the one that it was played with


class PolicyGradient(LightningModule):
    """An epoch is a round. `as_policy` gives the network as it stands, for play."""

    def __init__(
        self,
        game: Game,
        levels: Sequence[Level],
        network: Network,
        as_policy: Callable[[], Policy],
        params: FineTuneParams,
        seed: int,
    ) -> None:
        super().__init__()
        self.network = network.eval()  # it must learn as it played: no dropout, fixed norms
        self._start = copy.deepcopy(network).requires_grad_(False)
        self._game, self._as_policy = game, as_policy
        self._visits, self._moves = enumerate(_in_turn(levels, seed)), 0
        self.params, self.seed = params, seed
        self.curves: list[dict[str, float]] = []
        self._sums = np.zeros(2)  # the loss and the divergence, in this round

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.network.parameters(), self.params.learning_rate, fused=True)

    def train_dataloader(self) -> DataLoader:
        policy = self._as_policy()
        played = filter(None, (self._play(policy, *visit) for visit in self._visits))
        self._round = join_episodes(list(itertools.islice(played, self.params.levels_per_round)))
        order = generator(self.seed, "batches", self.current_epoch).permutation(self._round.live)
        steps: Any = np.split(order, range(self.params.batch, len(order), self.params.batch))
        return DataLoader(steps, batch_size=None, collate_fn=np.sort)

    def training_step(self, picks: np.ndarray) -> torch.Tensor:
        episodes = self._round
        arrays, classes = self.network.encode(episodes.states, picks)
        inputs = [torch.from_numpy(array) for array in arrays]
        owners, places = map(torch.from_numpy, moves_of(episodes.states, picks))

        def log_chances(network: Network) -> torch.Tensor:
            """Of each legal move: some architectures score the illegal ones too."""
            logits = network(*inputs)[owners, torch.from_numpy(classes).long()]
            return by_state(logits, owners, places, len(picks)).log_softmax(1)[owners, places]

        now, at_start = log_chances(self.network), log_chances(self._start)
        played = places == torch.from_numpy(episodes.chosen[picks])[owners]
        ratio = (now[played] - torch.from_numpy(episodes.log_chances[picks])).exp()
        advantage = torch.from_numpy(episodes.advantages[picks])
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantage)
        divergence = (now.exp() * (now - at_start)).sum()
        loss = self.params.anchor * divergence - gain.sum()
        if not loss.isfinite():
            raise LevelcastError("training diverged", remedy="Lower the network's learning_rate")
        self._sums += loss.item(), divergence.item()
        return loss / self.params.batch  # a short last batch counts for no more

    def on_train_epoch_end(self) -> None:
        loss, divergence = (self._sums / len(self._round.live)).tolist()
        self._sums[:] = 0
        self._moves += len(self._round.live)
        point = {
            "loss": loss,
            "divergence": divergence,
            "pass_rate": float(self._round.won.mean()),
            "progress": float(self._round.progress.mean()),
        }
        self.curves.append({"round": self.current_epoch + 1, "moves": self._moves, **point})
        if self.logger:
            self.logger.log_metrics(point, step=self.current_epoch + 1)

    def _play(self, policy: Policy, visit: int, level: Level) -> Episodes | None:
        numbers = visit * self.params.attempts + np.arange(self.params.attempts)
        luck, whim = attempt_seeds(level, numbers, seed=self.seed, purpose="tuning")
        return play_episodes(self._game, level, policy, luck, whim, self.params.discount)


def _in_turn(levels: Sequence[Level], seed: int) -> Iterator[Level]:
    """Without end: every level once, and then again in another order."""
    random = generator(seed, "tuning")
    while True:
        yield from (levels[index] for index in random.permutation(len(levels)))


# Fine-tune a stored network on the training levels that it rarely wins, and store the result.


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
