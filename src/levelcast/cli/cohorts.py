"""`levelcast cohorts`."""

from pathlib import Path

from levelcast.cli.output import Row, complain
from levelcast.cli.table_settings import TableSettings
from levelcast.core.errors import LevelcastError
from levelcast.players.changes import changed_levels
from levelcast.players.cohorts import find_cohorts
from levelcast.players.histories import read_histories
from levelcast.players.params import CohortParams
from levelcast.telemetry.pseudonyms import with_pseudonyms, write_attempts
from levelcast.telemetry.rates import some_levels


def cohorts_of_table(
    table: Path, settings: TableSettings, *, count: int | None, played_share: float
) -> list[Row]:
    if not 0 < played_share <= 1:
        raise LevelcastError(
            f"{played_share:g} is not a share of the levels",
            place="--played-share",
            remedy="Give a number above 0, and 1 at most",
        )
    params = CohortParams(count=count or "elbow", played_share=played_share)
    with settings.judged(table) as judged:
        db = judged.attempts.table.db
        attempts = db.folder / "attempts.parquet"
        write_attempts(db, with_pseudonyms(db, judged.rows), attempts, has_time=False)
        if changed := set(changed_levels(attempts, params.most_change)):
            complain("warning", f"Left out, as their rates changed much: {some_levels(changed)}.")
        levels = [rate.level for rate in judged.rates if rate.level not in changed]
        summary = find_cohorts(read_histories(attempts, levels), [], params, seed=0).summary
    if summary["lack"]:
        raise LevelcastError(summary["lack"], file=table)
    if summary["note"]:
        complain("warning", summary["note"])
    if summary["clustered"] < summary["players"]:
        complain(
            "warning",
            f"The cohorts hold {summary['clustered']:,} of the {summary['players']:,} players: "
            f"those who tried at least {summary['levels_needed']:,} levels.",
        )
    return [
        {"cohort": cohort["name"]} | {key: cohort[key] for key in ("players", "share", "rate")}
        for cohort in summary["cohorts"]
    ]
