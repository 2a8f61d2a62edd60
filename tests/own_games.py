"""The example games, as their own settings define them."""

import contextlib
import shutil
from pathlib import Path

from levelcast.games.registry import usual_game

EXAMPLES = Path(__file__).parents[1] / "examples"


def example_game(example):
    with contextlib.chdir(EXAMPLES / example):
        return usual_game()


def example_levels(example):
    return sorted((EXAMPLES / example / "levels").iterdir())


def copy_example(example, folder):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(EXAMPLES / example, folder, ignore=ignored, dirs_exist_ok=True)
