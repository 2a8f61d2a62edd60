"""Advice to the compiler and the processor. None of it changes what the engine does."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from levelcast.games.match3.engine.state import BUSIEST, CACHE_LINE, LAST, STATE


def _marker(attribute: str) -> Callable[[], None]:
    """A statement that gives the function around it one of LLVM's attributes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if attribute == "noinline":  # Numba hands `inlined` down to all that such a function calls
            builder.function.attributes.discard("alwaysinline")
        builder.function.attributes.add(attribute)
        return context.get_dummy_value()

    return cast(Callable[[], None], intrinsic(lambda context: (types.none(), lower)))


never_inline = _marker("noinline")
"""For a long function with many callers, whose copies would slow both compiling and play."""

never_unroll = _marker("optsize")
"""For loops of a few turns, where unrolling only adds branches that cannot be predicted."""


def _prefetch(context: Any, state: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, pointer = cgutils.int32_t, cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        lines = set()
        for name in BUSIEST:
            start = state.offset(name)
            end = start + min(STATE[name].itemsize, LAST)
            lines |= set(range(start // CACHE_LINE, (end - 1) // CACHE_LINE + 1))
        record = builder.bitcast(arguments[0], pointer)
        for line in sorted(lines):
            address = builder.gep(record, [word(line * CACHE_LINE)])
            builder.call(fetch, [address, word(0), word(3), word(1)])  # to read, to keep, as data
        return context.get_dummy_value()

    return types.none(state), lower


prefetch = cast(Callable[[Any], None], intrinsic(_prefetch))
"""Start bringing what a move will use of a state into the cache, which a whole batch outgrows."""
