"""The same players on the same boards: with no help, with help by skill, and with blind help."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from levelcast.adapt.skill import RATES, TIERS, SkillHelp, SkillModel, fit_skill_model
from levelcast.agents.simulation import Playthrough
from levelcast.core.seeds import derive, generator, stable_hash, streams
from levelcast.experiments.adaptive.plan import Match3Params
from levelcast.experiments.synthetic import (
    Population,
    SyntheticPlayers,
    design_level,
    draw_population,
)
from levelcast.forecast.scores import mean_score, ratio_terms
from levelcast.games.interface import Ending, Level, Moves
from levelcast.games.match3.engine.move_features import Feature
from levelcast.games.match3.game import UNEASED, Attempts, Match3, colour_priorities, eased

GAME = Match3()
COHORTS = ("struggling", "middling", "strong")
HOLDOUT_EVERY = 5  # one player in so many is never helped
PAPERS_STEPS = 10
_FITTING_CASES = 4  # from each player, so that the model knows the opening levels and no others

# A designer's rough guess. The synthetic players' own tastes are not looked at.
_FOR_SPECIALS = [
    *(Feature.MAKES_STRIPED, Feature.MAKES_WRAPPED, Feature.MAKES_COLOUR_BOMB),
    *(Feature.FIRES_SPECIALS, Feature.COMBINES_SPECIALS, Feature.USES_WILD),
]
_FOR_GOALS = [
    *(Feature.JELLY, Feature.BLOCKERS, Feature.WANTED, Feature.FREES, Feature.CHOCOLATE),
    *(Feature.MACHINES, Feature.BOMB_URGENCY, Feature.KEYS, Feature.LOWERS_INGREDIENTS),
]
_MERITS = np.zeros(len(Feature))
_MERITS[_FOR_SPECIALS], _MERITS[_FOR_GOALS] = 3, 1

Terms = dict[str, dict[str, np.ndarray]]
"""By measure and group, a number for each player whose mean is the figure, and errs as it does.

So any difference between groups or arms has a paired interval, by subtracting terms.
"""


def run_experiment(params: Match3Params, *, seed: int) -> dict[str, Any]:
    """The findings, as JSON data."""
    levels = [design_level(GAME, f"level{n + 1:03}", seed) for n in range(params.levels)]
    models = fit_models(journeys_of("fitting", params.fitting_players, levels, params, seed))
    journeys = journeys_of("held out", params.players, levels, params, seed)
    cohorts = cohorts_of(journeys.population)

    helpers = {
        "skill": _helper(journeys, models["skill"], params.rates),
        "paper": _helper(journeys, models["paper"], RATES),
    }
    tables = {arm: journeys.play(helper) for arm, helper in helpers.items()}
    amount = tables["skill"]["eased_moves"].sum() / max(1, helpers["skill"].moves_since_verdict)
    tables["blind"] = journeys.play(_helper(journeys, models["skill"], [amount] * len(TIERS)))
    tables["none"] = journeys.play(Watcher())

    terms = {arm: terms_of(tables[arm], cohorts) for arm in ("none", "blind", "skill", "paper")}
    findings = {
        "params": params.model_dump(mode="json"),
        "model": models["skill"].to_json(),
        "verdicts": {arm: _verdicts(helper, cohorts) for arm, helper in helpers.items()},
        "arms": {arm: estimates(each) for arm, each in terms.items()},
        "skill_less": {arm: estimates(terms["skill"], terms[arm]) for arm in ("none", "blind")},
        "logging": logging_errors(tables["none"], tables["skill"]),
        "holdout_every": HOLDOUT_EVERY,
    }
    return findings | {"metrics": _metrics(findings)}


def journeys_of(
    purpose: str, players: int, levels: Sequence[Level], params: Match3Params, seed: int
) -> "Journeys":
    population = draw_population(players, GAME.move_features, generator(seed, "match-3", purpose))
    return Journeys(levels, population, params, stable_hash(seed, purpose))


def fit_models(journeys: "Journeys") -> dict[str, SkillModel]:
    """Ours averages a player's first moves. The paper's joins ten. Pass rates name the clusters."""
    params, seed = journeys.params, journeys.seed
    recorder = Recorder(params.fitting_players, _FITTING_CASES * max(params.moves, PAPERS_STEPS))
    merits = journeys.play(recorder).groupby("player")["won"].mean().to_numpy()
    cases: dict[str, dict[str, Any]] = {
        "skill": {"steps": params.moves, "case": "mean"},
        "paper": {"steps": PAPERS_STEPS, "case": "joined"},
    }
    return {
        arm: fit_skill_model(recorder.traces, merits, features=["gain"], seed=seed, **shape)
        for arm, shape in cases.items()
    }


def _helper(journeys: "Journeys", model: SkillModel, rates: Sequence[float]) -> "Helper":
    seeds = (stable_hash(journeys.seed, player) for player in range(journeys.params.players))
    return Helper([SkillHelp(model, seed=seed, rates=rates) for seed in seeds])


def _verdicts(helper: "Helper", cohorts: np.ndarray) -> dict[str, Any]:
    """A player who is never classified counts as a miss."""
    tiers = pd.Series([each.tier for each in helper.helps], dtype=object)
    return {
        "accuracy": mean_score((tiers == np.array(TIERS)[cohorts]).to_numpy(float)),
        "never_classified": float(tiers.isna().mean()),
        "counts": {
            cohort: {tier: int((tiers[cohorts == index] == tier).sum()) for tier in TIERS}
            for index, cohort in enumerate(COHORTS)
        },
    }


def _metrics(findings: dict[str, Any]) -> dict[str, float]:
    ours = findings["verdicts"]["skill"]
    return {
        "tier_accuracy": ours["accuracy"]["value"],
        "tier_accuracy_paper": findings["verdicts"]["paper"]["accuracy"]["value"],
        "never_classified": ours["never_classified"],
        **{
            f"{measure}_{cohort}_{arm}": findings["arms"][arm][measure][cohort]["value"]
            for measure in ("pass_rate", "quitting")
            for cohort in COHORTS
            for arm in ("none", "blind", "skill")
        },
    }


# Synthetic players working through the levels, while the game records or helps them.


class Watcher:
    """The plain game."""

    def is_watching(self, player: int) -> bool:
        return False

    def observe(self, player: int, step: list[float]) -> None:
        """Take in a move of a player who is being watched."""

    def colours(self, batch: Attempts, rows: np.ndarray, players: np.ndarray) -> np.ndarray:
        """The colour to favour in each attempt, of which `rows` are about to move."""
        return np.full(len(players), UNEASED)


class Recorder(Watcher):
    """Keeps each player's first `steps` moves."""

    def __init__(self, players: int, steps: int) -> None:
        self.traces: list[list[list[float]]] = [[] for _ in range(players)]
        self._steps = steps

    def is_watching(self, player: int) -> bool:
        return len(self.traces[player]) < self._steps

    def observe(self, player: int, step: list[float]) -> None:
        self.traces[player].append(step)


