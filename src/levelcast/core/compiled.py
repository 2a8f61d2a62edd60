"""The ways in which levelcast compiles a function with Numba."""

import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_CONFIG: Any = numba.config  # its settings are made at run time
_HELPER: dict[str, Any] = {
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}


def helper(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    return cast(Function, numba.njit(**_HELPER)(function))


def inlined(function: Function) -> Function:
    """A helper that is always inlined, so that the loop which calls it can be vectorised."""
    return cast(Function, numba.njit(**_HELPER, forceinline=True)(function))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    source = Path(function.__code__.co_filename)
    previous = _CONFIG.CACHE_DIR
    _CONFIG.CACHE_DIR = str(cache_folder(source.parent))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        _CONFIG.CACHE_DIR = previous


@functools.cache
def cache_folder(package: Path) -> Path:
    """A folder named by all that the package's machine code depends on.

    Numba itself notices neither an edit to a function in another file nor a change of
    NUMBA_BOUNDSCHECK.
    """
    digest = hashlib.sha256(f"{numba.__version__} {_CONFIG.BOUNDSCHECK}".encode())
    shared = [Path(__file__), _PACKAGE / "games" / "interface.py"]
    for source in [*shared, *sorted(package.rglob("*.py"))]:
        digest.update(source.read_bytes())
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache / "levelcast")
    return root / f"{package.name}-{digest.hexdigest()[:16]}"
