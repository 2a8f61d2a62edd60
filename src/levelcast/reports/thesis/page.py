"""The page itself."""

from pathlib import Path

from levelcast.reports.rendering import write_page
from levelcast.reports.thesis import figures
from levelcast.thesis import published
from levelcast.thesis.findings import Findings


def write_thesis(findings: Findings, target: Path) -> None:
    write_page(
        "thesis/thesis.html.j2",
        target,
        synthetic=findings.synthetic,
        findings=findings,
        params=findings.params,
        metrics=findings.metrics(),
        figures=figures,
        his=published,
    )
