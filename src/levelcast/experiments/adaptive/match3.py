"""The same players on the same boards: with no help, with help by skill, and with blind help."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from levelcast.adapt.skill import TIERS, SkillModel, fit_shortfall_model, fit_skill_model, thirds
from levelcast.adapt.skill_help import RATES, SkillHelp
from levelcast.agents.reference import REFERENCE_PLAYERS, reference_player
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
from levelcast.games.interface import Ending, Level, Moves, positions_of
from levelcast.games.match3.game import UNEASED, Attempts, Match3, colour_priorities, eased

GAME = Match3()
COHORTS = ("struggling", "middling", "strong")
HOLDOUT_EVERY = 5  # one player in so many is never helped
JUDGED_AT = 5  # attempts
DECAY = 0.997  # slower than in Tetris, since a swap says less than a placement

Terms = dict[str, dict[str, np.ndarray]]
"""By measure and group, a number for each player whose mean is the figure, and errs as it does.

So any difference between groups or arms has a paired interval, by subtracting terms.
"""


def run_experiment(params: Match3Params, *, seed: int) -> dict[str, Any]:
    """The findings, as JSON data."""
    levels = [design_level(GAME, f"level{n + 1:03}", seed) for n in range(params.levels)]
    past = Recorder()
    fitting = journeys_of("fitting", params.fitting_players, levels, params, seed)
    merits = fitting.play(past).groupby("player")["won"].mean().to_numpy()
    weights = fit_weights(*past.choices()[:3])
    # The recorder's last column is the expert's logit, scaled here as the typical player has it.
    judges = {
        "skill": np.append(weights, 0),
        "expert": np.append(0 * weights, 1 / REFERENCE_PLAYERS["typical"]),
    }
    traces = {name: past.traces(judge, len(merits)) for name, judge in judges.items()}
    models: dict[str, SkillModel] = {
        name: fit_shortfall_model(each, merits, decay=DECAY, wait=params.moves)
        for name, each in traces.items()
    }
    features = models["skill"].features
    models["paper"] = fit_skill_model(traces["skill"], merits, features=features, seed=seed)

    journeys, seen = journeys_of("held out", params.players, levels, params, seed), Recorder()
    cohorts = thirds(journeys.population.talent)  # so that no arm's luck has a say

    def helper(model: SkillModel, rates: Sequence[float]) -> Helper:
        seeds = (stable_hash(journeys.seed, player) for player in range(params.players))
        return Helper([SkillHelp(model, seed=each, rates=rates) for each in seeds], weights)

    skill = helper(models["skill"], params.rates)
    tables = {"none": journeys.play(seen), "skill": journeys.play(skill)}
    amount = tables["skill"]["eased_moves"].sum() / max(1, skill.moves_since_verdict)
    tables["blind"] = journeys.play(helper(models["skill"], [amount] * len(TIERS)))
    tables["paper"] = journeys.play(helper(models["paper"], RATES))

    terms = {arm: terms_of(tables[arm], cohorts) for arm in ("none", "blind", "skill", "paper")}
    findings = {
        "params": params.model_dump(mode="json"),
        "model": models["skill"].to_json(),
        "weights": dict(
            zip((each.name for each in GAME.move_features), weights.tolist(), strict=True)
        ),
        "verdicts": {
            name: _verdicts(
                model, seen.traces(judges.get(name, judges["skill"]), len(cohorts)), cohorts
            )
            for name, model in models.items()
        },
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


def _verdicts(model: SkillModel, traces: list[np.ndarray], cohorts: np.ndarray) -> dict[str, Any]:
    """At the end of each trace, when all Lora's cases vote. To have none counts as a miss."""
    helps = [SkillHelp(model, reclassify=1000) for _ in traces]
    for each, trace in zip(helps, traces, strict=True):
        for step in trace.tolist():
            each.observe(step)
    tiers = pd.Series([each.tier for each in helps], dtype=object)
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
        **{f"tier_accuracy_{end}": ours["accuracy"][end] for end in ("low", "high")},
        "tier_accuracy_expert": findings["verdicts"]["expert"]["accuracy"]["value"],
        "tier_accuracy_paper": findings["verdicts"]["paper"]["accuracy"]["value"],
        "never_classified": ours["never_classified"],
        **{
            f"{measure}_{cohort}_{arm}": findings["arms"][arm][measure][cohort]["value"]
            for measure in ("pass_rate", "quitting")
            for cohort in COHORTS
            for arm in ("none", "blind", "skill")
        },
    }


