"""Batches of many levels that take their turns together, so that one call of a network scores
all of their states: a single batch would leave a GPU mostly idle."""

from collections.abc import Sequence

from levelcast.agents.agent import Agent
from levelcast.agents.imitation import ImitationAgent
from levelcast.games.positions import positions_of
from levelcast.networks.policy import JointPolicy
from levelcast.simulation.playthrough import Playthrough
from levelcast.simulation.series import Part


def groups_of(parts: Sequence[Part], most_states: int) -> list[list[Part]]:
    """Runs of batches that can share a call. A batch that can share none is a run by itself."""
    groups: list[list[Part]] = []
    sharing, states = None, 0
    for part in parts:
        agent, states = part.series.agent, states + len(part.numbers)
        if agent is sharing and states <= most_states:
            groups[-1].append(part)
        else:
            groups.append([part])
            joins = isinstance(agent, ImitationAgent) and isinstance(agent.policy, JointPolicy)
            sharing, states = agent if joins else None, len(part.numbers)
    return groups


def finish_together(plays: Sequence[Playthrough], agent: Agent) -> None:
    """Like `finish` on each of a group's playthroughs."""
    assert isinstance(agent, ImitationAgent)
    policy = agent.policy
    assert isinstance(policy, JointPolicy)
    while offers := [(play, moves) for play in plays if (moves := play.offer()) is not None]:
        plays = [play for play, _ in offers]
        seen = [positions_of(agent.game, play.batch, moves) for play, moves in offers]
        for play, positions, logits in zip(plays, seen, policy.joint_logits(seen), strict=True):
            play.step(play.choose(positions.moves, agent.told(positions, logits)))
