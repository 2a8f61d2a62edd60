"""Fine-tuning a network on the levels that it rarely wins, by PPO or by more of players' moves."""

import copy
import functools
import itertools
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.loggers import Logger
from torch.utils.data import DataLoader

from levelcast.agents.imitation import QUITTING, ImitationAgent
from levelcast.agents.simulation import Playthrough, attempt_seeds, simulate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import Seeds, generator
from levelcast.games.interface import Ending, Game, Level, positions_of
from levelcast.networks.module import Network, encoded
from levelcast.networks.policy import Policy, load_policy
from levelcast.networks.states import States, join, live_states, pack
from levelcast.networks.stored import read_architecture, write_network
from levelcast.networks.torch_policy import load_network
from levelcast.telemetry.examples import PARTS, draw_rows, read_examples, write_sample
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow
from levelcast.training.imitation import Examples, learn
from levelcast.training.params import FineTuneParams, NetworkParams
from levelcast.training.trainer import diverged, shuffled_cycle, train_in_rounds

WIN_REWARD = 0.5  # on top of the progress, which comes to 1 over a whole level
_CLIP = 0.2  # PPO's: how far a move's probability may drift from the one that it was played with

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
    logger: Logger | None = None,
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
            module = PolicyGradient(game, list(rare.values()), network, as_policy, params, seed)
            train_in_rounds(module, logger, params.rounds)
            curves = module.curves
        elif rare and more_examples:
            wanted = _with_other_levels(list(rare), list(levels), params.times, seed)
            schedule = NetworkParams(
                learning_rate=params.learning_rate, batch=params.batch, max_epochs=params.epochs
            )
            with tempfile.TemporaryDirectory(dir=draft) as name:
                examples = more_examples(wanted, scratch := Path(name))
                _, curves = learn(game, network, examples, schedule, seed, scratch, logger=logger)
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


class Episodes(NamedTuple):
    """Each array has an entry for each of `states`, in some of which the attempt is over.

    chosen: the played move's place among the legal ones. log_probs: of that move, when played.
    """

    states: States
    chosen: np.ndarray
    log_probs: np.ndarray
    advantages: np.ndarray
    won: np.ndarray  # by attempt, as is `progress`
    progress: np.ndarray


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
        self._visits, self._moves = enumerate(shuffled_cycle(levels, generator(seed, "tuning"))), 0
        self.params, self.seed = params, seed
        self.curves: list[dict[str, float]] = []
        self._sums = np.zeros(2)  # the loss and the divergence, in this round

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.network.parameters(), self.params.learning_rate, fused=True)

    def train_dataloader(self) -> DataLoader:
        policy = self._as_policy()
        played = filter(None, (self._play(policy, *visit) for visit in self._visits))
        states, *arrays = zip(*itertools.islice(played, self.params.levels_per_round), strict=True)
        self._round = Episodes(join(states), *map(np.concatenate, arrays))
        self._live = live_states(self._round.states)
        order = generator(self.seed, "batches", self.current_epoch).permutation(self._live)
        steps: Any = np.split(order, range(self.params.batch, len(order), self.params.batch))
        return DataLoader(steps, batch_size=None, collate_fn=np.sort)

    def training_step(self, picks: np.ndarray) -> torch.Tensor:
        episodes = self._round
        batch = encoded(self.network, episodes.states, picks)
        owners, places = batch.owners, batch.places
        now, at_start = (
            batch.legal_scores(network).log_softmax(1)[owners, places]
            for network in (self.network, self._start)
        )
        played = places == torch.from_numpy(episodes.chosen[picks])[owners]
        ratio = (now[played] - torch.from_numpy(episodes.log_probs[picks])).exp()
        advantage = torch.from_numpy(episodes.advantages[picks])
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantage)
        divergence = (now.exp() * (now - at_start)).sum()
        loss = self.params.anchor * divergence - gain.sum()
        if not loss.isfinite():
            raise diverged()
        self._sums += loss.item(), divergence.item()
        return loss / self.params.batch  # a short last batch counts for no more

    def on_train_epoch_end(self) -> None:
        loss, divergence = (self._sums / len(self._live)).tolist()
        self._sums[:] = 0
        self._moves += len(self._live)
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
        seeds = attempt_seeds(level.id, numbers, seed=self.seed, purpose="tuning")
        return play_episodes(self._game, level, policy, *seeds, self.params.discount)


def play_episodes(
    game: Game, level: Level, policy: Policy, game_seeds: Seeds, agent_seeds: Seeds, discount: float
) -> Episodes | None:
    """Attempts that sample the policy's moves. None where no attempt has a move to make."""
    agent = ImitationAgent(game, policy, temperature=1)
    play = Playthrough(game, level, agent, game_seeds, agent_seeds)

    def earned() -> np.ndarray:
        """Progress is rewarded too, so that a level that is never won still teaches something."""
        return WIN_REWARD * (game.outcome(play.batch).ending == Ending.WON) - play.goals_left()

    states, turns, totals = [], [], [earned()]
    while (moves := play.offer()) is not None:
        positions = positions_of(game, play.batch, moves)
        logits, live = policy.logits(positions), moves.counts > 0
        codes = play.choose(moves, agent.with_logits(positions, logits))
        played = np.flatnonzero(moves.codes == codes[moves.owners])
        starts = moves.offsets[:-1][live]
        chosen, log_probs = np.zeros(len(live), np.int64), np.zeros(len(live), np.float32)
        chosen[live] = played - starts
        log_probs[live] = logits[played] - np.logaddexp.reduceat(logits, starts)
        states.append(pack(game, positions))
        turns.append((live, chosen, log_probs))
        play.step(codes)
        totals.append(earned())
    if not turns:
        return None
    live, chosen, log_probs = map(np.array, zip(*turns, strict=True))
    return Episodes(
        join(states),
        chosen.ravel(),
        log_probs.ravel(),
        advantages(np.diff(totals, axis=0), live, discount).ravel().astype(np.float32),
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
    baseline = (returns * live).sum(axis=1, keepdims=True) / live.sum(axis=1, keepdims=True)
    excess = (returns - baseline) * live
    return excess / (excess[live].std() + 1e-6)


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
