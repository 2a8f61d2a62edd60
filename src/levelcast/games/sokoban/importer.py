"""The Cognitive Tools Lab's pass rates from sokobanonline.com, as levels, attempts and groups.

Its other columns come from the players or from the lab's solver, so they are never read.
"""

import io
import re
from collections import Counter
from pathlib import Path

import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text, write_csv, write_text
from levelcast.games.sokoban.level import parse_board

PUBLISHED = "full_sokobanonline_df.csv"
_COLUMNS = {
    "Collection_Name": str,
    "Level_Name": str,
    "layout": str,
    "num_played": int,
    "num_solved": int,
}
_REMEDY = "Put the published file there, or delete this one to have it downloaded"


def import_study(source: Path, target: Path) -> None:
    """`target` receives `levels/`, `attempts.csv` and `features.csv`."""
    file, names, rows = source / PUBLISHED, Counter[str](), []
    try:
        text = io.StringIO(read_text(file))
        table = pd.read_csv(text, usecols=list(_COLUMNS), dtype=_COLUMNS, na_filter=False)
    except ValueError as error:
        raise LevelcastError(f"cannot be read ({error})", file=file, remedy=_REMEDY) from None
    for number, (group, title, layout, played, solved) in enumerate(table[[*_COLUMNS]].values, 1):
        name = re.sub(r"\W+", "-", f"{group} {title}".lower()).strip("-")[:100]
        names[name] += 1  # two authors' collections may share a name
        name += f"_{names[name]}" * (names[name] > 1)
        board = re.findall(r"'([^']*)'", layout) or [""]
        try:
            parse_board(name, board)
        except LevelcastError as error:
            place = f"row {number}"
            raise LevelcastError(error.problem, file=file, place=place, remedy=_REMEDY) from None
        write_text(target / "levels" / f"{name}.xsb", "\n".join(board) + "\n")
        rows.append((name, played, solved, group))
    found = pd.DataFrame(rows, columns=["level", "attempts", "wins", "group"])
    write_csv(found[["level", "attempts", "wins"]], target / "attempts.csv")
    write_csv(found[["level", "group"]], target / "features.csv")
