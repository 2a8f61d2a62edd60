"""A pack's forecasts in a terminal, laid out for 80 columns."""

from levelcast.cli.output import Row, print_table, print_warnings

_HEADINGS = ("level", "rate", "interval", "attempts\nper win", "near\nmisses", "shuffles", "flags")
_COHORTS_ABREAST = 3
_FLAGS = {"below": "hard", "above": "easy"}


def print_pack(rows: list[Row]) -> None:
    lines = [[row["level"], *_cells(row)] for row in rows]
    print_table(_HEADINGS, lines, words=("level", "flags"))
    rows = [row for row in rows if "error" not in row]
    cohorts = list(rows[0]["cohorts"]) if rows else []
    for start in range(0, len(cohorts), _COHORTS_ABREAST):
        names = cohorts[start : start + _COHORTS_ABREAST]
        lines = [[row["level"], *(_cohort(row["cohorts"][name]) for name in names)] for row in rows]
        print()
        print_table(("by cohort", *names), lines, words=("by cohort",))
    print_warnings([(row["level"], row["warnings"]) for row in rows])


def interval(estimate: Row) -> str:
    return f"{100 * estimate['low']:.0f}–{estimate['high']:.0%}"


def _cells(row: Row) -> list[str]:
    if "error" in row:
        return [*"–" * 5, "error"]
    flags = ["spike" if row["spike"] else None, _FLAGS.get(row.get("band", ""))]
    return [
        f"{row['rate']:.1%}",
        interval(row),
        f"{row['attempts_per_win']:,.1f}",
        "–" if row["near_misses"] is None else f"{row['near_misses']:.0%}",
        f"{row['shuffles']:.2f}",
        " ".join(filter(None, flags)),
    ]


def _cohort(estimate: Row) -> str:
    return f"{estimate['rate']:.0%} {f'({interval(estimate)})':>9}"
