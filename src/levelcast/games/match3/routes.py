"""Where pieces can travel on a level."""

import itertools
from collections.abc import Container, Iterable

from levelcast.games.match3.elements import Kind
from levelcast.games.match3.level import Match3Level, Place

_DETOUR = 4  # a slide or a swap is harder to bring about than a fall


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


def closed_slopes(level: Match3Level) -> list[tuple[Place, Place]]:
    """The diagonal slides, as (source, gap), that could keep a piece circling through portals.

    A cell's lap counts the upward portals above it in its chute, and a closed loop lies beyond
    every lap. Falling never lowers the lap, so all comes to rest if no slide on a circuit does.
    """
    if not level.portals:
        return []
    feeder = feeders(level)
    laps: dict[Place, int] = {}
    looped: set[Place] = set()
    for number, run in enumerate(chutes(level), 1):
        if feeder.get(run[-1]) == run[0]:
            laps |= dict.fromkeys(run, number * len(level.portals) + 1)
            looped |= set(run)
            continue
        laps[run[-1]] = 0
        for upper, lower in itertools.pairwise(reversed(run)):
            laps[lower] = laps[upper] + (lower[0] <= upper[0])
    backward = [
        (source, gap)
        for source in laps
        for gap in _slopes(source, laps)
        if laps[gap] < laps[source] + (source in looped)
    ]
    steps = {place: dict.fromkeys(_slopes(place, laps), 1) for place in laps}
    for target, source in feeder.items():
        steps[source][target] = 1
    return [(source, gap) for source, gap in backward if source in _spread(steps, [gap])]


def _slopes(place: Place, cells: Container[Place]) -> list[Place]:
    return [below for side in (-1, 1) if (below := (place[0] + 1, place[1] + side)) in cells]


def _steps(level: Match3Level, *, by_swaps: bool) -> dict[Place, dict[Place, int]]:
    """Where a piece can go next from each cell, and at what effort, once blockers have gone."""
    permanent = (Kind.CHOCOLATE_SPAWNER, Kind.BOBBER)
    open_ = {place for place, cell in level.cells() if cell.kind not in permanent}
    offsets = [(1, -1), (1, 1), *([(0, -1), (0, 1), (-1, 0), (1, 0)] if by_swaps else [])]
    links = {((r, c), (r + down, c + right)): _DETOUR for r, c in open_ for down, right in offsets}
    links |= {(source, target): 1 for target, source in feeders(level).items()}
    for loop in level.conveyors:
        links |= dict.fromkeys(zip(loop, loop[1:] + loop[:1], strict=True), 1)
    steps: dict[Place, dict[Place, int]] = {place: {} for place in open_}
    for (source, target), effort in links.items():
        if source in open_ and target in open_:
            steps[source][target] = effort
    return steps


def reachable(level: Match3Level, starts: Iterable[Place]) -> set[Place]:
    """The cells that pieces could fall, slide or ride to."""
    return _spread(_steps(level, by_swaps=False), starts)


def _spread(steps: dict[Place, dict[Place, int]], starts: Iterable[Place]) -> set[Place]:
    found, frontier = set(), set(starts) & set(steps)
    while frontier:
        found |= frontier
        frontier = {target for place in frontier for target in steps[place]} - found
    return found


def exit_distances(level: Match3Level) -> dict[Place, int]:
    """The least effort that brings an ingredient to an exit, for each cell that has a route."""
    if not any(cell.exit for _, cell in level.cells()):
        return {}
    steps = _steps(level, by_swaps=True)
    distances = {place: 0 for place, cell in level.cells() if cell.exit and place in steps}
    before: dict[Place, int] = {}
    while distances != before:
        before = dict(distances)
        for place, onward in steps.items():
            if options := [distances[to] + onward[to] for to in onward if to in distances]:
                distances[place] = min(distances.get(place, options[0]), *options)
    return distances


def cake_corners(level: Match3Level) -> dict[Place, Place]:
    """The top left quarter of each quarter's cake. A quarter with no whole cake is left out."""
    quarters = {place for place, cell in level.cells() if cell.kind == Kind.CAKE}
    corners: dict[Place, Place] = {}
    for row, column in sorted(quarters):
        cake = {(row + down, column + right) for down in (0, 1) for right in (0, 1)}
        if cake <= quarters - set(corners):
            corners |= dict.fromkeys(cake, (row, column))
    return corners
