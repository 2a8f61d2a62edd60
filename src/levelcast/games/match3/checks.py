"""What a designer would want to know about a level before simulating it."""

from levelcast.games.capabilities import Findings
from levelcast.games.match3.elements import COLOURS, Goal, Kind
from levelcast.games.match3.level import Match3Level
from levelcast.games.match3.notation import spoken


def check(level: Match3Level) -> Findings:
    findings = Findings()
    cells = [cell for _, cell in level.cells()]
    if not any(cell.spawner for cell in cells):
        findings.warnings.append("spawners: there are none, so the board never refills.")
    supply = {
        Goal.JELLY: sum(cell.jelly for cell in cells),
        Goal.FROSTING: sum(cell.layers for cell in cells if cell.kind == Kind.FROSTING),
    }
    for colour in range(level.colours + 1, len(COLOURS) + 1):
        supply[Goal(colour)] = sum(cell.colour == colour for cell in cells)
    for goal, amount in level.goals:
        if amount > supply.get(goal, amount):
            findings.errors.append(
                f"goals.{goal.name.lower()}: asks for {amount}, and the level can supply "
                f"{supply[goal]}. Lower the goal, or add {spoken(goal.name)}."
            )
    return findings