class Helper(Watcher):
    """Each player has one `SkillHelp`, which lasts from attempt to attempt."""

    def __init__(self, helps: Sequence[SkillHelp]) -> None:
        self.helps = helps
        self.moves_since_verdict = 0

    def is_watching(self, player: int) -> bool:
        return self.helps[player].tier is None

    def observe(self, player: int, step: list[float]) -> None:
        self.helps[player].observe(step)

    def colours(self, batch: Attempts, rows: np.ndarray, players: np.ndarray) -> np.ndarray:
        colours = super().colours(batch, rows, players)
        helps = {row: self.helps[players[row]] for row in rows.tolist()}
        self.moves_since_verdict += sum(each.tier is not None for each in helps.values())
        helped = np.array([row for row, each in helps.items() if each.should_help()], int)
        for row, merits in zip(helped, colour_priorities(batch, helped).tolist(), strict=True):
            colours[row] = helps[row].pick(merits)
        return colours


@dataclass(frozen=True)
class Journeys:
    """A player's n-th attempt at a level starts from the same board whoever watches."""

    levels: Sequence[Level]
    population: Population
    params: Match3Params
    seed: int

    def play(self, watcher: Watcher) -> pd.DataFrame:
        """A row for each attempt. Nobody leaves: `quitting` is the chance that they would have."""
        practice, rounds = np.zeros(len(self.population.talent), int), []
        for level in self.levels:
            players = np.arange(len(practice))
            for retry in range(self.params.most_attempts):
                rounds.append(table := self._attempt(level, retry, players, practice, watcher))
                practice[players] += 1
                if not len(players := players[~table["won"].to_numpy()]):
                    break
        return pd.concat(rounds, ignore_index=True)

    def _attempt(
        self, level: Level, retry: int, players: np.ndarray, practice: np.ndarray, watcher: Watcher
    ) -> pd.DataFrame:
        who = self.population.take(players)
        agent = SyntheticPlayers(GAME, who, practice[players])
        seeds = streams(self.seed, "match-3 help", level.id, retry * len(practice) + players)
        play = Playthrough(GAME, level, agent, seeds, derive(seeds, 1 << 40))
        eased_moves = np.zeros(len(players), int)
        while (moves := play.offer()) is not None:
            codes, rows = play.choose(moves, agent), np.flatnonzero(moves.counts)
            if watched := [row for row in rows if watcher.is_watching(players[row])]:
                gains = gains_of(GAME, play.batch, moves, codes)
                for row in (row for row in watched if not np.isnan(gains[row])):
                    watcher.observe(players[row], [float(gains[row])])
            colours = watcher.colours(play.batch, rows, players)
            eased_moves += colours != UNEASED
            with eased(play.batch, colours, percent=self.params.favour):
                play.step(codes)
        won = GAME.outcome(play.batch).ending == Ending.WON
        quitting = who.chance_of_quitting(np.array(retry), self.params.patience)
        return pd.DataFrame(
            {
                "player": players,
                "level": level.id,
                "won": won,
                "moves": play.moves,
                "eased_moves": eased_moves,
                "quitting": np.minimum(quitting, 1) * ~won,
            }
        )


