"""The figures that Eisen published, from Candy Crush Saga's real players. None is ours."""

from typing import NamedTuple

RANDOM_MOVE = 0.1667  # the accuracy of a random legal move on his players' data

# Table 4.2: the best validation accuracy on moves that MCTS played.
ARCHITECTURES = {
    "ReLUFCDropout": 0.2572,
    "ReLUAvgPool": 0.2859,
    "ELUAvgPool": 0.3235,
    "ResELUAvgPool": 0.3001,
}

# Table 4.3: one run's validation and test accuracy, and the latter's deviation over five.
QUARTILE = {"all": (0.4660, 0.4651, 0.00092), "best": (0.4771, 0.4757, 0.00082)}

# Section 4.2: the differences between two agents' rates at 100 attempts, summed over 231 levels.
SUMMED_DIFFERENCES = {"MCTS − UDS-CNN": 25.84, "MCTS − FDS-CNN": 24.95, "UDS-CNN − FDS-CNN": -0.89}


class Row(NamedTuple):
    """Tables 4.4 to 4.7 and section 4.3.1. Errors are of the linear part, the mean part and all."""

    agent: str
    attempts: int
    minutes: int  # on 36 CPUs
    levels: tuple[int, int, int, int]  # linear, mean, never won, total
    r2: float
    anderson_darling_p: float | None  # None where he says only that it is close to 0
    mean_part: tuple[float, float, float]  # mean, deviation, standard error
    mae: tuple[float, float, float]
    rmse: tuple[float, float, float]


# fmt: off
TRIALS = (
    Row("MCTS", 100, 5250, (220, 11, 11, 231), 0.53, 0.67,
        (-1.18, 0.47, 0.15), (0.21, 0.36, 0.22), (0.26, 0.47, 0.28)),
    Row("UDS-CNN", 100, 105, (192, 39, 39, 231), 0.75, 0.52,
        (-1.33, 0.33, 0.05), (0.14, 0.25, 0.16), (0.18, 0.33, 0.21)),
    Row("FDS-CNN", 100, 99, (195, 36, 36, 231), 0.76, 0.35,
        (-1.30, 0.35, 0.06), (0.14, 0.27, 0.16), (0.18, 0.35, 0.22)),
    Row("UDS-CNN", 1000, 1052, (191, 40, 12, 231), 0.82, None,
        (-1.32, 0.33, 0.05), (0.11, 0.26, 0.14), (0.15, 0.33, 0.20)),
    Row("FDS-CNN", 1000, 992, (195, 36, 11, 231), 0.83, None,
        (-1.33, 0.35, 0.06), (0.11, 0.28, 0.14), (0.15, 0.35, 0.20)),
)
# fmt: on
