"""How cells are written down, whatever the game."""

CELL_COLUMNS = ("from_row", "from_column", "to_row", "to_column")
"""A move, in a table."""


def cell_name(row: int, column: int) -> str:
    """As in a spreadsheet: A1 is at the top left, and B1 to its right."""
    return f"{column_name(column)}{row + 1}"


def column_name(column: int) -> str:
    rounds, letter = divmod(column, 26)
    return (column_name(rounds - 1) if rounds else "") + chr(ord("A") + letter)
