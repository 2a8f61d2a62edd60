"""The levels in `levels/`."""

from pathlib import Path

import pytest

from levelcast.agents.baselines import GreedyAgent
from levelcast.agents.simulation import simulate
from levelcast.games.capabilities import Findings
from levelcast.games.match3.elements import Cover, Kind
from levelcast.games.registry import load_game, load_levels

GAME = load_game("match3")
LEVELS = load_levels(GAME, Path(__file__).parents[2] / "levels")


@pytest.mark.parametrize("level", LEVELS.values(), ids=LEVELS)
def test_a_starter_level_is_sound_and_neither_trivial_nor_hopeless(level):
    assert GAME.check(level) == Findings()
    assert 4 <= simulate(GAME, level, GreedyAgent(GAME), attempts=40, seed=0)["won"].sum() <= 36


def test_the_starter_levels_show_every_element():
    cells = [cell for level in LEVELS.values() for row in level.board for cell in row]
    assert set(Kind) - {cell.kind for cell in cells} == {Kind.EMPTY, Kind.PRIMED}
    assert {Cover.LOCK, Cover.MARMALADE, Cover.CHEST_1} <= {cell.cover for cell in cells}
    for mark in ("jelly", "cannons", "exit"):
        assert any(getattr(cell, mark) for cell in cells)
    for links in ("portals", "conveyors"):
        assert any(getattr(level, links) for level in LEVELS.values())
