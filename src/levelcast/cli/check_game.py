"""`levelcast check-game`."""

import json
from pathlib import Path

import numpy as np

from levelcast.cli.levels import files_among
from levelcast.cli.output import exit_on, print_table, print_wrapped
from levelcast.games.conformance.verdicts import Verdict, check_game
from levelcast.games.interface import Game
from levelcast.games.registry import game_of, load_game, usual_game
from levelcast.games.support import USES, lacking, unsupported


def check_own_game(paths: list[Path], name: str | None, *, levels: int, as_json: bool) -> None:
    named = load_game(name) if name else None
    files = files_among(paths, named or usual_game())
    game = named or game_of(files[0])
    # Spread over the list, since later levels have mechanics that early ones lack.
    places = np.linspace(0, len(files) - 1, min(levels, len(files))).round().astype(int)
    played = [files[place] for place in places]
    verdicts = check_game(game, played)
    if as_json:
        print(json.dumps(_document(game, played, verdicts), indent=2))
    else:
        lines = [[each.promise, "FAILS" if each.fault else "holds"] for each in verdicts]
        print(f"{game.name}, on {len(played)} of {len(files)} levels\n")
        print_table(("check", "result"), lines, words=("check", "result"))
        _print_unsupported(game)
    exit_on([f"{each.file}, {each.check}: {each.fault}" for each in verdicts if each.fault])


def _document(game: Game, files: list[Path], verdicts: list[Verdict]) -> dict[str, object]:
    checks = [
        {
            "check": each.check,
            "ok": not each.fault,
            "level": each.file and each.file.stem,
            "error": each.fault,
        }
        for each in verdicts
    ]
    return {
        "game": game.name,
        "ok": not any(each.fault for each in verdicts),
        "levels": [file.stem for file in files],
        "checks": checks,
        "unsupported": {use: names for use in USES if (names := lacking(game, use))},
    }


def _print_unsupported(game: Game) -> None:
    if uses := unsupported(game, *USES):
        print(f"\nNot available for {game.name}:")
        for use in uses:
            print_wrapped(f"  {use}", indent="    ")
