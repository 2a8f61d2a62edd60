"""Compiled sets of cells, against Python's own."""

import numba
import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from levelcast.games.match3.engine.cells import DOWN, GRID, equal, having
from levelcast.games.match3.engine.state import STATE

places = st.sets(st.integers(0, GRID - 1))


@numba.njit
def operate(state, listed, sizes):
    ones, others = equal(state.kind, 200), having(state.traits, 6)
    for row, cells in enumerate((ones, ones & others, ones | others, ones - others, ones << DOWN)):
        for index, cell in enumerate(cells):
            listed[row, index] = cell
            state.kind[cell] = 0
        sizes[row] = len(cells) if cells else -1


@given(places, places)
@example(set(), set(range(GRID)))
@example({0, 63, 64, GRID - 1}, set())
def test_sets_of_cells_behave_as_sorted_sets(ones, others):
    state = np.zeros(1, STATE)[0]
    state["kind"] = [200 if cell in ones else 201 for cell in range(GRID)]
    state["traits"] = [2 << cell % 2 if cell in others else 9 for cell in range(GRID)]
    listed, sizes = np.full((5, GRID), -1), np.zeros(5, int)
    operate(state, listed, sizes)
    lowered = {cell + DOWN for cell in ones if cell + DOWN < GRID}
    expected = [ones, ones & others, ones | others, ones - others, lowered]
    assert [row[row >= 0].tolist() for row in listed] == [sorted(cells) for cells in expected]
    assert sizes.tolist() == [len(cells) or -1 for cells in expected]