def gains_of(game: Match3, batch: Attempts, moves: Moves, codes: np.ndarray) -> np.ndarray:
    """For each attempt, where the chosen move lies from the worst on offer, 0, to the best, 1.

    That means the same at any level. It is NaN where there was no move, or no choice.
    """
    merits, moving = game.describe_moves(batch, moves) @ _MERITS, moves.counts > 0
    starts = moves.offsets[:-1][moving]
    worst, best = np.minimum.reduceat(merits, starts), np.maximum.reduceat(merits, starts)
    chosen = merits[moves.codes == codes[moves.owners]]
    gains = np.full(len(codes), np.nan)
    gains[moving] = (chosen - worst) / np.where(best > worst, best - worst, np.nan)
    return gains


# What an arm did for each cohort, and to the pass rates that the game logs.


def cohorts_of(population: Population) -> np.ndarray:
    """Thirds by hidden talent, so that neither the classifier nor chance in an arm has a say."""
    ranks = population.talent.argsort().argsort()
    return ranks * len(COHORTS) // len(ranks)


def terms_of(attempts: pd.DataFrame, cohorts: np.ndarray) -> Terms:
    by_player = attempts.assign(staying=1 - attempts["quitting"]).groupby("player")
    ratios = {
        "pass_rate": (by_player["won"].sum(), by_player.size()),
        "quitting": (1 - by_player["staying"].prod(), pd.Series(np.ones(len(cohorts)))),
        "eased": (by_player["eased_moves"].sum(), by_player["moves"].sum()),
    }
    groups = {name: cohorts == index for index, name in enumerate(COHORTS)} | {"all": cohorts >= 0}
    terms: Terms = {}
    for measure, (counted, among) in ratios.items():
        each = {
            name: ratio_terms(counted.to_numpy() * members, among.to_numpy() * members)
            for name, members in groups.items()
        }
        terms[measure] = each | {"gap": each[COHORTS[-1]] - each[COHORTS[0]]}
    return terms


def estimates(terms: Terms, less: Terms | None = None) -> dict[str, dict[str, Any]]:
    return {
        measure: {
            group: mean_score(each - less[measure][group] if less else each)
            for group, each in groups.items()
        }
        for measure, groups in terms.items()
    }


def logging_errors(plain: pd.DataFrame, helped: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """How far the levels' logged pass rates err under help, for each way of marking `assisted`.

    `plain` and `helped` are the same players' attempts, without help and with it.
    """
    groups = plain["player"] % HOLDOUT_EVERY
    turns = [(plain[groups == each], plain[groups != each]) for each in range(HOLDOUT_EVERY)]
    return {
        "unmarked": _rate_errors([(helped, plain)]),
        "when_eased": _rate_errors([(helped[helped["eased_moves"] == 0], plain)]),
        "holdout": _rate_errors(turns) | {"bias": None},  # none by design, and the turns cancel out
    }


def _rate_errors(trials: list[tuple[pd.DataFrame, pd.DataFrame]]) -> dict[str, Any]:
    """Each trial has the attempts that count, and those whose rates they should give."""
    errors = pd.concat(_rates(counted) - _rates(truth) for counted, truth in trials).dropna()
    by_level = errors.groupby("level").mean()
    return {
        "attempts": sum(len(counted) for counted, _ in trials) / len(trials),
        "levels": len(by_level),
        "bias": mean_score(by_level.to_numpy()) if len(by_level) > 1 else None,
        "error": float(errors.abs().mean()) if len(errors) else None,
    }


def _rates(attempts: pd.DataFrame) -> pd.Series:
    return attempts.groupby("level")["won"].mean()
