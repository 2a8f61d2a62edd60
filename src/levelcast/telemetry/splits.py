"""Which levels a network and its calibration may learn from, and which they are judged on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash
from levelcast.telemetry.params import MAIN_SPLIT, SplitParams, parents_of


@dataclass(frozen=True)
class Split:
    """Ids of levels, each list in the order of play."""

    train: list[str]
    held_out: list[str]
    later: list[str] = field(default_factory=list, compare=False)  # in `train`, but past the pin

    @property
    def learnt(self) -> list[str]:
        """The levels that this split's networks know. Its calibration uses all of `train`."""
        later = set(self.later)
        return [level for level in self.train if level not in later]


def bundles_of(*keys: Mapping[str, str]) -> dict[str, str]:
    """Names a bundle for each level. Levels that share a value of any of `keys` share one."""
    bundles = {level: level for by_level in keys for level in by_level}
    for by_level in keys:
        first: dict[str, str] = {}
        for level, key in by_level.items():
            kept, merged = bundles[first.setdefault(key, level)], bundles[level]
            if kept != merged:
                bundles = {it: kept if name == merged else name for it, name in bundles.items()}
    return bundles


def split_levels(
    played: Sequence[str], params: SplitParams, seed: int, bundles: Mapping[str, str] | None = None
) -> dict[str, Split]:
    """A split for each of `params.names`.

    Args:
        played: The levels that have a rate, in order.
        bundles: From `bundles_of`. The levels of a bundle stay in one fold.
    """
    levels = list(played)
    needed = params.folds or 2
    if len(levels) < needed:
        raise LevelcastError(
            f"the split needs {needed} played levels, and there are {len(levels)}",
            place="splits",
            remedy="Add attempts on more levels" + (", or use fewer folds" if params.folds else ""),
        )
    if params.folds is None:
        boundary = _first_held_out(levels, params)
        return {MAIN_SPLIT: Split(levels[:boundary], levels[boundary:])}

    members = defaultdict(list)
    for level in sorted(levels, key=lambda level: stable_hash(seed, "folds", level)):
        members[(bundles or {}).get(level, level)].append(level)
    if len(members) < needed:
        kind = "groups" if params.by_group else "levels that differ"
        problem = f"{needed} folds need as many {kind}, and there are {len(members)}"
        raise LevelcastError(problem, place="splits", remedy="Use fewer folds")
    folds: list[set[str]] = [set() for _ in range(needed)]
    for bundle in sorted(members.values(), key=len, reverse=True):
        min(folds, key=len).update(bundle)
    splits = {}
    for name, held_out in zip(params.names[:-1], folds, strict=True):
        splits[name] = Split(
            [level for level in levels if level not in held_out],
            [level for level in levels if level in held_out],
        )
    return {**splits, MAIN_SPLIT: Split(levels, [])}


def extend_splits(
    splits: Mapping[str, Split],
    families: Mapping[str, str],
    seed: int,
    bundles: Mapping[str, str] | None = None,
) -> dict[str, Split]:
    """`splits` of the levels that networks know, carried over to all that have been played.

    `families` gives the level that each played version belongs to, and a version goes where its
    level is. A level that networks do not know is held out: by the one split, or by one fold,
    which is that of its bundle.
    """
    known = {*splits[MAIN_SPLIT].train, *splits[MAIN_SPLIT].held_out}
    folds = [name for name in splits if name != MAIN_SPLIT] or [MAIN_SPLIT]
    held_out = {name: set(split.held_out) for name, split in splits.items()}
    bundles = bundles or {}
    homes = {bundles.get(level, level): name for name in folds for level in held_out[name]}
    for level in (unknown := set(families.values()) - known):
        bundle = bundles.get(level, level)
        drawn = folds[stable_hash(seed, "folds", bundle) % len(folds)]
        held_out[homes.get(bundle, drawn)].add(level)
    return {
        name: Split(
            [version for version, level in families.items() if level not in levels],
            [version for version, level in families.items() if level in levels],
            [each for each, level in families.items() if level in unknown and level not in levels],
        )
        for name, levels in held_out.items()
    }


def split_named(splits: Mapping[str, Split], name: str) -> Split:
    """One of `splits`, or an inner one, which holds out what both of its folds do."""
    parents = [splits[part] for part in parents_of(name)]
    held_out = [level for parent in parents for level in parent.held_out]
    return Split([level for level in parents[0].train if level not in held_out], held_out)


def _first_held_out(levels: list[str], params: SplitParams) -> int:
    if params.first_held_out is None:
        count = min(max(round(len(levels) * params.held_out), 1), len(levels) - 1)
        return len(levels) - count
    if params.first_held_out not in levels[1:]:
        raise LevelcastError(
            f"{params.first_held_out!r} is not a played level with others before it",
            place="splits.first_held_out",
            remedy=suggest(params.first_held_out, levels[1:]),
        )
    return levels.index(params.first_held_out)
