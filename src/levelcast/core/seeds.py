"""Random streams that depend on what they are for, never on the order of the work."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Seeds = NDArray[np.uint64]

# Arrays, since NumPy converts a scalar anew each time, and `derive` runs at every step of play.
_GAMMA, _FIRST_FACTOR, _SECOND_FACTOR = (
    np.array(constant, np.uint64)
    for constant in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)
_SHIFT = {bits: np.array(bits, np.uint64) for bits in (12, 27, 30, 31)}


def stable_hash(*parts: object) -> int:
    """64 bits that are the same in every process and on every machine."""
    text = "\x1f".join(str(part) for part in parts)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def streams(seed: int, purpose: str, level: str, attempts: Sequence[int] | np.ndarray) -> Seeds:
    """One seed for each numbered attempt at a level."""
    root = np.full(len(attempts), stable_hash(seed, purpose, level), np.uint64)
    return derive(root, np.asarray(attempts))


def derive(seeds: Seeds, index: int | np.ndarray) -> Seeds:
    """The `index`-th child of each seed (SplitMix64)."""
    if isinstance(index, int):
        stride = np.array([(index + 1) * int(_GAMMA) % 2**64], np.uint64)
    else:
        stride = np.atleast_1d(index).astype(np.uint64) * _GAMMA + _GAMMA
    mixed = seeds + stride
    mixed ^= mixed >> _SHIFT[30]
    mixed *= _FIRST_FACTOR
    mixed ^= mixed >> _SHIFT[27]
    mixed *= _SECOND_FACTOR
    mixed ^= mixed >> _SHIFT[31]
    return mixed


def uniform(seeds: Seeds) -> NDArray[np.float64]:
    """The number strictly between 0 and 1 that each seed stands for."""
    return ((seeds >> _SHIFT[12]).astype(np.float64) + 0.5) * 2.0**-52


def generator(*key: object) -> np.random.Generator:
    return np.random.default_rng(stable_hash(*key))
