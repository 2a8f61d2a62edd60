"""A forecaster as an MLflow model. MLflow stores this file with it, so nothing is pickled."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from levelcast import forecast_level, load_forecaster, load_level


class ForecasterModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.forecaster = load_forecaster(context.artifacts["forecaster"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """Forecasts levels as `levelcast forecast` does.

        Args:
            model_input: The paths of level files, as a list or as one column.

        Returns:
            A row for each: `level`, `rate`, `low`, `high` and `warnings`. A forecaster that only
            ranks gives `difficulty` in place of the rate and its interval.
        """
        forecaster, rows = self.forecaster, []
        figures = ["difficulty"] if forecaster.only_ranks else ["rate", "low", "high"]
        for path in np.ravel(model_input):
            level = load_level(Path(path), forecaster.game.name)
            ranks = forecaster.only_ranks
            rows.append(
                vars(forecaster.rank(level) if ranks else forecast_level(level, forecaster))
            )
        return pd.DataFrame(rows, columns=["level", *figures, "warnings"])


set_model(ForecasterModel())
