"""The example games, as their own settings define them."""

import contextlib
import shutil
from pathlib import Path

from levelcast.games.registry import usual_game

EXAMPLES = Path(__file__).parents[1] / "examples"


def folder_of(example):
    """Flood is the tests' own: a class with only the essentials, and with luck."""
    return Path(__file__).with_name("flood") if example == "flood" else EXAMPLES / example


def example_game(example):
    with contextlib.chdir(folder_of(example)):
        return usual_game()


def example_levels(example):
    return sorted((folder_of(example) / "levels").iterdir())


def copy_example(example, folder):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(folder_of(example), folder, ignore=ignored, dirs_exist_ok=True)