# Judging moves. Each takes the options of many turns in one flat list, and their `counts`.


def fit_weights(features: np.ndarray, counts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """What each move feature is worth to players: a conditional logit of their choices."""
    features = features[:, : len(GAME.move_features)]
    features = features - features[chosen].repeat(counts, axis=0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = _softmax(features @ weights, counts)
        misfit = -np.log(chances[chosen] + 1e-300).sum()
        return misfit + weights @ weights, chances @ features + 2 * weights

    return minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x


def steps_of(values: np.ndarray, counts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each turn, the stake (what a typical player would fall short by) and the shortfall."""
    starts = counts.cumsum() - counts
    shortfalls = np.maximum.reduceat(values, starts).repeat(counts) - values
    stakes = np.add.reduceat(_softmax(values, counts) * shortfalls, starts)
    return np.column_stack([stakes, shortfalls[chosen]])


def _softmax(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    starts = counts.cumsum() - counts
    odds = np.exp(values - np.maximum.reduceat(values, starts).repeat(counts))
    return odds / np.add.reduceat(odds, starts).repeat(counts)


# Synthetic players working through the levels, while the game records or helps them.


class Recorder:
    """The plain game, which keeps the turns of each player's first JUDGED_AT attempts."""

    def __init__(self) -> None:
        self._turns: list[tuple[np.ndarray, ...]] = []

    def watch(
        self,
        batch: Attempts,
        moves: Moves,
        chosen: np.ndarray,
        players: np.ndarray,
        practice: np.ndarray,
    ) -> np.ndarray:
        """Sees the moves about to be made, and gives the colour to favour in each attempt."""
        if (kept := (practice < JUDGED_AT) & (moves.counts > 1)).any():
            expert, options = reference_player(GAME, "expert"), kept[moves.owners]
            logits = expert.policy.logits(positions_of(expert.game, batch, moves))
            features = np.column_stack([GAME.describe_moves(batch, moves), logits])[options]
            self._turns.append((features, moves.counts[kept], chosen[options], players[kept]))
        return np.full(len(players), UNEASED)

    def choices(self) -> list[np.ndarray]:
        """The options' features, their counts, which were chosen, and each turn's player."""
        return list(map(np.concatenate, zip(*self._turns, strict=True)))

    def traces(self, weights: np.ndarray, count: int) -> list[np.ndarray]:
        features, counts, chosen, players = self.choices()
        steps = steps_of(features @ weights, counts, chosen)
        return [steps[players == player] for player in range(count)]


@dataclass
class Helper:
    """Each player has one `SkillHelp`, which lasts from attempt to attempt."""

    helps: Sequence[SkillHelp]
    weights: np.ndarray
    moves_since_verdict: int = 0

    def watch(
        self,
        batch: Attempts,
        moves: Moves,
        chosen: np.ndarray,
        players: np.ndarray,
        practice: np.ndarray,
    ) -> np.ndarray:
        rows, colours = np.flatnonzero(moves.counts), np.full(len(players), UNEASED)
        values = GAME.describe_moves(batch, moves) @ self.weights
        steps = steps_of(values, moves.counts[rows], chosen).tolist()
        for row, step in zip(rows, steps, strict=True):
            if moves.counts[row] > 1:
                self.helps[players[row]].observe(step)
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

    def play(self, watcher: Recorder | Helper) -> pd.DataFrame:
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
        self,
        level: Level,
        retry: int,
        players: np.ndarray,
        practice: np.ndarray,
        watcher: Recorder | Helper,
    ) -> pd.DataFrame:
        who = self.population.take(players)
        agent = SyntheticPlayers(GAME, who, practice[players])
        seeds = streams(self.seed, "match-3 help", level.id, retry * len(practice) + players)
        play = Playthrough(GAME, level, agent, seeds, derive(seeds, 1 << 40))
        eased_moves = np.zeros(len(players), int)
        while (moves := play.offer()) is not None:
            codes = play.choose(moves, agent)
            chosen = moves.codes == codes[moves.owners]
            colours = watcher.watch(play.batch, moves, chosen, players, practice[players])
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


# What an arm did for each cohort, and to the pass rates that the game logs.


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
