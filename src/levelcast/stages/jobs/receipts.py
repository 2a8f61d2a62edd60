"""The record of what an output was made from. It travels with the output, through DVC too."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from levelcast.core.files import write_json


@dataclass(frozen=True)
class Receipt:
    """`params` holds values by dotted key; `source` and `inputs` hold digests by relative path."""

    params: dict[str, Any]
    source: dict[str, str | None]
    inputs: dict[str, str | None]
    output: str | None
    seconds: float

    def why_outdated(self, params: dict[str, Any], source: dict[str, str | None]) -> str | None:
        """The first parameter or module that the job used and that has changed since."""
        for key, value in self.params.items():
            if look_up(params, key) != value:
                return f"parameter {key} changed"
        for name, digest in self.source.items():
            if source.get(name) != digest:
                return f"source {name} changed"
        return None


def receipt_path(output: Path) -> Path:
    """Inside a folder, so that the two appear together; beside a file."""
    if output.is_dir():
        return output / ".receipt.json"
    return output.with_name(f".{output.name}.receipt.json")


def write_receipt(path: Path, receipt: Receipt) -> None:
    write_json(path, asdict(receipt))


def read_receipt(output: Path) -> Receipt | None:
    """None where the receipt is absent or unreadable, which only means more work."""
    try:
        return Receipt(**json.loads(receipt_path(output).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def look_up(params: dict[str, Any], key: str) -> Any:
    """The value at a dotted key, or None."""
    value: Any = params
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value
