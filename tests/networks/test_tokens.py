import dataclasses

import numpy as np
import pytest
from swaps import Swaps, random_positions

from levelcast.games.interface import Observation
from levelcast.networks.boards import Workspaces
from levelcast.networks.fast_module import tokenise
from levelcast.networks.states import join, pack
from levelcast.networks.tokens import build_vocabulary

GAME = Swaps()


def bags(states, reach=2, picks=None):
    picks = np.arange(len(states.shapes)) if picks is None else np.array(picks)
    vocab = build_vocabulary(GAME, reach)
    with Workspaces(vocab).lend(states.shapes) as space:
        arrays = tokenise(vocab, states, picks, space)
    return [
        [sorted(bag.tolist()) for bag in np.split(tokens, offsets[1:-1])]
        for tokens, offsets in (arrays[:2], arrays[2:])
    ]


def facts_about(positions, move, reach):
    """What the network should know of a move, in words."""
    state = positions.moves.owners[move]
    board = {name: layer[state] for name, layer in positions.observation.layers.items()}
    row, column, to_row, to_column = positions.cells[move].tolist()
    down, right = to_row - row, to_column - column
    facts = [("distance",), ("row", row), ("column", column)]
    for along in range(-reach, reach + 2) if reach is not None else ():
        for across in range(-reach, reach + 1):
            r, c = row + along * down + across * right, column + along * right + across * down
            if not (0 <= r < board["colour"].shape[0] and 0 <= c < board["colour"].shape[1]):
                facts.append((along, across, "off the board"))
                continue
            for name, layer in board.items():
                if layer[r, c] and name != "colour":
                    facts.append((along, across, name, layer[r, c]))
                elif layer[r, c] and layer[r, c] == layer[row, column]:
                    facts.append((along, across, "same as first"))
                elif layer[r, c] and layer[r, c] == layer[to_row, to_column]:
                    facts.append((along, across, "same as second"))
    return [(down, right, *fact) for fact in facts] + [("matched", positions.features[move, 0])]


def occurrences(bags):
    """For each distinct thing, the bags that hold it: equal exactly when only names differ."""
    holders = {}
    for index, bag in enumerate(bags):
        for thing in bag:
            holders.setdefault(thing, []).append(index)
    return sorted(holders.values())


@pytest.mark.parametrize("reach", [None, 0, 2, 4])
def test_tokens_stand_one_to_one_for_the_facts_about_a_move(reach):
    levels = [
        random_positions(0),
        random_positions(1, shape=(3, 12), lacking=["jelly"]),
        random_positions(2, shape=(6, 4), density=1),
    ]
    _, tokens = bags(join([pack(GAME, level) for level in levels]), reach)
    facts = [facts_about(p, move, reach) for p in levels for move in range(len(p.cells))]
    assert occurrences(tokens) == occurrences(facts)
    assert min(map(min, tokens)) >= 0
    assert max(map(max, tokens)) < build_vocabulary(GAME, reach).move_tokens


def test_counters_share_a_token_within_a_power_of_two():
    positions = random_positions(0, states=8)
    positions.observation.counters.clear()
    positions.observation.counters["red"] = np.array([0, 1, 2, 3, 4, 7, 8, 2**31 - 1], np.int32)
    tokens, _ = bags(pack(GAME, positions))
    assert occurrences(tokens) == [[1], [2, 3], [4, 5], [6], [7]]
    assert tokens[-1][0] < build_vocabulary(GAME, 2).state_tokens


def with_layers(positions, **layers):
    seen = positions.observation
    return dataclasses.replace(
        positions, observation=Observation(seen.layers | layers, seen.counters)
    )


def test_renaming_the_colours_changes_nothing():
    positions = random_positions(0)
    renamed = np.array([0, 4, 6, 1, 2, 3, 5], np.uint8)[positions.observation.layers["colour"]]
    assert bags(pack(GAME, with_layers(positions, colour=renamed))) == bags(pack(GAME, positions))


def test_a_missing_layer_is_a_layer_of_zeros():
    positions = random_positions(0, lacking=["jelly"])
    zeros = with_layers(positions, jelly=np.zeros((20, 9, 9), np.uint8))
    assert bags(pack(GAME, zeros)) == bags(pack(GAME, positions))


def test_values_out_of_range_stay_inside_the_table():
    positions = with_layers(random_positions(0), special=np.full((20, 9, 9), 255, np.uint8))
    positions.features[:] = 255
    positions.cells[::2] = 255
    _, tokens = bags(pack(GAME, positions))
    assert max(map(max, tokens)) < build_vocabulary(GAME, 2).move_tokens


def test_picked_states_keep_their_tokens():
    states = pack(GAME, random_positions(0, states=5, moves=(2, 3)))
    of_states, of_moves = bags(states)
    assert bags(states, picks=[3, 0]) == [
        [of_states[3], of_states[0]],
        of_moves[6:8] + of_moves[:2],
    ]
