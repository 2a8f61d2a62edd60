"""Which row is the header, and which of our columns each of its names stands for."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.layout import TableLayout, plain_name
from levelcast.telemetry.reading import limits

ROWS_ABOVE_HEADER = 50

# Our name comes first, then each group in turn. Two columns of one group are ambiguous.
ALIASES = {
    "level": ("level_id", "level_number level_num level_no lvl", "level_name"),
    "player": ("player_id user_id", "uid user user_pseudo_id"),
    "attempt": ("attempt_id",),
    "won": ("success", "is_won is_win is_success win passed"),
    "attempts": ("num_attempts n_attempts",),
    "wins": ("num_success num_successes num_wins n_wins",),
    "time": ("timestamp", "dt", "event_timestamp event_time datetime date_time", "date event_date"),
    "step": ("move_index move_number",),
    "seed": ("rng_seed random_seed",),
}


def _key(name: str) -> str:
    """`LEVELID` is `level_id` too. No name is long, but a line of data may be."""
    return plain_name(name[:200]).replace("_", "")


@dataclass(frozen=True)
class Naming:
    """The columns that a reader asks for, and the user's names for them."""

    known: Collection[str]
    layout: TableLayout

    def count_known(self, cells: Sequence[str]) -> int:
        keys = set(map(_key, cells[: limits.MOST_COLUMNS]))
        return sum(not keys.isdisjoint(set().union(*self._groups(ours))) for ours in self.known)

    def header_index(self, rows: Sequence[Sequence[str]]) -> int:
        """The first of the `rows` that has the most known names."""
        counts = [self.count_known(row) for row in rows]
        if not any(counts):
            raise LevelcastError(
                f"has no header that names any of {', '.join(list(self.known)[:4])}",
                remedy=f"Add one, or give your names {mapping_advice(next(iter(self.known)))}",
            )
        index = counts.index(max(counts))
        width = sum(bool(cell.strip()) for cell in rows[index])
        for number, row in enumerate(rows[:index], 1):
            filled = [cell.strip() for cell in row if cell.strip()]
            if len(filled) >= max(width, 3) and any(cell.isdigit() for cell in filled):
                raise LevelcastError(
                    f"looks like data, but stands above the header in row {index + 1}",
                    place=f"row {number}",
                    remedy="Move the header to the top",
                )
        return index

    def names(self, header: Sequence[str]) -> list[str]:
        """Distinct names: ours where a column is known, and else its own in plain letters."""
        limits.check_shape(1, len(header))
        keys = [_key(name) for name in header]
        mapped = [  # the mapping serves every table, so it leaves this one's own columns alone
            ours
            for ours, theirs in self.layout.columns.items()
            if ours in self.known or plain_name(theirs or "") not in self.known
        ]
        wanted = list(dict.fromkeys([*mapped, *self.known]))
        chosen: dict[int, str] = {}
        for ours in wanted:
            for group in self._groups(ours):
                found = [at for at, key in enumerate(keys) if key in group and at not in chosen]
                if len(found) > 1:
                    first, second = (header[at].strip() for at in found[:2])
                    raise LevelcastError(
                        f"the columns {first!r} and {second!r} both stand for {ours!r}",
                        place="header",
                        remedy=f"Remove one, or choose {mapping_advice(ours)}",
                    )
                if found:
                    chosen[found[0]] = ours
                    break
        self._refuse_misspelt_mapping(keys, chosen)
        names, taken = [], set(wanted)
        for at, theirs in enumerate(header):
            name = plain_name(theirs) or "unnamed"
            while name in taken:
                name = f"{name}_in_column_{at + 1}"
            taken.add(name)
            names.append(chosen.get(at, name))
        return names

    def _groups(self, ours: str) -> list[set[str]]:
        """The keys under which a column is looked for, best first."""
        theirs = self.layout.columns.get(ours, ours)
        if theirs is None:
            return []
        others = {_key(name) for name in [*self.known, *self.layout.columns.values()] if name}
        aliases = [set(map(_key, group.split())) - others for group in ALIASES.get(ours, ())]
        return [{_key(theirs)}, {_key(ours)}, *aliases]

    def _refuse_misspelt_mapping(self, keys: list[str], chosen: dict[int, str]) -> None:
        """A pair may be meant for another table, so only a near miss is an error."""
        spare = [key for at, key in enumerate(keys) if at not in chosen]
        absent = [name for name in self.known if name not in chosen.values()]
        for ours, theirs in self.layout.columns.items():
            if theirs and ours in absent and difflib.get_close_matches(_key(theirs), spare, 1, 0.8):
                problem = f"there is no column {theirs!r}, though there is one much like it"
            elif ours not in self.known and ours in chosen.values():
                close = difflib.get_close_matches(ours, absent, 1, 0.8)
                problem = (
                    f"levelcast reads no {ours!r}. Did you mean {close[0]!r}?" if close else ""
                )
            else:
                continue
            if problem:
                remedy = "Check the spelling in --column or tables.columns"
                raise LevelcastError(problem, place="header", remedy=remedy)


def mapping_advice(ours: str) -> str:
    return f"with --column {ours}=NAME, or under tables.columns in params.yaml"
