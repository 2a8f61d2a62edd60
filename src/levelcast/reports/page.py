"""report.html: one file that needs no network."""

from pathlib import Path

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from levelcast.calibration.evaluation import MEAN_BASELINE
from levelcast.calibration.scores import covered
from levelcast.core.files import write_text
from levelcast.reports import figures
from levelcast.reports.metrics import policy_metrics
from levelcast.reports.study import Study
from levelcast.telemetry.params import MAIN_SPLIT

_NOTHING = "–"


def write_report(study: Study, target: Path) -> None:
    evaluation = study.evaluation
    default = evaluation.agents[evaluation.params.default]
    levels = default.forecasts.assign(covered=covered(default.forecasts))
    played = levels["observed"].notna()
    results = {**evaluation.agents, **evaluation.baselines}
    page = _environment().get_template("report.html.j2")
    text = page.render(
        study=study,
        evaluation=evaluation,
        params=evaluation.params,
        default=default,
        baseline=evaluation.baselines[MEAN_BASELINE],
        held_out=levels[played].to_dict("records"),
        unplayed=levels[~played].to_dict("records"),
        ranking=sorted(results.items(), key=lambda item: item[1].scores.mae),
        policies={name: policy_metrics(splits) for name, splits in study.accuracy.items()},
        curves={name: splits[MAIN_SPLIT] for name, splits in study.curves.items()},
        figures=figures,
        plotly=get_plotlyjs(),
    )
    write_text(target, text)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("levelcast.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=lambda share, digits=1: _format(share, f".{digits}%"),
        points=lambda share: _format(100 * share, ".1f"),
        number=lambda value, digits=0: _format(value, f",.{digits}f"),
        setting=_setting,
    )
    return environment


def _format(value: float | None, style: str) -> str:
    return _NOTHING if pd.isna(value) else format(value, "z" + style).replace("-", "−")


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or _NOTHING
    return _NOTHING if value is None else str(value)
