"""Copies of an attempt taken while a move is played, so that the move can be shown.

An attempt is filmed if its `film_length` is not zero. Its array must then have that many spare
records after it, which receive the copies. Any other attempt pays one test for each `film`.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, cast

from numba.core import cgutils, types
from numba.extending import intrinsic

from levelcast.core.compiled import helper, inlined, never_inline
from levelcast.games.match3.engine.state import STATE, State, int64


class Moment(IntEnum):
    """What has just happened."""

    SWAP = 0
    CLEAR = 1  # of lines, a swapped pair of specials, or ingredients
    BLAST = 2  # one, in the order of `blasts`
    CHANGE = 3  # of pieces where they lie. A fall always follows
    FALL = 4
    BELT = 5
    SPREAD = 6  # of chocolate, or of what mixers make
    SHUFFLE = 7
    BONUS = 8  # play is over, and the specials that are left will go off


@inlined
def film(state: State, moment: Moment) -> None:
    if state.film_length:
        _expose(state, int64(moment.value))


@helper
def _expose(state: State, moment: int) -> None:
    never_inline()
    if state.filmed < state.film_length:
        state.filmed += 1
        state.moment = moment
        _copy_ahead(state, int64(state.filmed))


def _copy(context: Any, state: Any, records: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, size = builder.bitcast(arguments[0], cgutils.voidptr_t), STATE.itemsize
        target = builder.gep(source, [builder.mul(arguments[1], cgutils.intp_t(size))])
        cgutils.raw_memcpy(builder, target, source, cgutils.intp_t(size), 1)
        return context.get_dummy_value()

    return types.none(state, types.int64), lower


_copy_ahead = cast(Callable[[Any, int], None], intrinsic(_copy))
"""Copy a state over the one so many records further on in its array."""
