"""Random numbers that any language can reproduce."""

from dataclasses import dataclass
from numbers import Integral
from typing import Annotated

from pydantic import AfterValidator

from levelcast.core.errors import LevelcastError

_MODULUS = 2**64


def _check_state(text: str) -> str:
    if not (text.isascii() and text.isdigit() and len(text) <= 20 and int(text) < _MODULUS):
        raise ValueError("is not a whole number below 2^64. Write it in decimal digits, in quotes")
    return text


# A saved `Stream.state`. It is text, since many JSON readers would round so large a number.
StreamState = Annotated[str, AfterValidator(_check_state)]


@dataclass
class Stream:
    """SplitMix64. Any whole number is a seed, and `state` is the seed of what is still to come."""

    state: int

    def __post_init__(self) -> None:
        if not isinstance(self.state, Integral):
            problem = f"found {self.state!r:.60}"
            raise LevelcastError(problem, place="seed", remedy="Give a whole number")
        self.state = int(self.state) % _MODULUS

    def bits(self) -> int:
        self.state = mixed = (self.state + 0x9E3779B97F4A7C15) % _MODULUS
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 % _MODULUS
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % _MODULUS
        return mixed ^ mixed >> 31

    def uniform(self) -> float:
        """At least 0 and less than 1."""
        return (self.bits() >> 11) * 2.0**-53

    def below(self, count: int) -> int:
        return int(self.uniform() * count)
