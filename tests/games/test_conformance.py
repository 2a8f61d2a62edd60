"""Every game that ships passes the conformance test, and a game with a fault does not."""

import random
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from countdown import Countdown
from own_games import example_game, example_levels

from levelcast.core.seeds import generator
from levelcast.games import conformance, interface, registry
from levelcast.games.conformance import check_game
from levelcast.games.interface import WAIT, Layer, Moves
from levelcast.games.registry import load_game

RUSH_HOUR = """
format: 1
game: rush_hour
moves: 8
board: |
  . . . . . .
  . . A . . .
  R R A B . .
  . . . B . .
  . C C . . .
  . . . . . .
"""


def faults(game, files):
    return {each.check: each.fault for each in check_game(game, files) if each.fault}


@pytest.fixture
def pile(tmp_path):
    (tmp_path / "pile.txt").write_text("10 5")
    return [tmp_path / "pile.txt"]


def test_match3_passes_every_check(tmp_path):
    game = load_game("match3")
    verdicts = check_game(game, [game.save_level(game.generate("sample", generator(3)), tmp_path)])
    assert [each.fault for each in verdicts] == [None] * len(
        [*conformance.INTERFACE_CHECKS, *conformance.CAPABILITY_CHECKS]
    )


def test_the_example_of_the_interface_runs(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    names = vars(interface) | {"registry": registry}
    exec(textwrap.dedent(interface.__doc__.partition("Example:")[2]), names)
    assert 0 < names["pass_rate"] <= 1


def test_rush_hour_passes(tmp_path):
    (tmp_path / "sample.yaml").write_text(RUSH_HOUR)
    assert faults(load_game("rush_hour"), [tmp_path / "sample.yaml"]) == {}


def test_a_game_with_only_the_essentials_passes(pile):
    assert faults(Countdown(), pile) == {}


@pytest.mark.parametrize("example", ["python_class", "flood", "gymnasium"])
def test_the_examples_pass(example):
    assert faults(example_game(example), example_levels(example)[:1]) == {}


class CapitalSuffix(Countdown):
    level_suffixes = (".TXT",)


class Misnamed(Countdown):
    def load_level(self, path):
        return replace(super().load_level(path), id=path.name)


class WideCodes(Countdown):
    def legal_moves(self, batch):
        moves = super().legal_moves(batch)
        return Moves(moves.codes.astype(np.int64), moves.offsets)


class Endless(Countdown):
    def reset(self, level, seeds):
        return super().reset(replace(level, move_limit=99), seeds)


class SmallLayer(Countdown):
    layers = (Layer("counter", 1),)


class SharedStream(Countdown):
    def reset(self, level, seeds):
        batch, luck = super().reset(level, seeds), random.Random(int(seeds[0]))
        return [replace(attempt, luck=luck) for attempt in batch]


class ReusedAttempts(Countdown):
    def reset(self, level, seeds):
        fresh = super().reset(level, seeds)
        kept = vars(self).setdefault(f"batch_{len(seeds)}", fresh)
        for old, new in zip(kept, fresh, strict=True):
            vars(old).update(vars(new))
        return kept


class Lenient(Countdown):
    def step(self, batch, codes):
        pairs = zip(batch, codes, strict=True)
        super().step(batch, [code if code in attempt.legal else WAIT for attempt, code in pairs])


class NeverDone(Countdown):
    def goals_left(self, batch):
        return np.array([attempt.counters + 1.0 for attempt in batch])


class StingyMoves(Countdown):
    def add_moves(self, batch, counts):
        pass


class FalseLimit(Countdown):
    most_moves = 50

    def with_move_limit(self, level, limit):
        return level


class OneCell(Countdown):
    def move_cells(self, batch, moves):
        return np.zeros((len(moves.codes), 4), np.uint8)


class ShallowCopy(Countdown):
    def copy(self, batch, rows, seeds):
        return [batch[row] for row in rows]

    def playout(self, batch):
        for attempt in batch:
            attempt.moves_left = 0
        return 2


class AlwaysAnAttack(Countdown):
    def score_attack(self, **setting):
        raise NotImplementedError

    def is_score_attack(self, batch):
        return True


class Crashing(Countdown):
    def outcome(self, batch):
        return batch[99]


@pytest.mark.parametrize(
    ("game", "check", "words"),
    [
        (CapitalSuffix, "declarations", "lower case"),
        (Misnamed, "levels", "should be 'pile'"),
        (WideCodes, "moves", "should be int32"),
        (Endless, "moves", "after its limit of 5"),
        (SmallLayer, "observations", "of size 1 holds 1"),
        (SharedStream, "seeding", "differently among other attempts"),
        (ReusedAttempts, "separate_batches", "another batch"),
        (Lenient, "idle_moves", "raised no ValueError"),
        (NeverDone, "progress", "outside 0 to 1"),
        (StingyMoves, "extra_moves", "wrong attempts"),
        (FalseLimit, "move_limit", "another limit"),
        (OneCell, "move_cells", "same cells"),
        (ShallowCopy, "copies", "changed its original"),
        (AlwaysAnAttack, "score_attack", "an ordinary level"),
        (Crashing, "moves", "IndexError at test_conformance.py, line"),
    ],
)
def test_each_fault_is_found_by_its_check(pile, game, check, words):
    assert words in faults(game(), pile)[check]
