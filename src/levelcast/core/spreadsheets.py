"""CSV that no spreadsheet runs as a formula. Every CSV that levelcast writes comes from here."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from levelcast.core.files import write_text

if TYPE_CHECKING:
    import pandas as pd

_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20"  # and their full-width forms
# Where the decimal mark is a comma, a spreadsheet starts a new cell at each semicolon, even one
# inside our quotes.
_BEFORE_FORMULA = re.compile(f'(?:^|(?<=;))(?=[ "]*[{_SIGNS}])')
_GUARD = re.compile(f"""(?:^|(?<=;))'(?=[ "]*[{_SIGNS}])""")


def csv_text(frame: "pd.DataFrame", *, float_format: str | None = None) -> str:
    """The frame without its index. Numbers stay numbers, and text is made `inert`."""
    safe = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufM":
            cells = column.to_numpy(object, copy=True)  # `map` would turn counts into floats
            present = column.notna().to_numpy()
            cells[present] = [_cell(value) for value in cells[present]]
            safe.isetitem(position, cells)
    header = [inert(str(name)) for name in frame.columns]
    return safe.to_csv(
        index=False, header=header or False, float_format=float_format, lineterminator="\n"
    )


def write_csv(frame: "pd.DataFrame", path: Path, *, float_format: str | None = None) -> None:
    write_text(path, csv_text(frame, float_format=float_format))


def inert(text: str) -> str:
    """`text` on one line, with an apostrophe wherever a formula could start."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return _BEFORE_FORMULA.sub("'", text)


def unguarded(text: str) -> str:
    """`text` without the apostrophes that `inert` puts in, so that our own CSV reads back."""
    return _GUARD.sub("", text) if "'" in text else text


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float) else inert(str(value))
