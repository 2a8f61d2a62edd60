import pytest

from levelcast.core.documents import validate
from levelcast.core.errors import LevelcastError
from levelcast.training.params import NetworkParams


def test_eisens_network_defaults_to_his_optimiser():
    params = NetworkParams(architecture="eisen")
    assert (params.learning_rate, params.batch) == (0.0005, 1024)
    assert (params.weight_decay, params.learning_rate_decay) == (0, 1)
    assert NetworkParams(architecture="eisen", batch=8).batch == 8
    assert NetworkParams(**params.model_dump()) == params


def test_only_a_cnn_takes_every_move_in_each_epoch():
    names = ("fast", "mlp", "eisen", "edge", "deng")
    limits = [NetworkParams(architecture=name).epoch_moves for name in names]
    assert limits == [NetworkParams().epoch_moves] * 2 + [None] * 3 != [None] * 5
    assert NetworkParams(architecture="edge", epoch_moves=9).epoch_moves == 9


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"architecture": "eisen", "reach": 3}, "only the fast"),
        ({"architecture": "eisen", "depth": 6}, "only the edge"),
        ({"architecture": "eisen", "dropout": 0.4}, "only the dense head"),
        ({"architecture": "eisen", "head": "dense", "dropout": 1}, "below 1"),
        ({"architecture": "edge", "batch_norm": True}, "only the eisen"),
        ({"filters": 64}, "only the eisen or edge"),
        ({"width": 40}, "multiple of 32"),
        ({"max_epoch": 3}, "max_epochs"),
    ],
)
def test_a_bad_entry_is_refused(entry, message):
    with pytest.raises(LevelcastError, match=message):
        validate(NetworkParams, entry)
