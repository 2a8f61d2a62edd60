"""When a page was made, and by what."""

import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version


def build_stamp(forecaster: str | None = None) -> str:
    """Today's date, levelcast's version, any Git commit of this folder, and a forecaster's id."""
    parts = [f"{datetime.now(UTC):%Y-%m-%d}", f"levelcast {version('levelcast')}"]
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "rev-parse", "--short", "HEAD"]
        found = subprocess.run(command, check=True, capture_output=True, encoding="utf-8")
        parts.append(f"commit {found.stdout.strip()}")
    return " · ".join(parts + [f"forecaster {forecaster}"] * bool(forecaster))
