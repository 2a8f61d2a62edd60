"""Write levels, and the logs of synthetic players: python make_data.py FOLDER [LEVELS]."""

import json
import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from game.pop import RED, PopEnv

PLAYERS = 60
PATIENCE = 3  # attempts at a level
CELLS = ["from_row", "from_column", "to_row", "to_column"]


def play(env: PopEnv, level: Path, seed: int, skill: float) -> tuple[list[int], bool]:
    """A player taps a red group if they notice one, and otherwise any."""
    whim, actions, over = random.Random(seed), [], False
    seen, info = env.reset(seed=seed, options={"level": level})
    while not over and (legal := np.flatnonzero(info["action_mask"]).tolist()):
        red = [action for action in legal if seen["colour"].flat[action] == RED]
        actions.append(whim.choice(red if red and whim.random() < skill else legal))
        seen, _, won, spent, info = env.step(actions[-1])
        over = won or spent
    return actions, bool(info.get("is_success"))


def main(folder: Path, count: int) -> None:
    luck, env = random.Random(0), PopEnv()
    attempts: list[tuple] = []
    moves: list[tuple] = []
    (folder / "levels").mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        limit, colours = luck.randint(6, 10), luck.randint(3, 4)
        reds = round(limit * luck.uniform(5, 8.5) / colours)
        file = folder / f"levels/{number}.json"
        file.write_text(json.dumps({"moves": limit, "colours": colours, "reds": reds}))
        for player in range(PLAYERS):
            for _ in range(PATIENCE):
                name, seed = len(attempts), luck.getrandbits(63)
                actions, won = play(env, file, seed, 0.5 + 0.5 * player / PLAYERS)
                attempts.append((name, f"p{player}", number, seed, won, len(actions)))
                moves += [(name, step, *env.action_cells[a]) for step, a in enumerate(actions)]
                if won:
                    break
    columns = ["attempt", "player", "level", "seed", "won", "moves_used"]
    pd.DataFrame(attempts, columns=columns).to_csv(folder / "attempts.csv", index=False)
    pd.DataFrame(moves, columns=["attempt", "step", *CELLS]).to_csv(
        folder / "moves.csv", index=False
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 40)
