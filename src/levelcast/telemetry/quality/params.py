"""`quality` in params.yaml."""

from typing import Annotated

from pydantic import Field, NonNegativeInt

from levelcast.core.documents import Model

Limit = Annotated[float, Field(ge=0, le=1)] | None


class QualityParams(Model):
    """For each kind of finding, the share above which a run stops. With None it never does."""

    duplicate_attempts: Limit = 0.01
    duplicate_events: Limit = None
    unfinished_attempts: Limit = None
    missing_levels: Limit = None
    more_wins_than_attempts: Limit = 0.05
    impossible_levels: Limit = 0.01
    no_attempts: Limit = None
    unknown_levels: Limit = 0.01
    edited_levels: Limit = None
    orphan_moves: Limit = 0.01
    duplicate_moves: Limit = 0.01
    illegal_moves: Limit = 0.01
    moves_past_limit: Limit = None
    missing_steps: Limit = 0.05
    unreplayable_moves: Limit = 0.05
    truncated_attempts: Limit = None
    wrong_outcomes: Limit = None

    unplayed_levels: Limit = None
    few_attempts: Limit = None
    few_moves: Limit = None
    fewest_attempts: NonNegativeInt = 100  # that count, on a level
    fewest_moves: NonNegativeInt = 500  # that can be learnt from, on a level

    def limit(self, kind: str) -> float | None:
        """What is left out by design has no limit."""
        return getattr(self, kind, None)

    def tolerating(self, share: float | None) -> "QualityParams":
        """These parameters, with every limit raised to `share`."""
        if share is None:
            return self
        lower = [name for name, limit in self if isinstance(limit, float) and limit < share]
        return self.model_copy(update=dict.fromkeys(lower, share))


USUAL_LIMITS = QualityParams()
