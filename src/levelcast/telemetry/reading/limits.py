"""What no real table exceeds, so that a damaged one is refused before it fills memory."""

from levelcast.core.errors import LevelcastError

MEGABYTE = 1 << 20

LONGEST_LINE = 8 * MEGABYTE  # in characters
MOST_COLUMNS = 2_000
MOST_CELLS = 50_000_000  # in what is read at once: a sheet, or a block of text
DEEPEST_JSON = 20
LARGEST_WORKBOOK = 100 * MEGABYTE
LARGEST_UNPACKED_WORKBOOK = 1024 * MEGABYTE
MOST_EXPANSION = 500  # gzip's utmost is about 1,000, on one byte repeated
ALWAYS_UNPACKED = 32 * MEGABYTE


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise LevelcastError(
            f"has more than {MOST_COLUMNS:,} columns",
            remedy="Export only the columns that levelcast reads",
        )
    if rows * columns > MOST_CELLS:
        raise LevelcastError(
            f"spans more than {MOST_CELLS:,} cells at once, empty ones included",
            remedy="Remove stray cells and unused columns, or export it as Parquet",
        )


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MOST_EXPANSION * packed):
        raise LevelcastError(
            f"unpacks to more than {MOST_EXPANSION} times its size, as no real log does",
            remedy="If you trust it, save it as uncompressed CSV",
        )
