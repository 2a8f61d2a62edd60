"""Learning from a network's own play by PPO, from scratch or from a network that imitates.

The attempts at a level are each other's baseline, so no model has to learn how hard it is. A
critic learns only how far an attempt is ahead of the others, which takes out much of their luck.
"""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.loggers import Logger
from torch import nn
from torch.utils.data import DataLoader

from levelcast.agents.baselines import best
from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.simulation import Playthrough, attempt_seeds
from levelcast.core.files import atomic, write_json
from levelcast.core.seeds import Seeds, generator, stable_hash
from levelcast.core.workers import spread
from levelcast.games.capabilities import ScoreAttack
from levelcast.games.interface import Ending, Game, Level, moves_allowed, positions_of
from levelcast.games.look_ahead import with_kinds
from levelcast.games.registry import thread_safe
from levelcast.networks.fast import MlpPolicy
from levelcast.networks.fast_module import as_inputs
from levelcast.networks.module import Network, encoded
from levelcast.networks.policy import Policy
from levelcast.networks.states import States, join, live_states, move_features, pack
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network
from levelcast.training.params import FineTuneParams, SelfPlayParams
from levelcast.training.trainer import diverged, train_in_rounds

WIN_REWARD = 0.5  # on top of the progress, which comes to 1 over a whole level
SPARE_REWARD = 0.5  # for the share of moves to spare, so that an easy level teaches too
_CLIP = 0.2  # PPO's: how far a move's probability may drift from the one that it was played with
_CRITIC_WIDTH = 64


def self_play(
    game: Game,
    levels: Iterable[Level],
    params: SelfPlayParams,
    *,
    seed: int,
    target: Path,
    logger: Logger | None = None,
    device: str = "cpu",
    threads: int = 1,
) -> dict[str, float]:
    """Trains a new network on look-ahead's features, and writes the folder `target`.

    Args:
        levels: Without end, in the order in which to play them.
        device: Where it learns.
        threads: Which play, on the CPU, and change no result.

    Returns:
        The last point of its curves.
    """
    game = with_kinds(game, "look_ahead")
    network = build_network(game, params.shape, seed)
    module = PolicyGradient(
        game, levels, network, lambda: MlpPolicy(network.weights()), params, seed, threads
    )
    train_in_rounds(module, logger, params.rounds, device)
    with atomic(target) as draft:
        write_network(draft, game, params.shape, network.weights())
        write_json(draft / "curves.json", module.curves)
    return module.curves[-1]


class Episodes(NamedTuple):
    """The attempts at one level. Arrays start with (turns, attempts), as `states` runs.

    chosen: the played move's place among the legal ones. log_probs: of that move, when played.
    likeliest: the features of the move that the policy liked best, which the critic judges by.
    earned: the rewards so far, before each turn and after the last.
    """

    states: list[States]
    live: np.ndarray
    chosen: np.ndarray
    log_probs: np.ndarray
    likeliest: np.ndarray
    earned: np.ndarray
    won: np.ndarray  # by attempt, as is `progress`
    progress: np.ndarray


class Round(NamedTuple):
    """What a round learns from, with a row for each of its states."""

    chosen: torch.Tensor
    log_probs: torch.Tensor
    advantages: torch.Tensor
    seen: torch.Tensor  # the critic's inputs
    gains: torch.Tensor  # and its targets


