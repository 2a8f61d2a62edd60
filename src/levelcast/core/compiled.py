"""Numba decorators, with a disk cache that notices an edit to any imported module."""

import functools
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from levelcast.core.compiler import EntryCompiler, HelperCompiler
from levelcast.core.files import cache_home

Function = TypeVar("Function", bound=Callable[..., Any])

GAMMA = np.uint64(0x9E3779B97F4A7C15)  # what SplitMix64 adds to its state before each draw

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *(?:from|import) levelcast([\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
_CONFIG: Any = numba.config  # its settings are made at run time
_HELPER: dict[str, Any] = {
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "pipeline_class": HelperCompiler,
}
_COUNTED: dict[str, Any] = _HELPER | {"_nrt": True}  # or it would inherit its caller's setting
_UNCOUNTED: dict[str, Any] = _HELPER | {"_nrt": False}
_ENTRY: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "pipeline_class": EntryCompiler,
}


def helper(function: Function) -> Function:
    """Compile a function that only other compiled code calls. It counts no references."""
    return cast(Function, numba.njit(**_UNCOUNTED)(function))


def allocating(function: Function) -> Function:
    """A helper that makes arrays, or is given new ones by those that it calls."""
    return cast(Function, numba.njit(**_COUNTED)(function))


def inlined(function: Function) -> Function:
    """A helper that is always inlined, so that the loop which calls it can be vectorised."""
    return cast(Function, numba.njit(**_UNCOUNTED, forceinline=True)(function))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    source = Path(function.__code__.co_filename)
    previous = _CONFIG.CACHE_DIR
    _CONFIG.CACHE_DIR = str(cache_folder(source))
    try:
        return cast(Function, numba.njit(**_ENTRY)(function))
    finally:
        _CONFIG.CACHE_DIR = previous


def is_on_disk(entry: Any) -> bool:
    """Whether an entry point has been compiled before."""
    return any(cache_folder(Path(entry.__code__.co_filename)).glob(f"*/*.{entry.__name__}-*.nbi"))


@functools.cache
def cache_folder(module: Path) -> Path:
    """A folder named by all that the module's machine code depends on.

    Numba itself notices neither an edit to a function or a constant in another file nor a change
    of NUMBA_BOUNDSCHECK.
    """
    text = "".join([numba.__version__, str(_CONFIG.BOUNDSCHECK), *_sources(module).values()])
    return user_cache() / f"{module.stem}-{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def _sources(module: Path) -> dict[Path, str]:
    """The text of a module and of all that it imports from levelcast, directly or not.

    A pattern finds the imports, since parsing the files would slow every command's start.
    """
    sources, pending = {}, [module]
    while pending:
        if (path := pending.pop()) not in sources:
            sources[path] = path.read_text(encoding="utf-8")
            for package, names in _IMPORT.findall(sources[path]):
                base = _PACKAGE.joinpath(*package.split("."))
                files = [base, *(base / name for name in ["__init__", *re.findall(r"\w+", names)])]
                pending += filter(Path.is_file, (file.with_suffix(".py") for file in files))
    return sources


@inlined
def splitmix(key: np.uint64) -> np.uint64:
    """The bits that SplitMix64 draws in the state `key`, before its last shift."""
    mixed = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)


@inlined
def splitmix_below(key: np.uint64, count: int) -> int:
    """The number in `range(count)` that SplitMix64 draws in the state `key`."""
    return int(np.int64(splitmix(key) >> np.uint64(32)) * count >> 32)


@inlined
def child_seed(seed: np.uint64, index: int) -> np.uint64:
    """As `seeds.derive`."""
    mixed = splitmix(seed + np.uint64(index + 1) * GAMMA)
    return mixed ^ (mixed >> np.uint64(31))


@inlined
def fraction(seed: np.uint64) -> float:
    """As `seeds.uniform`."""
    return (float(np.int64(seed >> np.uint64(12))) + 0.5) * 2.0**-52


signed: type[int] = np.int64  # type: ignore[assignment]
"""Widens a stored byte, since Numba would compile a helper again for each type of argument."""

leading_zeros = cast(Callable[[int], int], numbers.leading_zeros)
trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)


def user_cache() -> Path:
    """For machine code, and whatever else follows from the source alone."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or cache_home())


# Hints to the compiler, which change no result.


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
