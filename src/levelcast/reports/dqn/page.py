"""The page itself."""

from pathlib import Path

from levelcast.dqn_study import published
from levelcast.dqn_study.comparison import Comparison
from levelcast.reports.dqn import figures
from levelcast.reports.rendering import write_page


def write_comparison(comparison: Comparison, target: Path) -> None:
    metrics = comparison.metrics()
    write_page(
        "dqn/dqn.html.j2",
        target,
        synthetic=None,
        comparison=comparison,
        params=comparison.params,
        metrics=metrics,
        ranked=figures.ranked(metrics),
        figures=figures,
        his=published.ROWS,
    )
