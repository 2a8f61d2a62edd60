"""Pages, each of which is one file that needs no network."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from levelcast.core.build import build_stamp
from levelcast.core.files import write_text
from levelcast.forecast.causes import CANNOT_BE_WON
from levelcast.forecast.predictors import ELEMENT, GROUP, LEVEL, PLAY, TABLE
from levelcast.reports import figures, players
from levelcast.reports.boards import board_key, tiles

_TEMPLATES = Path(__file__).with_name("templates")
_MACROS = ("plot", "board", "gain_cell", "interval", "uncalibrated")
_NOTHING = "–"
_PLAY_PHRASES = {
    "wins": "odds of winning",
    "rate": "pass rate",
    "overtime": "odds of finishing with extra moves",
    "moves_needed": "moves needed",
    "goals_left": "goals left on losses",
    "best_runs": "margin in its best 5% of runs",
    "margin": "typical margin",
    "log_chance": "chance of a win",
    "log_effort": "effort to win",
    "log_optimal": "fewest moves",
}


def write_report(
    target: Path,
    metrics: Mapping[str, Any],
    details: Mapping[str, Any],
    advice: Mapping[str, Any],
    *,
    review: Mapping[str, Any] | None = None,
    faults: Sequence[Mapping[str, Any]] | None = None,
    params: Mapping[str, Any] | None = None,
    results: Path | None = None,
) -> None:
    """Writes a study's report from stored results. It fits and scores nothing.

    Args:
        metrics, details, advice, review: The JSON documents of those names.
        faults: The summary of the data-quality report.
        params: The study's `networks` and `agents`.
        results: The study's folder. The experiments' pages that it holds are linked.
    """
    write_page(
        "report.html.j2",
        target,
        synthetic={"synthetic": True, "real": False}.get(metrics["players"]),
        forecaster=advice["forecaster"],
        metrics=metrics,
        study=details,
        advice=advice,
        players=details.get("players"),
        review=review,
        faults=faults,
        params=params or {"networks": {}, "agents": {}},
        built=[page.stem for page in results.glob("*/*.html")] if results else [],
        figures=figures,
        player_figures=players,
        tiles=tiles,
        board_key=board_key,
        cannot_be_won=CANNOT_BE_WON,
    )


def write_page(
    template: str | Path, target: Path, forecaster: str | None = None, **values: Any
) -> None:
    """`template` extends page.html.j2, which needs `synthetic`: None if no players took part.

    It is the name of one of this package's templates, or the path of an experiment's own.
    `forecaster` is the id of the one that the page's figures come from.
    """
    folder, name = (
        (template.parent, template.name) if isinstance(template, Path) else (_TEMPLATES, template)
    )
    page = _environment(folder).get_template(name)
    write_text(target, page.render(plotly=get_plotlyjs(), build=build_stamp(forecaster), **values))


def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, _TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=_percent,
        points=lambda share, sign="": _format(share and 100 * share, f"{sign}.1f"),
        number=lambda value, digits=0: _format(value, f",.{digits}f"),
        p_value=lambda p: "< 0.001" if pd.notna(p) and p < 0.001 else _format(p, ".3f"),
        median=statistics.median,
        setting=_setting,
        cause_in_words=_cause_in_words,
        in_words=_predictor_in_words,
        baseline_in_words=_baseline_in_words,
    )
    macros = environment.get_template("macros.html.j2").module
    environment.globals.update({name: getattr(macros, name) for name in _MACROS})
    return environment


def _format(value: float | None, style: str) -> str:
    if pd.isna(value):
        return _NOTHING
    sign, rest = ("+", style[1:]) if style[0] == "+" else ("", style)
    return format(value, f"{sign}z{rest}").replace("-", "−")


def _percent(share: float | None, digits: int = 1) -> str:
    """Only a rate of exactly zero reads as 0%."""
    least = 0.01 / 10**digits
    if share and 0 < share <= least / 2:
        return f"<{least:.{digits}%}"
    return _format(share, f".{digits}%")


def _cause_in_words(cause: str) -> str:
    words = cause.replace("_", " ")
    if cause.endswith("_goal"):
        return f"out of moves, short of the {words}"
    return {"first_star": "short of the first star", "bomb": "a bomb goes off"}.get(cause, words)


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or _NOTHING
    return _NOTHING if value is None else str(value)


def _baseline_in_words(name: str) -> str:
    subject = name.removeprefix("baseline-")
    phrases = {
        "mean": "guessing the average pass rate",
        "level-features": "what is known of a level without playing it",
        "optimal": "the fewest moves alone",
    }
    return phrases.get(subject, f"the level’s {subject.replace('_', ' ')} alone")


def _predictor_in_words(predictor: str) -> str:
    kind, _, subject = predictor.partition(":")
    if kind == PLAY:
        agent, _, measure = subject.rpartition(":")
        return f"{agent}’s {_PLAY_PHRASES.get(measure, measure.replace('_', ' '))}"
    words = subject.replace("_", " ")
    phrases = {
        LEVEL: f"The level’s {words}",
        TABLE: f"Your table’s {words}",
        ELEMENT: f"Has: {words}",
        GROUP: f"In the group {subject}",
    }
    return phrases.get(kind, "Position in the game")
