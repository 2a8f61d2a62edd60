"""The same players on the same boards: with no help, with help by skill, and with blind help."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from levelcast.adapt.skill.fitting import fit_skill_model
from levelcast.adapt.skill.help import RATES, SkillHelp
from levelcast.adapt.skill.model import TIERS, SkillModel
from levelcast.adapt_study.match3.journeys import GAME, Journeys
from levelcast.adapt_study.match3.logs import HOLDOUT_EVERY, logging_errors
from levelcast.adapt_study.match3.measures import COHORTS, cohorts_of, estimates, terms_of
from levelcast.adapt_study.match3.params import Match3Params
from levelcast.adapt_study.match3.signs import SIGNS
from levelcast.adapt_study.match3.watchers import Helper, Recorder, Watcher
from levelcast.calibration.intervals import mean_score
from levelcast.core.seeds import generator, stable_hash
from levelcast.games.interface import Level
from levelcast.synthetic.levels import design_level
from levelcast.synthetic.population import draw_population

PAPERS_STEPS = 10
_FITTING_CASES = 4  # from each player, so that the model knows the opening levels and no others


def run_experiment(params: Match3Params, *, seed: int) -> dict[str, Any]:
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
) -> Journeys:
    population = draw_population(players, GAME.move_features, generator(seed, "match-3", purpose))
    return Journeys(levels, population, params, stable_hash(seed, purpose))


def fit_models(journeys: Journeys) -> dict[str, SkillModel]:
    """Ours averages a player's first moves. The paper's joins ten. Pass rates name the clusters."""
    params, seed = journeys.params, journeys.seed
    recorder = Recorder(params.fitting_players, _FITTING_CASES * max(params.moves, PAPERS_STEPS))
    merits = journeys.play(recorder).groupby("player")["won"].mean().to_numpy()
    cases: dict[str, dict[str, Any]] = {
        "skill": {"steps": params.moves, "case": "mean"},
        "paper": {"steps": PAPERS_STEPS, "case": "joined"},
    }
    return {
        arm: fit_skill_model(recorder.traces, merits, features=SIGNS, seed=seed, **shape)
        for arm, shape in cases.items()
    }


def _helper(journeys: Journeys, model: SkillModel, rates: Sequence[float]) -> Helper:
    seeds = (stable_hash(journeys.seed, player) for player in range(journeys.params.players))
    return Helper([SkillHelp(model, seed=seed, rates=rates) for seed in seeds])


def _verdicts(helper: Helper, cohorts: np.ndarray) -> dict[str, Any]:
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
