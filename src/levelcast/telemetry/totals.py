"""What is remembered of attempts that pass by in lots."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from levelcast.core.files import natural_order
from levelcast.telemetry.rates import pass_rates


class Distinct:
    """The different ids among all that are added, in order. An empty one is no id."""

    def __init__(self) -> None:
        self._parts = [pa.array([], pa.large_string())]

    def add(self, ids: pd.Series) -> None:
        self._parts.append(pa.array(ids[ids != ""].unique(), pa.large_string()))
        # Merging only when the count has doubled keeps the work in proportion to the ids.
        if sum(map(len, self._parts)) > 2 * len(self._parts[0]):
            self._parts = [self.ids()]

    def ids(self) -> pa.Array:
        return pa.chunked_array(self._parts).unique()


class Totals:
    """Each lot that is added has all the judged attempts on its levels."""

    def __init__(self) -> None:
        self.players = Distinct()
        self._levels: list[pd.DataFrame] = []
        self._rates: list[pd.DataFrame] = []

    def add(self, judged: pd.DataFrame) -> None:
        self._levels.append(judged.groupby(["level", "counted"], as_index=False)["attempts"].sum())
        self.players.add(judged.loc[judged["counted"], "player"])
        if judged.loc[judged["counted"], "attempts"].any():
            self._rates.append(pass_rates(judged, Path()))

    def by_level(self) -> pd.DataFrame:
        """level, counted and attempts."""
        return pd.concat(self._levels, ignore_index=True)

    def rates(self) -> pd.DataFrame:
        """As `pass_rates` would give them for all the lots. Some attempt must have counted."""
        rates = pd.concat(self._rates, ignore_index=True)
        return rates.sort_values("level", key=lambda ids: ids.map(natural_order), ignore_index=True)
