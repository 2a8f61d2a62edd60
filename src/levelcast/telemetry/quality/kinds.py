"""Everything that the report counts. A kind's name is also that of its limit in `quality`."""

from dataclasses import dataclass
from typing import Literal

Group = Literal["fault", "volume", "design"]


@dataclass(frozen=True)
class Kind:
    """Reads as "3 of 200 <unit> <claim>. <effect>." """

    title: str
    unit: str
    claim: str
    effect: str
    remedy: str = ""
    group: Group = "fault"


KINDS = {
    "duplicate_attempts": Kind(
        "Duplicate attempts",
        "rows",
        "repeat the id of an earlier attempt",
        "Only the first of each is kept",
        "Remove rows that were logged twice; if the attempt column is not an id, "
        "give --column attempt=",
    ),
    "duplicate_events": Kind(
        "Events sent twice",
        "events",
        "repeat an earlier one, with its time or its key",
        "Only the first of each is kept",
        "Remove events that were logged twice",
    ),
    "unfinished_attempts": Kind(
        "Starts with no end",
        "attempts",
        "have a start and no end",
        "They are losses, unless the log ends there or tables.unfinished is censored",
        "Log an end however an attempt stops",
    ),
    "missing_levels": Kind(
        "Rows with no level",
        "rows",
        "name no level",
        "They are left out",
        "Log the level with every start and end",
    ),
    "more_wins_than_attempts": Kind(
        "More wins than attempts",
        "rows",
        "have more wins than attempts",
        "They are summed as given, since an attempt may have begun the day before",
        "Check that the two columns are not swapped, and that attempts include the wins",
    ),
    "impossible_levels": Kind(
        "Pass rates above 100%",
        "levels",
        "have more wins than attempts in all",
        "Their rows are left out",
        "Check that the two columns are not swapped, and that attempts include the wins",
    ),
    "no_attempts": Kind(
        "Sums of no attempts",
        "rows",
        "have no attempts",
        "They are summed as given",
        "Check the query that made the sums",
    ),
    "unknown_levels": Kind(
        "Unknown levels",
        "rows",
        "name a level that has no file",
        "They and their moves are left out",
        "A level's id is its file's name: add the files, or remove the rows",
    ),
    "edited_levels": Kind(
        "Levels edited since they were played",
        "rows",
        "were played on another version of their level",
        "They and their moves are left out",
        "Keep old versions' files in levels/old, and list each level_version in releases.csv",
    ),
    "orphan_moves": Kind(
        "Moves of unknown attempts",
        "moves",
        "belong to no row of the table of attempts",
        "They are left out",
        "Export both tables for the same players and days, with the same attempt ids",
    ),
    "duplicate_moves": Kind(
        "Duplicate moves",
        "moves",
        "repeat a step of their attempt",
        "Only the first of each is kept",
        "Remove rows that were logged twice",
    ),
    "illegal_moves": Kind(
        "Illegal moves",
        "moves",
        "are not legal under the game's rules",
        "They are left out",
        "Count rows and columns from 0. Log the whole state before each move, counters included, "
        "or else each attempt's seed. If a level was edited, give level_version",
    ),
    "moves_past_limit": Kind(
        "Moves past the limit",
        "moves",
        "were played past the move limit, where the game cannot follow",
        "They are left out, and the moves before them are used",
        "To learn from them too, give the game the ExtraMoves capability",
    ),
    "missing_steps": Kind(
        "Missing steps",
        "replayed attempts",
        "lack a step",
        "They are replayed up to the gap",
        "Moves without states are replayed, so log every step, counting from 0",
    ),
    "unreplayable_moves": Kind(
        "Moves that cannot be replayed",
        "replayed moves",
        "follow a missing step, or share an attempt with an illegal move",
        "They are left out, as their states are unknown",
        "Log every step and each attempt's seed, or else the state before each move",
    ),
    "truncated_attempts": Kind(
        "Truncated attempts",
        "attempts with moves",
        "have fewer moves in the log than were played",
        "The moves that are there are used",
        "Send an attempt's moves together when it ends, and mark unfinished ones as censored",
    ),
    "wrong_outcomes": Kind(
        "Replays that end otherwise",
        "replayed attempts",
        "do not end as the log says",
        "They are used, and the log's outcome stands",
        "Check that the seed, the level and the rules are those that the players met",
    ),
    "unplayed_levels": Kind(
        "Levels without players",
        "levels",
        "have no attempt that counts",
        "They have no pass rate, and are only forecast",
        "If they have been played, export their attempts",
        "volume",
    ),
    "few_attempts": Kind(
        "Levels with few attempts",
        "played levels",
        "have fewer attempts than quality.fewest_attempts",
        "Their pass rates are rough",
        "Export more players or more days",
        "volume",
    ),
    "few_moves": Kind(
        "Levels with few moves",
        "played levels",
        "have fewer usable moves than quality.fewest_moves",
        "They weigh less in training",
        "Log the moves of more attempts",
        "volume",
    ),
    "left_out_levels": Kind(
        "Levels outside the study",
        "rows",
        "are on levels that the study leaves out",
        "They and their moves are left out",
        group="design",
    ),
    "uncounted_attempts": Kind(
        "Attempts outside the pass rate",
        "rows",
        "do not count under the definition of the pass rate",
        "They enter no rate",
        group="design",
    ),
    "unused_moves": Kind(
        "Moves of attempts that are left out",
        "moves",
        "belong to attempts that the study does not use",
        "They are left out unchecked",
        group="design",
    ),
}
