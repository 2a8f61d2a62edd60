"""Nothing that ingestion writes may lead back to a studio's ids."""

import pandas as pd
from telemetry.walk import Corridor, Walk, moves_along, write_moves

from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry
from levelcast.telemetry.params import QualityParams
from levelcast.telemetry.tables import read_table

LEVELS = {"8": Corridor("8")}


def export(first_id, players=range(60)):
    """Each player loses and then wins. The first row is repeated, so the report has an example."""
    rows = [
        {
            "attempt": f"{first_id + player}-{won}",
            "player": first_id + player,
            "level": "8",
            "won": won,
            "time": 1_735_689_600 + 100 * player + won,
        }
        for player in players
        for won in (0, 1)
    ]
    return pd.DataFrame([*rows, rows[0]])


def ingested(attempts, folder):
    folder.mkdir()
    attempts.to_csv(folder / "attempts.csv", index=False)
    winners = attempts.attempt[attempts.won == 1].unique()
    moves = [move for attempt in winners for move in moves_along(attempt, [0, 1, 2, 3])]
    write_moves(moves, folder / "moves.parquet")
    ingest_telemetry(
        IngestConfig(Walk(), LEVELS, quality=QualityParams(duplicate_attempts=0.1)),
        folder,
        folder / "out",
    )
    return folder / "out"


def test_results_are_the_same_whatever_the_ids(tmp_path):
    """So no guess at an id can be confirmed, as it could be against any hash without a key."""
    one, other = (ingested(export(first), tmp_path / str(first)) for first in (70_001, 93_001))
    files = [path.relative_to(one) for path in one.rglob("*") if path.is_file()]
    assert {"attempts.parquet", "8.parquet", "quality.json"} <= {path.name for path in files}
    for file in files:
        assert (one / file).read_bytes() == (other / file).read_bytes(), file


def test_later_telemetry_and_the_order_of_rows_change_no_earlier_pseudonym(tmp_path):
    def stored(attempts, name):
        table = read_table(ingested(attempts, tmp_path / name) / "attempts.parquet")
        return table.sort_values("time")[["attempt", "player"]].to_numpy().tolist()

    earlier = stored(export(70_001, range(30, 60)), "earlier")
    later = export(70_001, range(30, 90)).sample(frac=1, random_state=0)
    assert stored(later, "later")[:60] == earlier
    assert len({player for _, player in earlier}) == 30
