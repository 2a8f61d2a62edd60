"""Readable names for cohorts, from how high their centroids lie and how they slope."""

import numpy as np

_LEAST_SPREAD = 0.2  # in z-scores: smaller differences earn no adjective
_RANKS = {2: ("lower", "upper"), 3: ("lower", "middle", "upper")}


def trends(centroids: np.ndarray) -> np.ndarray:
    """How far a straight line through each centroid rises from the first level to the last."""
    return np.polyfit(np.linspace(0, 1, centroids.shape[1]), centroids.T.astype(float), 1)[0]


def name_cohorts(centroids: np.ndarray, spread: float) -> list[str]:
    """`centroids` come weakest first. `spread` is the standard deviation of players' means."""
    unit = max(spread, _LEAST_SPREAD)
    heights, rises = centroids.mean(axis=1) / unit, trends(centroids) / unit
    plain = [_describe(height, rise) for height, rise in zip(heights, rises, strict=True)]
    return [
        _ranked(name, plain[:index].count(name), plain.count(name))
        for index, name in enumerate(plain)
    ]


def _describe(height: float, rise: float) -> str:
    standing = "struggling" if height < -0.5 else "strong" if height > 0.5 else "average"
    if abs(rise) <= 1:
        return standing
    trend = "improving" if rise > 0 else "declining"
    return trend if standing == "average" else f"{trend}-{standing}"


def _ranked(name: str, rank: int, namesakes: int) -> str:
    if namesakes == 1:
        return name
    return f"{_RANKS[namesakes][rank]}-{name}" if namesakes in _RANKS else f"{name}-{rank + 1}"
