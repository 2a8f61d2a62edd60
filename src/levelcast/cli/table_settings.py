"""What the commands that read tables take from params.yaml, where there is one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from levelcast.cli.output import complain
from levelcast.core.documents import read_yaml, validate
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.quality.params import QualityParams
from levelcast.telemetry.rates import Judged, judge_file

_PARAMS = Path("params.yaml")


class _Data(BaseModel):
    folder: Path = Path("data/raw")
    last_level: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None


class TableSettings(BaseModel):
    """The file's other keys are the workflow's to check."""

    study: str | None = None
    game: str | None = None
    data: _Data = _Data()
    tables: TableLayout = TableLayout()
    quality: QualityParams = QualityParams()
    telemetry: TelemetryParams = TelemetryParams()

    @contextmanager
    def judged(
        self, table: Path, params: TelemetryParams | None = None, *, label: str = ""
    ) -> Iterator[Judged]:
        """A table's attempts, after saying how it was read. A `label` precedes each warning."""
        with judge_file(table, params, self.tables, self.quality) as judged:
            complain("note", judged.attempts.reading)
            for warning in judged.warnings:
                complain("warning", label + warning)
            yield judged


def read_settings() -> TableSettings:
    found = read_yaml(_PARAMS) if _PARAMS.is_file() else {}
    given = {key: value for key, value in found.items() if value is not None}
    return validate(TableSettings, given, file=_PARAMS)
