"""Where pieces can travel on a level."""

from collections.abc import Iterable

from levelcast.games.match3.elements import Kind
from levelcast.games.match3.level import Match3Level, Place


def feeders(level: Match3Level) -> dict[Place, Place]:
    """For each cell that has one, the cell whose piece falls straight into it."""
    cells, portals = dict(level.cells()), dict(level.portals)
    feeder = {exit_: entry for entry, exit_ in level.portals}
    for (row, column), cell in cells.items():
        above = next((r for r in reversed(range(row)) if (r, column) in cells), None)
        if above is None or (above, column) in portals or (cell.spawner and above < row - 1):
            continue
        feeder.setdefault((row, column), (above, column))
    return feeder


def chutes(level: Match3Level) -> list[list[Place]]:
    """The runs of cells that pieces fall through, each from its bottom up.

    A closed loop is cut above a spawner if it has one, and otherwise at a portal.
    """
    cells, feeder = dict(level.cells()), feeders(level)
    feeding = set(feeder.values())
    bottoms = [place for place in cells if place not in feeding]
    bottoms += [feeder[place] for place, cell in cells.items() if cell.spawner and place in feeder]
    bottoms += [entry for entry, _ in level.portals]
    runs, unused = [], set(cells)
    for place in bottoms:
        run = []
        while place in unused:
            unused.remove(place)
            run.append(place)
            place = feeder.get(place, place)
        runs.append(run)
    return [run for run in runs if run]


def reachable(level: Match3Level, starts: Iterable[Place], *, by_swaps: bool = False) -> set[Place]:
    """The cells that a piece could get to, once every blocker that can go has gone."""
    permanent = (Kind.CHOCOLATE_SPAWNER, Kind.BOBBER)
    open_ = {place for place, cell in level.cells() if cell.kind not in permanent}
    links = [(source, target) for target, source in feeders(level).items()]
    for loop in level.conveyors:
        links += zip(loop, loop[1:] + loop[:1], strict=True)
    steps = [(1, -1), (1, 1), *([(0, -1), (0, 1), (-1, 0), (1, 0)] if by_swaps else [])]
    onward = {(r, c): [(r + down, c + right) for down, right in steps] for r, c in open_}
    for source, target in links:
        onward.get(source, []).append(target)
    found, frontier = set(), set(starts) & open_
    while frontier:
        found |= frontier
        frontier = {target for place in frontier for target in onward[place]} & open_ - found
    return found


def cake_corners(level: Match3Level) -> dict[Place, Place]:
    """The top left quarter of each quarter's cake. A quarter with no whole cake is left out."""
    quarters = {place for place, cell in level.cells() if cell.kind == Kind.CAKE}
    corners: dict[Place, Place] = {}
    for row, column in sorted(quarters):
        cake = {(row + down, column + right) for down in (0, 1) for right in (0, 1)}
        if cake <= quarters - set(corners):
            corners |= dict.fromkeys(cake, (row, column))
    return corners
