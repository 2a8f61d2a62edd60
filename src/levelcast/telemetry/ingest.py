"""From a studio's raw files to checked, versioned tables."""

from collections.abc import Collection, Mapping
from pathlib import Path

from levelcast.core.files import atomic
from levelcast.games.interface import Game, Level
from levelcast.telemetry.examination import Outputs, examine, whole_logs
from levelcast.telemetry.layout import INFERRED, TableLayout
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.quality.page import write_report
from levelcast.telemetry.quality.params import USUAL_LIMITS, QualityParams
from levelcast.telemetry.quality.report import stop_if_too_faulty, warnings_of
from levelcast.telemetry.rates import unrated_levels
from levelcast.telemetry.study import Assign, Study
from levelcast.telemetry.tables import write_table


def ingest(
    game: Game,
    levels: Mapping[str, Level],
    raw: Path,
    target: Path,
    params: TelemetryParams,
    *,
    layout: TableLayout = INFERRED,
    quality: QualityParams = USUAL_LIMITS,
    left_out: Collection[str] = (),
    assign: Assign | None = None,
    recordings: Path | None = None,
    synthetic: bool = False,
) -> list[str]:
    """Write `attempts.parquet`, `rates.parquet`, `moves/` and the report, and return warnings.

    Nothing in `target` is replaced if a file cannot be read, or if a kind of fault is over its
    limit, which raises `FaultyDataError`. `Study` explains the last four arguments.
    """
    study = Study(game, levels, params, quality, left_out, assign, recordings, synthetic)
    logs = whole_logs(game, raw, layout)
    with atomic(target / "moves") as moves, atomic(target / "attempts.parquet") as attempts:
        moves.mkdir()
        totals, report = examine(study, logs, moves, Outputs(attempts, moves))
        stop_if_too_faulty(report, raw)
    write_table(totals.rates(), target / "rates.parquet")
    write_report(report, target)
    return [*report["notes"], *warnings_of(report["findings"]), *unrated_levels(totals.by_level())]
