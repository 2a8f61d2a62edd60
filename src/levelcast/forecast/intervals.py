"""Where intervals end, by the errors of forecasts for levels that were not learnt from.

It is conformal prediction. The errors are quantile residuals under the calibration's beta-binomial,
so an interval keeps that shape, which is narrow near 0 and 1, and only its two ends move.
"""

import numpy as np
from scipy import stats

TRUSTED_AFTER = 100  # residuals, at which their own quantiles count as much as their spread
RECENT = 100  # levels, since players and designs drift
_EARLIER_WEIGHT = 3  # in levels: what the training levels' residuals count for among later ones


def cuts_from(residuals: np.ndarray, coverage: float) -> tuple[float, float]:
    """The residuals between which a new level will fall, if it is like the levels of these.

    Few residuals show only a spread. Many show a skew and heavy tails too.
    """
    count, tail = len(residuals), (1 - coverage) / 2
    normal = np.array([-1, 1]) * _half_width(np.sum(residuals**2) + 1, count + 1, coverage)
    own = np.quantile(residuals, [tail, 1 - tail], method="weibull")
    low, high = normal + (own - normal) * count / (count + TRUSTED_AFTER)
    return float(low), float(high)


def cuts_in_turn(later: np.ndarray, training: np.ndarray, coverage: float) -> np.ndarray:
    """Rolling-origin cuts, (later + 1, 2): each level's from those before it, then the next's.

    They are symmetric, since a calibration that is fitted again loses its bias.

    Args:
        later: The residuals of the held-out levels, in the order of play.
        training: Those of the training levels, which look too good to count for much.
    """
    earlier = _EARLIER_WEIGHT * max(float(np.mean(training[-RECENT:] ** 2)), 1)
    widths = []
    for end in range(len(later) + 1):
        recent = np.abs(later[max(end - RECENT, 0) : end])
        count = len(recent)
        normal = _half_width(earlier + np.sum(recent**2), _EARLIER_WEIGHT + count, coverage)
        own = np.quantile(recent, coverage, method="weibull") if count else normal
        widths.append(normal + (own - normal) * count / (count + TRUSTED_AFTER))
    return np.outer(widths, [-1, 1])


def _half_width(squares: float, count: int, coverage: float) -> float:
    """Student's, for one more of `count` normal values about zero."""
    return float(stats.t.ppf((1 + coverage) / 2, count) * np.sqrt(squares / count))
