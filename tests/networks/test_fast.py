import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from countdown import Countdown, Pile
from swaps import Swaps, random_positions

from levelcast.games.capabilities import MoveFeature
from levelcast.games.interface import Layer, Moves, Observation, positions_of
from levelcast.networks import fast_module
from levelcast.networks.fast import FastPolicy, MlpPolicy
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.policy import save_untrained
from levelcast.networks.states import pack
from levelcast.networks.tokens import build_vocabulary
from levelcast.networks.torch_policy import build_network


def noisy_network(game, params):
    network = build_network(game, params, seed=0)
    random = torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data.normal_(0, 0.2, generator=random)
    return network


def torch_logits(network, game, positions):
    inputs, classes = network.encode(pack(game, positions), np.arange(len(positions.moves.counts)))
    return network(*map(torch.from_numpy, inputs))[positions.moves.owners, classes]


def countdown_positions():
    game = Countdown()
    batch = [game.reset(Pile("pile", counters, 5), [0])[0] for counters in range(12)]
    return positions_of(game, batch, game.legal_moves(batch))


@pytest.mark.parametrize("shape", [{}, {"reach": None}, {"reach": 3, "width": 64, "hidden": 96}])
@pytest.mark.parametrize(
    ("game", "positions"), [(Swaps(), random_positions(0)), (Countdown(), countdown_positions())]
)
def test_play_agrees_with_torch(game, positions, shape):
    params = ArchitectureParams(**shape)
    network = noisy_network(game, params)
    logits = FastPolicy(game, params, network.weights()).logits(positions)
    assert logits.dtype == np.float32
    assert logits.std() > 0.01
    np.testing.assert_allclose(logits, torch_logits(network, game, positions).detach(), atol=1e-4)


def test_the_compiled_gradient_is_that_of_embedding_bag(monkeypatch):
    network = noisy_network(Swaps(), ArchitectureParams(width=64))

    def gradients():
        loss = torch_logits(network, Swaps(), random_positions(0)).square().mean()
        return torch.autograd.grad(loss, list(network.parameters()))

    compiled = gradients()
    monkeypatch.setattr(fast_module, "_sum_rows", fast_module._embedding_bag)
    torch.testing.assert_close(compiled, gradients())


def test_the_rest_of_a_batch_changes_no_bit():
    params, positions = ArchitectureParams(), random_positions(0)
    policy = FastPolicy(Swaps(), params, noisy_network(Swaps(), params).weights())
    together, moves = policy.logits(positions), positions.moves
    for state in range(20):
        own = moves.owners == state
        offsets = np.where(np.arange(21) > state, own.sum(), 0)
        alone = dataclasses.replace(
            positions,
            moves=Moves(moves.codes[own], offsets),
            cells=positions.cells[own],
            features=positions.features[own],
        )
        assert policy.logits(alone).tolist() == together[own].tolist()


def test_play_does_not_import_torch(tmp_path):
    save_untrained(Swaps(), "fast", tmp_path / "network")
    script = """
import pathlib, sys, swaps
from levelcast.networks.policy import load_policy
load_policy(pathlib.Path("network"), swaps.Swaps()).logits(swaps.random_positions(0))
assert "torch" not in sys.modules
"""
    paths = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)


def test_the_mlp_gives_the_logits_of_its_formula_in_play_and_in_torch():
    game, positions = Swaps(), random_positions(0)
    network = noisy_network(game, ArchitectureParams(architecture="mlp", width=64, hidden=96))
    weights = network.weights()
    first = np.log1p(positions.features.astype(float)) @ weights["first"] + weights["first_bias"]
    second = first.clip(0) @ weights["dense"] + weights["dense_bias"]
    expected = second.clip(0) @ weights["head"][0]
    assert expected.std() > 0.01
    assert MlpPolicy(weights).logits(positions) == pytest.approx(expected, abs=1e-5)
    in_torch = torch_logits(network, game, positions).detach().numpy()
    assert in_torch == pytest.approx(expected, abs=1e-5)


class Rich(Swaps):
    """Needs several planes of kinds, more kinds than are kept, and two words of features."""

    layers = (
        Layer("team", 4, interchangeable=True),
        *(Layer(f"plain{number}", 40) for number in range(6)),
        Layer("suit", 3, interchangeable=True),
    )
    move_features = tuple(MoveFeature(f"feature{number}", 3) for number in range(61))


def slow_logits(game, weights, positions, reach):
    """Each move's tokens, named one by one."""
    vocab, seen, logits = build_vocabulary(game, reach), positions.observation, []
    for move, state in enumerate(positions.moves.owners):
        row, column, other_row, other_column = positions.cells[move].tolist()
        way = [(0, 1), (1, 0), (0, -1), (-1, 0)].index((other_row - row, other_column - column))
        tokens = [48 * way + 1, 48 * way + 16 + row % 16, 48 * way + 32 + column % 16]
        tokens += list(vocab.feature_starts + positions.features[move])
        places = vocab.window.shape[1] // 4
        for place in range(way * places, (way + 1) * places):
            base, (y, x) = place * vocab.cell_tokens, vocab.window[:, place] + (row, column)
            base, shape = base + vocab.window_start, seen.layers["team"].shape[1:]
            if not (0 <= y < shape[0] and 0 <= x < shape[1]):
                tokens.append(base)
                continue
            for layer, start in zip(game.layers, vocab.layer_starts, strict=True):
                board = seen.layers.get(layer.name, 0 * seen.layers["team"])[state]
                ends = [board[row, column], board[other_row, other_column]]
                if board[y, x] and not layer.interchangeable:
                    tokens.append(base + start + board[y, x] - 1)
                elif board[y, x] and board[y, x] in ends:
                    tokens.append(base + start + ends.index(board[y, x]))
        first = weights["move_table"][tokens].sum(axis=0).clip(0)
        logits.append(
            (first @ weights["dense"] + weights["dense_bias"]).clip(0) @ weights["head"][0]
        )
    return np.ravel(logits)


@pytest.mark.parametrize(("shape", "reach"), [((9, 9), 2), ((3, 19), 3)])
def test_play_and_training_agree_with_a_slow_reference_on_a_rich_game(shape, reach):
    game, params, random = Rich(), ArchitectureParams(reach=reach), np.random.default_rng(0)
    network, plain = noisy_network(game, params), random_positions(0, 30, shape, moves=(0, 4))
    policy = FastPolicy(game, params, network.weights())
    for lacking in ("plain2", "suit"):  # the second call meets what the first has left
        layers = {
            layer.name: random.integers(layer.size, size=(30, *shape), dtype=np.uint8)
            * (random.random((30, *shape)) < 0.7)
            for layer in game.layers
            if layer.name != lacking
        }
        features = random.integers(3, size=(len(plain.moves.codes), 61), dtype=np.uint8)
        positions = dataclasses.replace(plain, observation=Observation(layers), features=features)
        expected = slow_logits(game, network.weights(), positions, reach)
        assert expected.std() > 0.1
        np.testing.assert_allclose(policy.logits(positions), expected, atol=1e-4)
        in_torch = torch_logits(network, game, positions).detach()
        np.testing.assert_allclose(in_torch, expected, atol=1e-4)
