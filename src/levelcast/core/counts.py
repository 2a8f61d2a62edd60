"""How much work a setting may ask for. docs/limits.md sets each figure beside real use."""

from typing import Annotated

from pydantic import Field

MOST_ATTEMPTS = 1_000_000
MOST_BATCH = 10_000
MOST_COHORTS = 100

Attempts = Annotated[int, Field(gt=0, le=MOST_ATTEMPTS)]  # at one level
PlayBatch = Annotated[int, Field(gt=0, le=MOST_BATCH)]  # attempts played at once
Overtime = Annotated[int, Field(ge=0, le=1000)]
Simulations = Annotated[int, Field(gt=0, le=10_000)]  # for each move
Refills = Annotated[int, Field(gt=0, le=1000)]
Levels = Annotated[int, Field(gt=0, le=100_000)]
Clusters = Annotated[int, Field(ge=2, le=MOST_COHORTS)]
TrainingBatch = Annotated[int, Field(gt=0, le=100_000)]
Epochs = Annotated[int, Field(gt=0, le=10_000)]
