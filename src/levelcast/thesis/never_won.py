"""What the levels that an agent never wins have in common (the thesis's section 5.5.2)."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests


@dataclass(frozen=True)
class Trait:
    """never_won, others: the share of levels with an element, or a feature's mean."""

    name: str
    kind: Literal["element", "feature"]
    never_won: float
    others: float
    p: float
    corrected_p: float = 1.0


def shared_traits(
    never_won: Mapping[str, bool],
    elements: Mapping[str, Collection[str]],
    features: Mapping[str, Mapping[str, float]],
) -> list[Trait]:
    """Every trait that varies, the most telling first, with Holm's correction over them all.

    Each argument is keyed by level. `elements` or `features` is empty if the game has none.
    """
    lost = np.array(list(never_won.values()), bool)
    if lost.all() or not lost.any():
        return []
    traits = [
        *_elements(lost, [elements.get(level, ()) for level in never_won]),
        *_features(lost, [features.get(level, {}) for level in never_won]),
    ]
    if not traits:
        return []
    traits.sort(key=lambda trait: (trait.p, trait.name))
    corrected = multipletests([trait.p for trait in traits], method="holm")[1]
    return [replace(each, corrected_p=float(p)) for each, p in zip(traits, corrected, strict=True)]


def _elements(lost: np.ndarray, levels: list[Collection[str]]) -> Iterator[Trait]:
    for name in set().union(*levels):
        has = np.array([name in level for level in levels])
        if not has.all():
            table = [[(side & has).sum(), (side & ~has).sum()] for side in (lost, ~lost)]
            shares = float(has[lost].mean()), float(has[~lost].mean())
            yield Trait(name, "element", *shares, float(stats.fisher_exact(table).pvalue))


def _features(lost: np.ndarray, levels: list[Mapping[str, float]]) -> Iterator[Trait]:
    for name in levels[0]:
        values = np.array([level[name] for level in levels], float)
        if np.isfinite(values).all() and np.ptp(values):
            means = float(values[lost].mean()), float(values[~lost].mean())
            test = stats.mannwhitneyu(values[lost], values[~lost])
            yield Trait(name, "feature", *means, float(test.pvalue))
