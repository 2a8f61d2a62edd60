"""The board and its cars.

A car never leaves its lane, so one number places it: its stop, the row or column of its top or
left cell. A move's code is `car * STOPS + stop`, and a set of cells is one bit per cell.
"""

from dataclasses import dataclass, field

SIDE = 6
STOPS = SIDE - 1
EXIT_STOP = STOPS - 1
MOST_CARS = SIDE * SIDE // 2
RED = 0  # the red car comes first

Walls = tuple[tuple[int, int], ...]  # rows and columns, in reading order


@dataclass(frozen=True)
class Car:
    label: str = field(compare=False)
    vertical: bool
    lane: int
    length: int
    start: int

    @property
    def stops(self) -> range:
        return range(SIDE - self.length + 1)

    def stops_within(self, walls: Walls) -> range:
        """The stops that no wall cuts off from the start."""
        blocked = [stop for stop in self.stops if set(self.cells(stop)) & set(walls)]
        before = max((stop for stop in blocked if stop < self.start), default=-1)
        after = min((stop for stop in blocked if stop > self.start), default=len(self.stops))
        return range(before + 1, after)

    def cells(self, stop: int) -> list[tuple[int, int]]:
        """The rows and columns covered at a stop, from the top or left."""
        along = range(stop, stop + self.length)
        return [(place, self.lane) if self.vertical else (self.lane, place) for place in along]
