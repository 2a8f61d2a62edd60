"""The mean scores in Deng's two tables, with what his public code shows each agent to be."""

from typing import NamedTuple


class Row(NamedTuple):
    agent: str
    score: int
    meaning: str


ROWS = (
    Row("Arbitrary pick", 157, "The first legal move, on a single board"),
    Row("Monte Carlo tree search", 325, "No tree: the mean instant reward of five random refills"),
    Row("DQN, Monte Carlo reward", 189, "His first network, with the mean reward of refills"),
    Row("DQN, instant reward", 217, "His first network"),
    Row("DQN, instant reward", 370, "His final network"),
)
