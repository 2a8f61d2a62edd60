"""From a studio's raw files to checked, versioned tables."""

from collections.abc import Collection, Mapping
from pathlib import Path

from levelcast.core.files import atomic
from levelcast.games.interface import Game, Level
from levelcast.telemetry.examination import Assign, Study, examine, whole_logs
from levelcast.telemetry.layout import INFERRED, TableLayout
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.quality.page import write_report
from levelcast.telemetry.quality.params import USUAL_LIMITS, QualityParams
from levelcast.telemetry.quality.report import stop_if_too_faulty, warnings_of
from levelcast.telemetry.rates import pass_rates, unrated_levels
from levelcast.telemetry.tables import write_arrow, write_table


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
    with atomic(target / "moves") as draft:
        draft.mkdir()
        attempts, report = examine(
            study, logs, draft, lambda name, moves: write_arrow(moves, draft / f"{name}.parquet")
        )
        stop_if_too_faulty(report, raw)
        rates = pass_rates(attempts, logs.attempts.path)
    write_table(attempts, target / "attempts.parquet")
    write_table(rates, target / "rates.parquet")
    write_report(report, target)
    return [*report["notes"], *warnings_of(report["findings"]), *unrated_levels(attempts)]
