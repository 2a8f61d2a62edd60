"""Random streams that depend on what they are for, never on the order of the work."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Seeds = NDArray[np.uint64]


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
    steps = np.atleast_1d(index).astype(np.uint64) + np.uint64(1)
    mixed = seeds + steps * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def uniform(seeds: Seeds) -> NDArray[np.float64]:
    """The number strictly between 0 and 1 that each seed stands for."""
    return ((seeds >> np.uint64(12)) + 0.5) / 2.0**52


def generator(*key: object) -> np.random.Generator:
    return np.random.default_rng(stable_hash(*key))
