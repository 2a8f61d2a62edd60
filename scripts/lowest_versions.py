"""Run tests on the lowest versions of the base dependencies that pyproject.toml allows.

Whatever those libraries need in turn is at its newest, as pip would choose it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
TOOLS = [
    "grimp",
    "httpx",
    "hypothesis",
    "jsonschema",
    "openpyxl",
    "playwright",
    "pytest",
    "pytest-xdist",
    "statsmodels",
]
# Between them these use every base dependency, and need no torch.
TESTS = [
    "tests/adapt/skill",
    "tests/cli",
    "tests/core",
    "tests/design/test_pack_and_api.py",
    "tests/forecast/test_evaluation.py",
    "tests/forecast/test_intervals.py",
    "tests/forecast/test_loglog.py",
    "tests/forecast/test_ranking.py",
    "tests/forecast/test_regression.py",
    "tests/forecast/test_scores.py",
    "tests/games/test_environment.py",
    "tests/games/test_gymnasium_game.py",
    "tests/players/test_cohorts.py",
    "tests/studio/test_server.py",
    "tests/telemetry",
]


def lowest_versions() -> list[str]:
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    return [requirement.replace(">=", "==") for requirement in project["dependencies"]]


def check(folder: Path, tests: list[str]) -> int:
    python = folder.resolve() / "bin/python"
    if not python.exists():
        venv.create(folder, with_pip=True)
    install = [python, "-m", "pip", "install", "--quiet", "--only-binary", ":all:"]
    subprocess.run([*install, *lowest_versions(), *TOOLS, "--editable", REPOSITORY], check=True)
    command = [python, "-m", "pytest", "-q", "-m", "not acceptance", *tests]
    return subprocess.call(command, cwd=REPOSITORY, env=os.environ | {"PYTHONPATH": ""})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--venv", type=Path, help="An environment to make, or to use again.")
    parser.add_argument("tests", nargs="*", default=TESTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(check(options.venv or Path(scratch), options.tests))
