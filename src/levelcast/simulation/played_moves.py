"""The moves that an agent played, as examples for a network to learn from."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from levelcast.agents.agent import Agent
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, natural_order
from levelcast.core.seeds import Seeds
from levelcast.games.interface import WAIT, Batch, Game, Level, Moves
from levelcast.games.positions import Positions, positions_of
from levelcast.simulation.playthrough import Playthrough
from levelcast.simulation.series import attempt_seeds
from levelcast.telemetry.examples import PARTS
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.selection import join_positions, select_positions
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table, write_table

_ATTEMPTS_AT_ONCE = 250


def agent_examples(
    game: Game, level: Level, agent: Agent, *, moves: int, seed: int, purpose: str
) -> tuple[Positions, np.ndarray]:
    """The states of whole attempts, at least `moves` of them, and the index of the move chosen
    among each one's legal moves. Different purposes share no attempt."""
    return _replay(game, level, _record(game, level, agent, moves, seed, purpose))


def write_agent_examples(
    game: Game,
    levels: Mapping[str, Level],
    split: Split,
    agent: Agent,
    quotas: MovesPerLevel,
    seed: int,
    target: Path,
) -> None:
    """Play the split's levels, and keep the seeds and moves in `target/<part>/<level>.parquet`."""
    wanted = quotas.model_dump() | {"unseen": quotas.test}
    with atomic(target) as draft:
        for part in PARTS:
            (draft / part).mkdir(parents=True)
            for name in split.held_out if part == "unseen" else split.train:
                played = _record(game, levels[name], agent, wanted[part], seed, part)
                write_table(played, draft / part / f"{name}.parquet")


def read_agent_examples(
    game: Game, levels: Mapping[str, Level], target: Path, part: str
) -> Iterator[tuple[Positions, np.ndarray]]:
    """For each level, what `agent_examples` gave with the part as its purpose."""
    for path in sorted((target / part).iterdir(), key=lambda path: natural_order(path.stem)):
        yield _replay(game, levels[path.stem], read_table(path), path)


class _Recorder:
    """An agent that notes what another one plays."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.turns: list[np.ndarray] = []

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        self.turns.append(self._agent.choose(batch, moves, seeds))
        return self.turns[-1]


def _record(
    game: Game, level: Level, agent: Agent, moves: int, seed: int, purpose: str
) -> pd.DataFrame:
    """A row for each move: its attempt's luck, its step and its code."""
    parts, attempts, played = [], 0, 0
    while played < moves:
        length = played / attempts if attempts else level.move_limit
        count = min(math.ceil((moves - played) / length), _ATTEMPTS_AT_ONCE)
        numbers = np.arange(attempts, attempts + count)
        luck, whim = attempt_seeds(level, numbers, seed, f"{purpose} examples")
        recorder = _Recorder(agent)
        Playthrough(game, level, recorder, luck, whim).finish()
        if not recorder.turns:
            problem = f"level {level.id!r} starts with no legal move"
            raise LevelcastError(problem, remedy="Mend the level, or leave it out")
        codes = np.column_stack(recorder.turns)
        owners, steps = np.nonzero(codes != WAIT)
        columns = {"luck": luck[owners], "step": steps, "move": codes[owners, steps]}
        parts.append(pd.DataFrame(columns))
        attempts, played = attempts + count, played + len(steps)
    table = pd.concat(parts, ignore_index=True)
    return table.assign(level_version=level.version, rules_version=game.rules_version)


def _replay(
    game: Game, level: Level, played: pd.DataFrame, file: Path | None = None
) -> tuple[Positions, np.ndarray]:
    stale = LevelcastError(
        f"the agent's moves on level {level.id!r} cannot be replayed",
        file=file,
        remedy="The level or the rules have changed: run the workflow again",
    )
    first = played.iloc[0]
    if (first["level_version"], first["rules_version"]) != (level.version, game.rules_version):
        raise stale
    owners, luck = pd.factorize(played["luck"].to_numpy())
    turns = np.full((played["step"].max() + 1, len(luck)), WAIT, np.int32)
    turns[played["step"], owners] = played["move"]

    batch, positions, chosen = game.reset(level, luck), [], []
    for codes in turns:
        moves, playing = game.legal_moves(batch), np.flatnonzero(codes != WAIT)
        matches = np.flatnonzero(moves.codes == codes[moves.owners])
        if len(matches) != len(playing):
            raise stale
        positions.append(select_positions(positions_of(game, batch, moves), playing))
        chosen.append(matches - moves.offsets[playing])
        game.step(batch, codes)
    return join_positions(positions), np.concatenate(chosen)
