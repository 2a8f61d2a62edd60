"""Write levels, and the logs of synthetic players: python make_data.py FOLDER [LEVELS]."""

import csv
import random
import sys
from pathlib import Path

from game.flood import Attempt, Flood

PLAYERS = 60
PATIENCE = 5  # attempts at a level


def play(attempt: Attempt, skill: float, whim: random.Random) -> list[int]:
    """A player picks the commonest colour on the shore, or with less skill, any."""
    moves = []
    while legal := attempt.legal:
        shore = [attempt.dry[cell] for cell in attempt.shore]
        moves.append(max(legal, key=shore.count) if whim.random() < skill else whim.choice(legal))
        attempt.flood(moves[-1])
        attempt.moves_left -= 1
    return moves


def main(folder: Path, count: int) -> None:
    whim = random.Random(0)
    attempts: list[tuple] = [("attempt", "player", "level", "seed", "won", "moves_used")]
    moves: list[tuple] = [("attempt", "step", "move")]
    (folder / "levels").mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        rows, columns = whim.randint(4, 6), whim.randint(4, 6)
        limit = round(0.75 * (rows + columns)) + whim.randint(-1, 3)
        file = folder / f"levels/{number}.flood"
        file.write_text(f"{limit}\n" + f"{'?' * columns}\n" * rows)
        level = Flood().load_level(file)
        for player in range(PLAYERS):
            for _ in range(PATIENCE):
                name, seed = len(attempts), whim.getrandbits(64)
                attempt = Attempt(level, seed)
                played = play(attempt, 0.5 + 0.5 * player / PLAYERS, whim)
                moves += [(name, step, move) for step, move in enumerate(played)]
                attempts.append((name, f"p{player}", level.id, seed, not attempt.dry, len(played)))
                if not attempt.dry:
                    break
    for table, lines in (("attempts", attempts), ("moves", moves)):
        with (folder / f"{table}.csv").open("w", newline="") as output:
            csv.writer(output).writerows(lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 40)
