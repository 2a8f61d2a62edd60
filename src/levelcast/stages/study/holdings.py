"""What a study knows of its players, as far as can be told before any job has run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from levelcast.stages.study.params import Params
from levelcast.telemetry.sources import find_table, table_parts


@dataclass(frozen=True)
class Holdings:
    """Each is the reason why the study has none, or else None."""

    no_attempts: str | None = None
    no_moves: str | None = None

    @classmethod
    def of(cls, params: Params) -> Self:
        data = params.data
        if data.source != "files":
            return cls()
        attempts, moves = (_has_table(params, name) for name in ("attempts", "moves"))
        # Moves without their attempts are a slip, which `ingest` reports.
        if not attempts and not moves:
            reason = f"{data.folder} holds no table of players' attempts"
            return cls(reason, reason)
        if not moves and not data.studio:
            return cls(no_moves=f"{data.folder} holds no table of players' moves")
        return cls()


def _has_table(params: Params, name: str) -> bool:
    table = find_table(Path(params.data.folder), name, layout=params.tables)
    return bool(table and table_parts(table))
