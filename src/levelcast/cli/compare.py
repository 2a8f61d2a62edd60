"""`levelcast compare`."""

import json
from dataclasses import asdict
from pathlib import Path

from levelcast.cli.output import print_table, print_warnings, print_wrapped
from levelcast.cli.pack_table import interval
from levelcast.cli.play import forecasters_level, open_forecaster
from levelcast.design.comparison import Comparison, compare


def compare_files(
    a: Path, b: Path, folder: Path | None, *, attempts: int | None, seed: int, as_json: bool
) -> None:
    forecaster = open_forecaster(folder)
    first, second = (forecasters_level(path, forecaster) for path in (a, b))
    found = compare(forecaster, first, second, seed=seed, attempts=attempts)
    if as_json:
        print(json.dumps(asdict(found), indent=2))
    else:
        _print(found)


def _print(found: Comparison) -> None:
    sides = {"A": found.a, "B": found.b}
    lines = [
        [
            f"{side}: {each.level}",
            f"{each.rate:.1%}",
            interval(vars(each)),
            f"{each.agent_rate:.1%}",
        ]
        for side, each in sides.items()
    ]
    print_table(("level", "rate", "interval", "agent rate"), lines, words=("level",))
    verdict = (
        "B is easier"
        if found.low > 0
        else "B is harder"
        if found.high < 0
        else "No clear difference"
    )
    middle, low, high = (f"{100 * end:+z.1f}" for end in (found.difference, found.low, found.high))
    print(f"\n{verdict}: {middle} points ({found.coverage:.0%} interval {low} to {high}).")
    print_wrapped(
        f"That interval covers the luck of {found.a.attempts:,} paired attempts. It leaves out the "
        "calibration's error, and any change that players feel more or less than the agents do."
    )
    print_warnings([(side, each.warnings) for side, each in sides.items()])
