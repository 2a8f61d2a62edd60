"""A folder's order of play and target band, kept in a file beside its levels."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Self

import yaml
from pydantic import Field, model_validator

from levelcast.core.documents import Model, read_yaml, validate
from levelcast.core.files import natural_order, write_text
from levelcast.core.formats import PACK_FORMAT, refuse_other_format

PACK_FILE = ".pack.yaml"  # no reader of levels takes a name that starts with a dot

Band = tuple[float, float]
Rate = Annotated[float, Field(ge=0, le=1)]


class Slot(Model):
    """A place in the order of play, with its level and the pass rates that are wanted there."""

    level: str = Field(coerce_numbers_to_str=True)
    low: Rate | None = None
    high: Rate | None = None

    @model_validator(mode="after")
    def _is_a_band(self) -> Self:
        low, high = self.band or (0, 1)
        if (self.low is None) != (self.high is None) or low >= high:
            raise ValueError("this is no band. Give `low` and a greater `high`, or neither")
        return self

    @property
    def band(self) -> Band | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    @property
    def target(self) -> float | None:
        return None if self.band is None else round(sum(self.band) / 2, 6)

    def holding(self, level: str) -> "Slot":
        return self.model_copy(update={"level": level})


class _PackFile(Model):
    format: int = PACK_FORMAT
    levels: tuple[Slot, ...] = ()


def read_slots(folder: Path) -> list[Slot]:
    """As the file lists them, whether or not their levels are there."""
    if not (file := folder / PACK_FILE).exists():
        return []
    document = read_yaml(file)
    refuse_other_format(document, PACK_FORMAT, file, remedy="")
    slots = validate(_PackFile, document, file=file).levels
    return list({slot.level: slot for slot in slots}.values())


def write_slots(folder: Path, slots: Sequence[Slot]) -> None:
    lines = [f"format: {PACK_FORMAT}", "levels:" if slots else "levels: []"]
    for slot in slots:
        # Quoted and escaped, or a name such as 1e5 or “Ice” would be read as another.
        name = yaml.safe_dump(slot.level, default_style='"', width=math.inf).strip()
        band = f", low: {slot.low}, high: {slot.high}" if slot.band else ""
        lines.append(f"  - {{level: {name}{band}}}")
    write_text(folder / PACK_FILE, "\n".join(lines) + "\n")


def arranged(folder: Path, names: Iterable[str], slots: Sequence[Slot] | None = None) -> list[Slot]:
    """A slot for each of the folder's levels. Any that its file lacks follow, in natural order."""
    unplaced = set(names)
    known = [it for it in (read_slots(folder) if slots is None else slots) if it.level in unplaced]
    unplaced -= {slot.level for slot in known}
    return known + [Slot.model_construct(level=it) for it in sorted(unplaced, key=natural_order)]
