"""Keeping players' logs out of Git, and a real study's ledger in it."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from levelcast.core.errors import LevelcastError
from levelcast.stages.study.holdings import log_tables
from levelcast.stages.study.own_game import GAME_FOLDER

DATA = Path("data")
_HEADING = "# Players' data stays out of Git; DVC's pointers to it go in."
# Git and DVC look for pointers only in folders that are not ignored. With * in place of ?*, DVC
# would take the folder itself for ignored.
_ALL_BUT_POINTERS = ("{}/**/?*", "!{}/**/?*/", "!{}/**/*.dvc", "!{}/**/.git*", "!{}/README.md")


def ignore_data(study: Path, folder: Path) -> list[str]:
    """Have Git ignore `data/` and `folder`, which is `data.folder`. Returns the files changed.

    The lines go into files above the data, since nothing is ever written among users' tables.
    """
    root, place, wanted = study.resolve(), (study / folder).resolve(), {}
    if not (study / DATA).is_symlink():  # which Git does not follow
        wanted[f"{DATA}/.gitignore"] = [line.format("") for line in _ALL_BUT_POINTERS]
    if place in (root, root / GAME_FOLDER):  # which hold much that Git must keep
        wanted[".gitignore"] = [_pattern(table.relative_to(root)) for table in log_tables(place)]
    elif place.is_relative_to(root) and not place.is_relative_to(root / DATA):
        prefix = _pattern(place.relative_to(root))
        wanted[".gitignore"] = [line.format(prefix) for line in _ALL_BUT_POINTERS]
    return [name for name, lines in wanted.items() if _add_lines(study / name, _HEADING, lines)]


def refuse_logs_bound_for_git(folder: Path) -> None:
    """Ignoring a file has no effect once Git tracks it, so its changes would be committed."""
    if not shutil.which("git"):
        return
    for table in log_tables(folder):
        command = ["git", "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]
        command += ["--", f":(literal){table}", ":!*/.git*"]
        changes = subprocess.run(command, capture_output=True).stdout.splitlines()
        if any(b"D" not in change[:2] for change in changes):
            raise LevelcastError(
                "is tracked by Git, so the next commit would hold players' raw logs",
                file=table,
                remedy=f'Run `git rm -rf --cached "{table}"`, which leaves the files where they '
                "are, and share them with `dvc add`",
            )


def keep_ledger(name: str) -> None:
    """A checkout ignores the presets' ledgers by name, which a real study may have kept."""
    file = Path("ledger/.gitignore")
    if f"/{name}/" in _lines_of(file):
        _add_lines(file, "# This study has real players.", [f"!/{name}/"])


def _pattern(path: Path) -> str:
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path.as_posix())


def _lines_of(file: Path) -> list[str]:
    return file.read_text("utf-8", "replace").splitlines() if file.is_file() else []


def _add_lines(file: Path, heading: str, lines: Sequence[str]) -> bool:
    """Whether the file lacked any. All are added, since their order matters."""
    if set(lines) <= set(_lines_of(file)):
        return False
    try:
        file.parent.mkdir(exist_ok=True)
        with file.open("a", encoding="utf-8", newline="\n") as output:
            output.write("\n".join(["", heading, *lines, ""]))
    except OSError as error:
        raise LevelcastError(
            f"cannot be added to ({error.strerror})",
            file=file,
            remedy=f"Add these lines, so that Git keeps the right files: {', '.join(lines)}",
        ) from None
    return True
