"""The players' samples of moves, and the few agents whose strategies differ most."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from levelcast.core.seeds import generator
from levelcast.games.interface import Positions
from levelcast.networks.policy import Policy
from levelcast.telemetry.examples import (
    PARTS,
    attempts_of,
    draw_rows,
    select_positions,
    write_sample,
)
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow
from levelcast.training.imitation import hits, summarise

FEWEST_MOVES = {"train": 100, "validation": 1, "test": 1}

Rows = dict[str, dict[str, np.ndarray]]
"""By part and level, the rows of the level's moves."""

Levels = Iterable[tuple[Positions, np.ndarray]]

TRAITS = ["success", "boosters", "levels"]

_WORDS = {  # for a trait below its median, and above it
    "success": ("less skilled", "skilled"),
    "boosters": ("uses few boosters", "uses many boosters"),
    "levels": ("plays few levels", "plays many levels"),
}


def draw_samples(
    tables: Path,
    split: Split,
    groups: Mapping[str, Collection[str]],
    caps: MovesPerLevel,
    seed: int,
) -> dict[str, Rows]:
    """A sample for each group of players. An attempt is in the same part whoever draws it."""
    samples: dict[str, Rows] = {name: {part: {} for part in PARTS} for name in groups}
    levels = [*split.train, *split.held_out]
    for level, wanted in attempts_of(tables, groups.values(), levels):
        if (path := _moves_file(tables, level)).exists():
            drawn = draw_rows(read_arrow(path), level, split, wanted, caps, seed)
            for sample, parts in zip(samples.values(), drawn, strict=True):
                for part, rows in parts.items():
                    sample[part][level] = rows
    return samples


def count_moves(sample: Rows, part: str) -> int:
    return sum(map(len, sample[part].values()))


def shortage(sample: Rows, whose: str) -> str | None:
    """What the sample lacks for a network to be trained and measured, if anything."""
    for part, fewest in FEWEST_MOVES.items():
        if (count := count_moves(sample, part)) < fewest:
            return (
                f"The {part} set has {count} logged moves by {whose}, and a network needs at "
                f"least {fewest}. Supply the moves of more of their attempts"
            )
    return None


def equalised(samples: Mapping[str, Rows]) -> dict[str, Rows]:
    """Each with as many training moves as the smallest. Its fullest levels give up the rest."""
    total = min(count_moves(sample, "train") for sample in samples.values())
    return {name: each | {"train": _cut(each["train"], total)} for name, each in samples.items()}


def write_samples(tables: Path, samples: Mapping[str, Rows], target: Path) -> None:
    """`target/<group>` is a folder for `read_examples`."""
    files: dict[str, dict[Path, np.ndarray]] = {}
    for name, sample in samples.items():
        for part, levels in sample.items():
            (target / name / part).mkdir(parents=True, exist_ok=True)
            for level, rows in levels.items():
                files.setdefault(level, {})[target / name / part / f"{level}.parquet"] = rows
    for level, own in files.items():
        table = read_arrow(_moves_file(tables, level))
        for path, rows in own.items():
            write_sample(table, rows, path)


def _moves_file(tables: Path, level: str) -> Path:
    return tables / "moves" / f"{level}.parquet"


def _cut(levels: Mapping[str, np.ndarray], total: int) -> dict[str, np.ndarray]:
    """The levels take turns to keep a move, until `total` are kept."""
    sizes = [len(rows) for rows in levels.values()]
    turns = np.concatenate([np.arange(size) for size in sizes])
    keepers = np.repeat(np.arange(len(sizes)), sizes)[np.argsort(turns, kind="stable")[:total]]
    kept = zip(levels.items(), np.bincount(keepers, minlength=len(sizes)), strict=True)
    return {level: rows[:count] for (level, rows), count in kept if count}


def accuracy_of(policy: Policy, levels: Levels) -> dict[str, float]:
    """In the form of a part of accuracy.json. There must be a move to measure on."""
    every = [
        hits(policy.logits(states), states.moves.owners, states.moves.offsets[:-1] + chosen)
        for states, chosen in levels
    ]
    return summarise(np.hstack(every))


def some_states(levels: Levels, most: int, seed: int) -> list[Positions]:
    """A sample of all the levels' states, level by level."""
    every = [positions for positions, _ in levels]
    sizes = [len(positions.moves.counts) for positions in every]
    kept = generator(seed, "states").permutation(sum(sizes)) < most
    return [
        select_positions(positions, np.flatnonzero(own))
        for positions, own in zip(every, np.split(kept, np.cumsum(sizes)[:-1]), strict=True)
        if own.any()
    ]


def disagreement(policies: Iterable[Policy], states: Sequence[Positions]) -> np.ndarray:
    """The Hamming distances: for each pair, the share of states whose likeliest moves differ."""
    moves = [np.concatenate([_likeliest(policy, each) for each in states]) for policy in policies]
    return squareform(pdist(np.array(moves), "hamming"))


def _likeliest(policy: Policy, positions: Positions) -> np.ndarray:
    moves = positions.moves
    return np.lexsort((-policy.logits(positions), moves.owners))[moves.offsets[:-1]]


class Choice(NamedTuple):
    """linkage: SciPy's. clusters: each candidate's, from 0. chosen: each cluster's candidate."""

    linkage: np.ndarray
    clusters: np.ndarray
    chosen: list[int]


def standardised(traits: pd.DataFrame, players: pd.DataFrame) -> np.ndarray:
    """z-scores among the `players`. A trait that they all share is zero."""
    known = players[TRAITS].astype(float)
    spread = known.std(ddof=0).where(known.nunique() > 1)
    return ((traits[TRAITS] - known.mean()) / spread).fillna(0).to_numpy(np.float32)


def candidate_grid(players: pd.DataFrame, percentiles: Sequence[float]) -> pd.DataFrame:
    """Every distinct combination of the traits' percentiles, the least skilled first."""
    values = [np.unique(np.percentile(players[trait], percentiles)) for trait in TRAITS]
    return pd.DataFrame(itertools.product(*values), columns=TRAITS)


def describe_candidate(candidate: pd.Series, players: pd.DataFrame) -> str:
    medians = players[TRAITS].median()
    words = [
        _WORDS[trait][int(candidate[trait] > medians[trait])]
        for trait in TRAITS
        if not np.isclose(candidate[trait], medians[trait])
    ]
    return ", ".join(words) or "typical"


def choose_strategies(distances: np.ndarray, count: int) -> Choice:
    """Up to `count` clusters by complete linkage, and from each the last to join any other.

    Of two who join at the same height, it is the one further from the other clusters.
    Candidates that play alike are never parted, and some must differ.
    """
    linkage = hierarchy.linkage(squareform(distances), "complete")
    size, heights = len(distances), linkage[:, 2]
    count = min(count, 1 + int(np.count_nonzero(heights)))
    # Cut by the order of the merges, since a cut by height cannot part those that tie.
    ranked = np.column_stack([linkage[:, :2], np.arange(1, size), linkage[:, 3]])
    clusters, _ = pd.factorize(hierarchy.fcluster(ranked, size - count, "distance"))
    joins_at = np.repeat(heights, 2)[np.argsort(linkage[:, :2], axis=None)][:size]
    chosen = []
    for cluster in range(count):
        members = np.flatnonzero(clusters == cluster)
        apart = distances[members][:, clusters != cluster].mean(axis=1)
        chosen.append(int(members[np.lexsort((-apart, -joins_at[members]))[0]]))
    return Choice(linkage, clusters, chosen)
