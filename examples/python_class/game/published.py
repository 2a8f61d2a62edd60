"""The same game, with an importer for the solve rates that 4nums.com published."""

import csv
from pathlib import Path

from twenty_four import TwentyFour

from levelcast import LevelcastError

ATTEMPTS = 1000  # the file has no counts, and gives each rate to one part in a thousand


class PublishedTwentyFour(TwentyFour):
    imports_moves = False

    def import_study(self, source: Path, target: Path) -> None:
        (target / "levels").mkdir(parents=True)
        attempts: list[tuple] = [("level", "attempts", "wins")]
        with (file := source / "24.csv").open(encoding="utf-8-sig", newline="") as text:
            for line, row in enumerate(csv.DictReader(text), 2):
                try:
                    numbers = [str(int(word)) for word in row["Puzzles"].split()]
                    wins = round(float(row["Solved rate"].rstrip("%")) / 100 * ATTEMPTS)
                except (KeyError, ValueError, AttributeError):
                    problem, remedy = "has no puzzle or no rate", "Delete the file, to download it"
                    raise LevelcastError(
                        problem, file=file, place=f"line {line}", remedy=remedy
                    ) from None
                # Named by its numbers, since the file's order gives the players' results away.
                (target / "levels" / f"{'-'.join(numbers)}.24").write_text(" ".join(numbers))
                attempts.append(("-".join(numbers), ATTEMPTS, wins))
        with (target / "attempts.csv").open("w", newline="") as output:
            csv.writer(output).writerows([attempts[0], *sorted(attempts[1:])])
