"""What a level asks of a player: strategy (3.6), and sight and choice (5.6.2)."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from levelcast.agents.baselines import Agent, RandomAgent, best
from levelcast.agents.imitation import CarelessAgent, ImitationAgent, OverlookingAgent
from levelcast.agents.simulation import Playthrough, attempt_seeds, simulate
from levelcast.games.interface import Level, positions_of
from levelcast.networks.policy import Policy
from levelcast.players.params import DemandParams

_PURPOSE = "demands"
_MOST_WATCHED = 50  # attempts, since every network judges each of their states


def choose_levels(levels: Sequence[str], trained_on: Collection[str], count: int) -> list[str]:
    """Those that the network never saw come first. Each kind is spread evenly over the game."""
    chosen: set[str] = set()
    for seen in (False, True):
        kind = [level for level in levels if (level in trained_on) == seen]
        places = np.linspace(0, len(kind) - 1, min(count - len(chosen), len(kind)))
        chosen |= {kind[round(place)] for place in places}
    return [level for level in levels if level in chosen]


def requirement(rates: Sequence[float]) -> float | None:
    """The area above a curve of evenly spaced rates, as shares of the last and at most 1."""
    if not rates[-1]:
        return None
    shortfall = 1 - np.minimum(np.divide(rates, rates[-1]), 1)
    return float(np.trapezoid(shortfall, dx=1 / (len(rates) - 1)))


def requirements(
    level: Level, agent: ImitationAgent, params: DemandParams, seed: int
) -> dict[str, Any]:
    """The unimpaired agent is greedy, and keeps its own temperature only where that never wins.

    Without randomness in the game, all greedy attempts are one and the same, and may well be lost.
    """

    def rate(player: Agent) -> float:
        played = simulate(
            agent.game, level, player, attempts=params.attempts, seed=seed, purpose=_PURPOSE
        )
        return float(played["won"].mean())

    unimpaired = replace(agent, temperature=0.0)
    top = rate(unimpaired)
    if not top and agent.temperature:
        unimpaired, top = agent, rate(agent)
    # With no strategy or no sight, an agent is the random one.
    bottom, between = rate(RandomAgent()), np.linspace(0, 1, params.steps)[1:-1]
    found: dict[str, Any] = {"temperature": unimpaired.temperature}
    for name, impair in (("strategy", CarelessAgent), ("observability", OverlookingAgent)):
        curve = [bottom, *(rate(impair(unimpaired, share)) for share in between), top]
        found |= {name: requirement(curve), f"{name}_curve": curve}
    return found


def choices(
    level: Level, agent: ImitationAgent, team: Sequence[Policy], attempts: int, seed: int
) -> dict[str, Any]:
    """Over the states of the agent's attempts that offer more than one move.

    agreement: how often the whole team favours one move. confidence: the mean probability that
    the agent's network gives its own favourite.
    """
    numbers = np.arange(min(attempts, _MOST_WATCHED))
    play = Playthrough(agent.game, level, agent, *attempt_seeds(level.id, numbers, seed, _PURPOSE))
    agreed: list[bool] = []
    sure: list[float] = []
    for moves, _ in play.turns():
        positions, is_choice = positions_of(agent.game, play.batch, moves), moves.counts > 1
        if len(team) > 1:
            favourites = np.array([best(each.logits(positions), moves.offsets) for each in team])
            agreed.extend((favourites == favourites[0]).all(axis=0)[is_choice])
        logits = agent.policy.logits(positions)
        odds = np.exp(logits - logits[best(logits, moves.offsets)[moves.owners]])
        sure.extend(1 / np.bincount(moves.owners, odds, len(numbers))[is_choice])
    return {
        "states": len(sure),
        "agreement": float(np.mean(agreed)) if agreed else None,
        "confidence": float(np.mean(sure)) if sure else None,
    }
