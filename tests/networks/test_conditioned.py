import numpy as np
import pytest
import torch
from countdown import Countdown, Pile
from swaps import Swaps, random_positions

from levelcast.games.interface import positions_of
from levelcast.networks.module import Conditioned
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.policy import load_policy
from levelcast.networks.states import moves_of, pack
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network

PLAYERS = np.array([[1.5, -0.5, 0.25], [-1, 2, 0]], np.float32)
SMALL_EISEN = {"architecture": "eisen", "filters": 4}


def some_positions(game):
    if isinstance(game, Swaps):
        return random_positions(0, 8, moves=(2, 6))
    batch = game.reset(Pile("a", 7, 3), range(8))
    return positions_of(game, batch, game.legal_moves(batch))


@pytest.mark.parametrize(
    ("game", "shape"),
    [
        (Swaps(), {}),
        (Countdown(), {}),
        (Swaps(), {"architecture": "edge"}),
        (Swaps(), {"architecture": "deng"}),
        (Swaps(), SMALL_EISEN),
        (Swaps(), SMALL_EISEN | {"planes": "anghileri", "first_kernel": 5, "batch_norm": True}),
    ],
)
def test_fixed_traits_give_an_ordinary_network_with_the_same_logits(tmp_path, game, shape):
    params, positions = ArchitectureParams(**shape), some_positions(game)
    network = Conditioned(build_network(game, params, 0), 3).eval()
    torch.nn.init.normal_(network.effects, std=0.3, generator=torch.Generator().manual_seed(0))
    states, picks = pack(game, positions), np.arange(8)
    inputs, classes = network.encode(states, picks)
    owners, _ = moves_of(states, picks)
    with torch.no_grad():  # the players take turns within one batch
        scores = network(*map(torch.from_numpy, [*inputs, PLAYERS[picks % 2]]))
    expected = scores.numpy()[owners, classes]

    for player, traits in enumerate(PLAYERS):
        write_network(tmp_path, game, params, network.fixed(traits).weights())
        logits, own = load_policy(tmp_path, game).logits(positions), owners % 2 == player
        assert np.allclose(logits[own], expected[own], atol=1e-4)
        assert not np.allclose(logits[~own], expected[~own], atol=1e-3)


@pytest.mark.parametrize("counted", [True, False])
def test_anghileri_sees_the_moves_left_in_place_of_the_legal_moves(counted):
    game, positions = Swaps(), random_positions(0, 6, moves=(2, 6))
    if not counted:
        game.counters = Swaps.counters[1:]

    def planes(kind):
        network = build_network(game, ArchitectureParams(**SMALL_EISEN, planes=kind), 0)
        return network.encode(pack(game, positions), np.arange(6))[0][0]

    his, eisens = planes("anghileri"), planes("eisen")
    left = positions.observation.counters["moves_left"]
    assert np.allclose(his[..., -2], 1 / left[:, None, None] if counted else 0)
    assert np.array_equal(np.delete(his, -2, axis=3), np.delete(eisens, -2, axis=3))