class PolicyGradient(LightningModule):
    """An epoch is a round. `as_policy` gives the network as it stands, for play."""

    def __init__(
        self,
        game: Game,
        levels: Iterable[Level],
        network: Network,
        as_policy: Callable[[], Policy],
        params: FineTuneParams | SelfPlayParams,
        seed: int,
        threads: int = 1,
    ) -> None:
        super().__init__()
        self.network = network.eval()  # it must learn as it played: no dropout, fixed norms
        self.critic = _new_critic(2 * len(move_features(game)) + 3, seed)
        is_tuned = isinstance(params, FineTuneParams)
        self._start = copy.deepcopy(network).requires_grad_(False) if is_tuned else None
        self._game, self._as_policy, self._visits = game, as_policy, enumerate(levels)
        self._threads, self._moves = threads if thread_safe(game) else 1, 0
        self.params, self.seed = params, seed
        self.curves: list[dict[str, float]] = []

    def configure_optimizers(self) -> Any:
        weights = [*self.network.parameters(), *self.critic.parameters()]
        optimiser = torch.optim.Adam(weights, self.params.learning_rate, fused=True)
        fall = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, self.params.rounds)
        return [optimiser], [fall]

    def train_dataloader(self) -> DataLoader:
        played = list(self._play_round())
        self._states = join([turn for each in played for turn in each.states])
        self._round = Round(*map(torch.cat, zip(*map(self._judge, played), strict=True)))
        self._live, self._sums = live_states(self._states), torch.zeros(2, device=self.device)
        self._results = {
            "pass_rate": float(np.mean([each.won for each in played])),
            "progress": float(np.mean([each.progress for each in played])),
            "return": float(np.mean([each.earned[-1] - each.earned[0] for each in played])),
        }
        order = generator(self.seed, "batches", self.current_epoch).permutation(self._live)
        steps: Any = np.split(order, range(self.params.batch, len(order), self.params.batch))
        return DataLoader(steps, batch_size=None, collate_fn=np.sort)

    def training_step(self, picks: np.ndarray) -> torch.Tensor:
        batch = encoded(self.network, self._states, picks)
        rows = torch.as_tensor(picks, device=self.device)
        chosen, log_probs, advantage, seen, gains = (each[rows] for each in self._round)
        owners, places = batch.owners, batch.places
        every = batch.legal_scores(self.network).log_softmax(1)
        ratio = (every.gather(1, chosen[:, None])[:, 0] - log_probs).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantage)

        start = batch.legal_scores(self._start) if self._start else every.isfinite().float().log()
        now, at_start = every[owners, places], start.log_softmax(1)[owners, places]
        divergence = (now.exp() * (now - at_start)).sum()
        loss = self.params.anchor * divergence - gain.sum()
        self._sums += torch.stack([loss, divergence]).detach()
        critic_loss = (self.critic(seen)[:, 0] - gains).square().sum()
        return (loss + critic_loss) / self.params.batch  # a short last batch counts for no more

    def on_train_epoch_end(self) -> None:
        if not self._sums.isfinite().all():
            raise diverged()
        loss, divergence = (self._sums / len(self._live)).tolist()
        self._moves += len(self._live)
        point = {"loss": loss, "divergence": divergence, **self._results}
        self.curves.append({"round": self.current_epoch + 1, "moves": self._moves, **point})
        if self.logger:
            self.logger.log_metrics(point, step=self.current_epoch + 1)

    def _play_round(self) -> Iterator[Episodes]:
        policy, attempts = self._as_policy(), self.params.attempts

        def play(visit: tuple[int, Level]) -> Episodes | None:
            number, level = visit
            numbers = number * attempts + np.arange(attempts)
            seeds = attempt_seeds(level.id, numbers, seed=self.seed, purpose="tuning")
            return play_episodes(self._game, level, policy, *seeds)

        wanted = self.params.levels_per_round
        while wanted:  # again, if a level offered no move
            for episodes in spread(
                play, list(itertools.islice(self._visits, wanted)), self._threads
            ):
                if episodes:
                    wanted -= 1
                    yield episodes

    @torch.no_grad()
    def _judge(self, played: Episodes) -> Round:
        """Generalised advantage estimation."""

        def tensor(values: np.ndarray) -> torch.Tensor:
            return torch.as_tensor(values, device=self.device)

        ahead = leads(played.earned)
        live, features = tensor(played.live)[..., None], as_inputs(tensor(played.likeliest))
        usual = (features * live).sum(1, keepdim=True) / live.sum(1, keepdim=True)
        about = np.broadcast_arrays(ahead[:-1], played.won.mean(), ahead[:-1].std(1, keepdims=True))
        context = tensor(np.stack(about, axis=2, dtype=np.float32))
        seen = torch.cat([(features - usual) * 2, usual.expand_as(features) / 2, context], dim=2)

        foreseen = self.critic(seen)[..., 0].cpu().numpy()
        returns = discounted(td_errors(ahead, foreseen, played.live), self.params.discount)
        columns = played.chosen, played.log_probs, advantages(returns, played.live)
        rows = *map(tensor, columns), seen, tensor(foreseen + returns)
        return Round(*(each.flatten(0, 1) for each in rows))


