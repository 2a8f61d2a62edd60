"""The checks of the `Game` interface. Each docstring is the line that a user reads."""

import numpy as np

from levelcast.games.conformance.trial import (
    ATTEMPTS,
    BrokenPromiseError,
    Trial,
    expect,
    expect_array,
)
from levelcast.games.interface import WAIT, Counter, Ending, Layer


def declarations(trial: Trial) -> None:
    """Layers, counters and suffixes are declared."""
    game = trial.game
    expect(isinstance(game.rules_version, int), "rules_version should be a whole number")
    suffixes = game.level_suffixes
    dotted = all(each.startswith(".") and each == each.lower() for each in suffixes)
    expect(suffixes and dotted, 'level_suffixes should be in lower case, such as (".json",)')
    layers = all(isinstance(layer, Layer) and 1 <= layer.size <= 256 for layer in game.layers)
    expect(len(game.layers) and layers, "layers should hold at least one Layer, of size 1 to 256")
    expect([isinstance(each, Counter) for each in game.counters], "counters should hold Counters")
    names = [each.name for each in (*game.layers, *game.counters)]
    expect(len(set(names)) == len(names), "two layers or counters share a name")


def levels(trial: Trial) -> None:
    """A level has its file's name, a steady version and a limit."""
    level, name = trial.level, trial.file.stem
    expect(level.id == name, f"its id is {level.id!r}, and should be {name!r}")
    expect(isinstance(level.version, str), "its version should be text")
    again = trial.game.load_level(trial.file)
    expect(again.version == level.version, "its version changed when it was loaded again")
    whole = isinstance(level.move_limit, int | np.integer) and level.move_limit > 0
    expect(whole, f"its move_limit is {level.move_limit!r}, and should be a positive whole number")


def moves(trial: Trial) -> None:
    """Attempts have moves until they end, within the limit."""
    batch = trial.start()
    expect(trial.playing(batch).any(), "every attempt has ended before its first move")
    for legal in trial.walk(batch):
        expect_array(legal.offsets, np.int64, (ATTEMPTS + 1,), "Moves.offsets")
        expect(legal.offsets[0] == 0, "Moves.offsets should start at 0")
        expect(legal.counts >= 0, "Moves.offsets should never fall")
        expect_array(legal.codes, np.int32, (int(legal.offsets[-1]),), "Moves.codes")
        expect(legal.codes >= 0, "a move's code is negative")
        distinct = len(set(zip(legal.owners, legal.codes, strict=True)))
        expect(distinct == len(legal.codes), "an attempt lists one move twice")
        agree = (legal.counts > 0) == trial.playing(batch)
        expect(agree, "an attempt should have legal moves exactly while its ending is PLAYING")
    outcome = trial.game.outcome(batch)
    expect_array(outcome.ending, np.uint8, (ATTEMPTS,), "Outcome.ending")
    expect(np.isin(outcome.ending, list(Ending)), "an ending is not one of Ending")
    expect(~trial.playing(batch), "an attempt with no legal move is still PLAYING")
    expect_array(outcome.score, np.integer, (ATTEMPTS,), "Outcome.score")
    expect_array(outcome.shuffles, np.integer, (ATTEMPTS,), "Outcome.shuffles")


def observations(trial: Trial) -> None:
    """Observations are as declared, and are copies."""
    game, batch = trial.game, trial.start()
    sizes = {layer.name: layer.size for layer in game.layers}
    counters = {counter.name for counter in game.counters}
    board = next(iter(game.observe(batch).layers.values()), np.zeros(()))
    expect(np.ndim(board) == 3, "observe should give a layer shaped (attempts, rows, columns)")
    for _ in trial.walk(batch):
        before, seen = trial.views(batch), game.observe(batch)
        for name, layer in seen.layers.items():
            expect(name in sizes, f"the layer {name!r} is not declared")
            expect_array(layer, np.uint8, (ATTEMPTS, *board.shape[1:]), f"the layer {name!r}")
            most = int(layer.max())
            expect(most < sizes[name], f"the layer {name!r} of size {sizes[name]} holds {most}")
        for name, counter in seen.counters.items():
            expect(name in counters, f"the counter {name!r} is not declared")
            expect_array(counter, np.int32, (ATTEMPTS,), f"the counter {name!r}")
            expect(counter >= 0, f"the counter {name!r} is negative")
        for array in (*seen.layers.values(), *seen.counters.values()):
            if array.flags.writeable:
                array += 1
        expect(trial.views(batch) == before, "changing an observation changed the attempt")


def luck(trial: Trial) -> None:
    """An attempt follows from its seed, whatever its batch."""
    seeds, row = trial.seeds, ATTEMPTS // 2
    alone = trial.history(seeds[row : row + 1], 0)
    again = trial.history(seeds[row : row + 1], 0)
    expect(alone == again, f"the seed {seeds[row]} and the same moves gave two different attempts")
    among = trial.history(seeds, row)
    expect(alone == among, f"the seed {seeds[row]} plays differently among other attempts")


def separate_batches(trial: Trial) -> None:
    """Playing one batch leaves another alone."""
    first = trial.start()
    before = trial.views(first)
    list(trial.walk(trial.start()))
    expect(trial.views(first) == before, "an attempt changed while another batch was played")


def idle_moves(trial: Trial) -> None:
    """Waiting and illegal moves change nothing."""
    batch = trial.start()
    before = trial.views(batch)
    trial.game.step(batch, np.full(ATTEMPTS, WAIT, np.int32))
    expect(trial.views(batch) == before, "WAIT changed an attempt")
    codes = [legal[0] if legal else WAIT for _, legal, _ in before[:-1]]
    offered = set(before[-1][1])
    for illegal in (min(set(range(len(offered) + 1)) - offered), 2**31 - 1, -7):
        try:
            trial.game.step(batch, np.array([*codes, illegal], np.int32))
        except ValueError:
            expect(trial.views(batch) == before, "a step that was refused changed an attempt")
        else:
            raise BrokenPromiseError(f"the illegal move {illegal} raised no ValueError")


CHECKS = (declarations, levels, moves, observations, luck, separate_batches, idle_moves)
