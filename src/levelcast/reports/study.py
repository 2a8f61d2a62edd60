"""report.html."""

from pathlib import Path

from levelcast.forecast.calibration import Calibration
from levelcast.forecast.evaluation import MEAN_BASELINE
from levelcast.forecast.params import FORECASTER
from levelcast.forecast.predictors import ELEMENT, LEVEL, PLAY
from levelcast.forecast.scores import by_band, covered, covers_too_few, noise_floor
from levelcast.reports import figures, players
from levelcast.reports.metrics import Study, newcomers_of, policy_metrics
from levelcast.reports.rendering import write_page
from levelcast.telemetry.params import MAIN_SPLIT

_PLAY_PHRASES = {
    "wins": "odds of winning",
    "rate": "pass rate",
    "overtime": "odds of finishing with extra moves",
    "moves_needed": "moves needed",
    "goals_left": "goals left on losses",
    "best_runs": "margin in its best 5% of runs",
    "margin": "typical margin",
}
_MOST_EFFECTS = 8


def write_report(study: Study, target: Path) -> None:
    evaluation = study.evaluation
    forecaster = evaluation.forecaster
    levels = study.unseen.assign(covered=covered)
    played = levels["observed"].notna()
    write_page(
        "report.html.j2",
        target,
        synthetic=study.synthetic,
        study=study,
        evaluation=evaluation,
        params=evaluation.params,
        forecaster=forecaster,
        forecaster_name=FORECASTER,
        baseline=evaluation.baselines[MEAN_BASELINE],
        too_narrow=covers_too_few(forecaster.scores, evaluation.params.coverage),
        floor=noise_floor(levels),
        bands=by_band(levels),
        effects=_effects(forecaster.shipped.fitted.calibration),
        held_out=levels[played].to_dict("records"),
        unplayed=levels[~played].to_dict("records"),
        ranking=sorted(evaluation.results.items(), key=lambda item: item[1].scores.mae),
        policies={name: policy_metrics(splits) for name, splits in study.accuracy.items()},
        curves={name: splits[MAIN_SPLIT] for name, splits in study.curves.items()},
        newcomers=newcomers_of(study),
        figures=figures,
        players=study.players,
        cohort_figures=players,
        analysis_figures=players,
        network_figures=players,
        comparison_figures=players,
        demand_figures=players,
    )


def _effects(calibration: Calibration) -> list[tuple[str, float]]:
    """The weightiest predictors in words, with their coefficients."""
    phrases = (_phrase(term.name) for term in calibration.terms)
    effects = zip(phrases, calibration.coefficients[1:], strict=True)
    return sorted(effects, key=lambda effect: -abs(effect[1]))[:_MOST_EFFECTS]


def _phrase(predictor: str) -> str:
    kind, _, subject = predictor.partition(":")
    if kind == PLAY:
        agent, _, measure = subject.rpartition(":")
        return f"{agent}’s {_PLAY_PHRASES[measure]}"
    words = subject.replace("_", " ")
    return {LEVEL: f"The level’s {words}", ELEMENT: f"Has: {words}"}.get(
        kind, "Position in the game"
    )