def _new_critic(inputs: int, seed: int) -> nn.Module:
    """It starts by foreseeing nothing."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(stable_hash(seed, "critic"))
        first, last = nn.Linear(inputs, _CRITIC_WIDTH), nn.Linear(_CRITIC_WIDTH, 1, bias=False)
    nn.init.zeros_(last.weight)
    return nn.Sequential(first, nn.ReLU(), last)


def play_episodes(
    game: Game, level: Level, policy: Policy, game_seeds: Seeds, agent_seeds: Seeds
) -> Episodes | None:
    """Attempts that sample the policy's moves. None where no attempt has a move to make."""
    agent = ImitationAgent(game, policy, temperature=1)
    play = Playthrough(game, level, agent, game_seeds, agent_seeds)
    for_score = isinstance(game, ScoreAttack) and game.is_score_attack(play.batch)

    def earned() -> np.ndarray:
        """Progress is rewarded too, so that a level that is never won still teaches something."""
        outcome = game.outcome(play.batch)
        if for_score:
            return outcome.score.astype(float)
        prize = WIN_REWARD + SPARE_REWARD * (1 - play.moves / moves_allowed(level))
        return prize * (outcome.ending == Ending.WON) - play.goals_left()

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
        turns.append((live, chosen, log_probs, positions.features[best(logits, moves.offsets)]))
        play.step(codes)
        totals.append(earned())
    if not turns:
        return None
    live, chosen, log_probs, likeliest = map(np.array, zip(*turns, strict=True))
    won, progress = game.outcome(play.batch).ending == Ending.WON, 1 - play.goals_left()
    return Episodes(states, live, chosen, log_probs, likeliest, np.array(totals), won, progress)


def leads(earned: np.ndarray) -> np.ndarray:
    """How far each attempt is ahead of the mean at each turn, in units of their widest spread."""
    ahead = earned - earned.mean(axis=1, keepdims=True)
    return (ahead / (ahead.std(axis=1).max() + 1e-3)).astype(np.float32)


def td_errors(ahead: np.ndarray, foreseen: np.ndarray, live: np.ndarray) -> np.ndarray:
    """What each move changes in the attempt's expected lead at the end, (turns, attempts).

    An attempt that is over has that lead for certain, so its last move answers for all of it.
    """
    expected = np.where(live, ahead[:-1] + foreseen, ahead[-1])
    return np.diff(expected, axis=0, append=ahead[-1:])


def discounted(rewards: np.ndarray, discount: float) -> np.ndarray:
    """The return from each turn on. Both are (turns, attempts)."""
    returns = rewards.astype(np.float32)
    for turn in reversed(range(len(returns) - 1)):
        returns[turn] += discount * returns[turn + 1]
    return returns


def advantages(returns: np.ndarray, live: np.ndarray) -> np.ndarray:
    """Each move's return, less the mean of the attempts at the same turn, in units of their spread.

    All are (turns, attempts). The units make a level count alike however slowly its goals are met.
    """
    baseline = (returns * live).sum(axis=1, keepdims=True) / live.sum(axis=1, keepdims=True)
    excess = (returns - baseline) * live
    return (excess / (excess[live].std() + 1e-3)).astype(np.float32)
