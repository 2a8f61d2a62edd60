"""Hashes of content. Dates, and where the study or the package lies, do not enter them."""

import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[2]


def digest_value(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def digest_path(path: Path) -> str | None:
    """Of a file, or of the names and content of a folder's visible files; None if absent."""
    if path.is_dir():
        return digest_value(_digest_files(path))
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest_source() -> dict[str, str | None]:
    """Every module and template of levelcast, by its path inside the package."""
    return _digest_files(PACKAGE)


def in_use(source: dict[str, str | None]) -> dict[str, str | None]:
    """The modules of `source` that this process has imported, and their packages' other files."""
    files = (getattr(module, "__file__", None) for module in _own_modules())
    modules = {Path(file).relative_to(PACKAGE) for file in files if file}

    def used(path: Path) -> bool:
        if path.suffix == ".py":
            return path in modules
        markers = (folder / "__init__.py" for folder in path.parents)
        return next(marker for marker in markers if marker.as_posix() in source) in modules

    return {name: digest for name, digest in source.items() if used(Path(name))}


def _own_modules() -> list[object]:
    return [
        module for name, module in sys.modules.copy().items() if name.split(".")[0] == "levelcast"
    ]


def _digest_files(root: Path) -> dict[str, str | None]:
    digests = {}
    for folder, folders, files in os.walk(root, followlinks=True):
        folders[:] = filter(_visible, folders)
        for path in (Path(folder, name) for name in filter(_visible, files)):
            digests[path.relative_to(root).as_posix()] = digest_path(path)
    return dict(sorted(digests.items()))


def _visible(name: str) -> bool:
    return not name.startswith(".") and name != "__pycache__"
