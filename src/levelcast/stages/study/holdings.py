"""What a study knows of its players, as far as can be told before any job has run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from levelcast.core.errors import LevelcastError
from levelcast.stages.study.params import DataParams, Params
from levelcast.telemetry.reading.finding import find_table, table_parts

_LOGS = ("attempts", "moves")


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
        attempts, moves = (_filled(Path(data.folder), name) for name in _LOGS)
        # Moves without their attempts are a slip, which `ingest` reports.
        if not attempts and not moves:
            reason = f"{data.folder} holds no table of players' attempts"
            return cls(reason, reason)
        if not moves and not data.studio:
            return cls(no_moves=f"{data.folder} holds no table of players' moves")
        return cls()


def log_tables(folder: Path) -> list[Path]:
    """The files, or folders of parts, that hold players' logs."""
    return [table for name in _LOGS for table in _filled(folder, name)]


def refuse_unused_files(data: DataParams) -> None:
    """Someone who has put files in `data.folder` expects results that rest on them."""
    if data.ignore_files or data.source in ("files", "import"):
        return
    unused = log_tables(Path(data.folder))
    levels = Path(data.folder, "levels")
    if data.source == "synthetic" and levels.is_dir() and table_parts(levels):
        unused.append(levels)
    if unused:
        raise LevelcastError(
            f"is {data.source}, so {unused[0].as_posix()} would not be used",
            place="data.source",
            remedy="Set it to files. For synthetic players instead, set data.ignore_files to true",
        )


def _filled(folder: Path, name: str) -> list[Path]:
    return [path for path in find_table(folder, name) if table_parts(path)]
