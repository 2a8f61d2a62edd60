"""From a table of attempts to the folder that says who plays: cohorts, traits and the analysis."""

from pathlib import Path

from levelcast.core.files import write_json
from levelcast.players.analysis import analyse_players
from levelcast.players.changes import changed_levels
from levelcast.players.cohorts import find_cohorts
from levelcast.players.histories import read_histories
from levelcast.players.params import CohortParams
from levelcast.players.traits import player_traits
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import write_table


def write_groups(
    attempts: Path,
    split: Split,
    folder: Path,
    params: CohortParams,
    *,
    fewest_levels: int,
    seed: int,
) -> None:
    """Only the cohorts' rates on held-out levels depend on what happened there."""
    changed = changed_levels(attempts, params.most_change)
    histories = read_histories(attempts, [level for level in split.train if level not in changed])
    others = [*(level for level in split.train if level in changed), *split.held_out]
    cohorts = find_cohorts(histories, others, params, seed)
    write_json(folder / "cohorts.json", cohorts.summary | {"changed_levels": changed})
    write_table(cohorts.members, folder / "members.parquet")
    write_table(cohorts.rates, folder / "rates.parquet")
    write_table(player_traits(histories, fewest_levels), folder / "traits.parquet")
    analysis = analyse_players(
        histories, fewest_levels=fewest_levels, most_clusters=params.most, seed=seed
    )
    write_json(folder / "analysis.json", analysis)
