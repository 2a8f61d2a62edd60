"""The page itself. An experiment's section is the module and the template of its name."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from levelcast.adapt_study.params import EXPERIMENTS
from levelcast.reports.rendering import write_page


def write_experiments(study: str, findings: Mapping[str, Any], target: Path) -> None:
    """`findings` is by experiment, and lacks those that were left out."""
    sections = {
        name: import_module(f"{__package__}.{name}").section(found)
        for name, found in findings.items()
    }
    write_page(
        "adapt/adapt.html.j2",
        target,
        synthetic=True,
        study=study,
        ran=list(sections),
        left_out=[name for name in EXPERIMENTS if name not in sections],
        **sections,
    )
