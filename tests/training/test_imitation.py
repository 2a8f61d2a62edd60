import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch
from countdown import Countdown, Pile
from swaps import Swaps, jelly_lover, random_positions

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import positions_of
from levelcast.networks.policy import load_policy
from levelcast.networks.torch_policy import build_network
from levelcast.pipeline.job import Job
from levelcast.pipeline.tracking import tracked_run
from levelcast.training import imitation, trainer
from levelcast.training.dataset import Batches, dataset_of
from levelcast.training.imitation import Imitation, fit
from levelcast.training.params import NetworkParams
from levelcast.training.trainer import ONE_CPU, Devices, granted

SEEDS = {"train": 0, "validation": 1, "test": 2, "unseen": 3}


def examples_of(player, states=300, shapes=((9, 9), (5, 7))):
    def examples(part):
        for shape in shapes:
            positions = random_positions(SEEDS[part], states, shape, moves=(2, 8), density=0.6)
            yield positions, player(positions)

    return examples


def aimless(positions):
    return np.random.default_rng(0).integers(positions.moves.counts)


class Epochs(trainer.MetricsLogger):
    def __init__(self):
        self.seen = []
        super().__init__(lambda _, step: self.seen.append(step))


def train(folder, examples, game=None, seed=0, logger=None, devices=ONE_CPU, **settings):
    params = NetworkParams(**{"batch": 64, "max_epochs": 4} | settings)
    places = {"target": folder / "network", "checkpoints": folder / "checkpoints"}
    return fit(
        game or Swaps(), examples, params, seed=seed, logger=logger, devices=devices, **places
    )


def stored(folder, name):
    return json.loads((folder / "network" / name).read_text())


def files(folder):
    return {path.name: path.read_bytes() for path in (folder / "network").iterdir()}


def replay(folder, game, levels):
    """The stored network's top-1 and loss, by plain means."""
    policy, right, losses = load_policy(folder / "network", game), [], []
    for positions, chosen in levels:
        states = np.split(policy.logits(positions), positions.moves.offsets[1:-1])
        for logits, move in zip(states, chosen, strict=True):
            right.append(logits.argmax() == move)
            losses.append(np.log(np.exp(logits).sum()) - logits[move])
    return np.mean(right), np.mean(losses)


def test_the_fast_network_learns_a_taste_on_boards_of_two_sizes(tmp_path):
    examples = examples_of(jelly_lover, states=1500)
    scores = train(tmp_path, examples, reach=0)
    assert scores == stored(tmp_path, "accuracy.json")
    assert list(scores) == ["validation", "test", "unseen"]
    counts = np.concatenate([positions.moves.counts for positions, _ in examples("test")])
    assert scores["test"]["random"] == pytest.approx((1 / counts).mean())
    assert scores["test"]["moves"] == 3000
    assert scores["test"]["top3"] > scores["test"]["top1"] > 0.6
    top1, _ = replay(tmp_path, Swaps(), examples("test"))
    assert scores["test"]["top1"] == pytest.approx(top1, abs=0.002)
    assert not list((tmp_path / "checkpoints").iterdir())


def test_a_game_with_only_the_required_methods_trains(tmp_path):
    game, piles = Countdown(), np.tile(np.arange(3, 12), 40)
    batch = [game.reset(Pile("pile", pile, 9), [0])[0] for pile in piles]
    level = positions_of(game, batch, game.legal_moves(batch)), piles // 4
    settings = {"max_epochs": 20, "learning_rate": 0.01, "learning_rate_decay": 1}
    scores = train(tmp_path, lambda part: [level] * (part != "unseen"), game, **settings)
    assert list(scores) == ["validation", "test"]
    assert replay(tmp_path, game, [level])[0] == 1


def test_eisens_network_learns_over_all_144_moves(tmp_path):
    def lowest(positions):
        return np.array([own.argmax() for own in positions.moves.codes.reshape(-1, 12)])

    levels = [random_positions(seed, 160, moves=(12, 13)) for seed in range(2)]

    def examples(part):
        level = levels[part != "train"]
        return [(level, lowest(level))] * (part != "unseen")

    scores = train(tmp_path, examples, architecture="eisen", batch=16, max_epochs=2)
    assert stored(tmp_path, "curves.json")[0]["train_loss"] > np.log(12) + 1
    assert scores["test"]["top1"] > 3 * scores["test"]["random"]


def test_the_edge_network_learns_a_taste_on_boards_of_two_sizes(tmp_path):
    examples = examples_of(jelly_lover, states=600, shapes=((4, 4), (3, 5)))
    scores = train(tmp_path, examples, architecture="edge", filters=16, depth=1, batch=32)
    assert scores["test"]["top1"] > 2 * scores["test"]["random"]
    top1, _ = replay(tmp_path, Swaps(), examples("test"))
    assert scores["test"]["top1"] == pytest.approx(top1, abs=0.002)


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_only_convolutions_train_in_bfloat16_and_only_where_it_is_native(monkeypatch, has_bfloat16):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bfloat16)
    assert trainer.ONE_CPU.suited_to("edge").mixed == has_bfloat16
    assert not trainer.ONE_CPU.suited_to("fast").mixed


def test_a_share_of_the_moves_is_learnt_from_and_all_are_tested_on(tmp_path):
    examples = examples_of(jelly_lover, states=1500)
    whole = train(tmp_path / "whole", examples, max_epochs=1)
    part = train(tmp_path / "part", examples, train_share=0.5, batch=64)
    assert part["validation"]["moves"] == whole["validation"]["moves"] / 2
    assert part["test"]["moves"] == whole["test"]["moves"]
    assert part["test"]["top1"] > part["test"]["random"] + 0.1  # so each state kept its own move


@pytest.mark.parametrize("buffer_mb", [512, 0.1])
def test_an_epoch_takes_a_fresh_sample_of_too_many_moves(tmp_path, monkeypatch, buffer_mb):
    monkeypatch.setattr("levelcast.training.dataset._GROUPS", 4)  # fewer reads
    epochs, step = [[], [], []], Imitation.training_step

    def recorded(module, batch):
        epochs[module.current_epoch] += batch.states.owners.bincount().tolist()
        return step(module, batch)

    monkeypatch.setattr(Imitation, "training_step", recorded)
    settings = {"epoch_moves": 100, "batch": 50, "max_epochs": 3, "buffer_mb": buffer_mb}
    scores = train(tmp_path, examples_of(jelly_lover), **settings)
    assert list(map(len, epochs)) == [100] * 3
    assert len({tuple(sorted(legal_moves)) for legal_moves in epochs}) == 3
    assert scores["validation"]["moves"] == scores["test"]["moves"] == 600


def test_fewer_moves_than_an_epoch_may_take_train_as_without_a_limit(tmp_path):
    for limit in (None, 600, 10_000):
        train(tmp_path / str(limit), examples_of(jelly_lover), epoch_moves=limit, max_epochs=2)
    assert files(tmp_path / "None") == files(tmp_path / "600") == files(tmp_path / "10000")


def test_overfitting_stops_training_and_the_best_epoch_is_kept(tmp_path):
    examples = examples_of(aimless)
    train(tmp_path, examples, max_epochs=30, patience=2)
    losses = [point["validation_loss"] for point in stored(tmp_path, "curves.json")]
    assert len(losses) == np.argmin(losses) + 3 < 30
    assert replay(tmp_path, Swaps(), examples("validation"))[1] == pytest.approx(min(losses), 1e-4)


def test_a_run_out_of_time_still_stores_a_network(tmp_path):
    train(tmp_path, examples_of(jelly_lover), max_minutes=1e-7)
    assert len(stored(tmp_path, "curves.json")) == 1


def die_while_saving_the_third_epoch(folder, examples, **settings):
    save_file, saves = trainer.save_file, iter([True, True, False])

    def failing(tensors, path, metadata):
        if not next(saves):
            path.write_bytes(b"half a checkpoint")
            raise SystemExit
        save_file(tensors, path, metadata)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "save_file", failing)
        with pytest.raises(SystemExit):
            train(folder, examples, **settings)
    assert not (folder / "network").exists()


@pytest.mark.parametrize(("player", "epochs"), [(jelly_lover, 4), (aimless, 30)])
def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, player, epochs):
    examples, logger = examples_of(player), Epochs()
    train(tmp_path / "whole", examples, max_epochs=epochs)
    die_while_saving_the_third_epoch(tmp_path, examples, max_epochs=epochs)
    train(tmp_path, examples, logger=logger, max_epochs=epochs)
    assert logger.seen[0] == 3
    assert files(tmp_path) == files(tmp_path / "whole")


def test_a_streamed_run_learns_resumes_to_the_same_bytes_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("levelcast.training.dataset._GROUPS", 4)  # fewer reads
    examples = examples_of(jelly_lover, states=400, shapes=[(9, 9), (5, 7), (4, 4), (6, 3)])
    settings, logger = {"buffer_mb": 0.1, "reach": 0, "epoch_moves": 1200}, Epochs()
    scores = train(tmp_path / "whole", examples, **settings)
    assert scores["test"]["top1"] > 2 * scores["test"]["random"]
    top1, _ = replay(tmp_path / "whole", Swaps(), examples("test"))
    assert scores["test"]["top1"] == pytest.approx(top1, abs=0.002)
    die_while_saving_the_third_epoch(tmp_path, examples, **settings)
    train(tmp_path, examples, logger=logger, **settings)
    assert logger.seen[0] == 3
    assert files(tmp_path) == files(tmp_path / "whole")
    assert not list((tmp_path / "checkpoints").iterdir())


@pytest.mark.parametrize("autocast", [True, False], ids=["as on a CPU", "as on a GPU"])
def test_the_loss_of_a_16_bit_forward_pass_is_in_32_bits(autocast):
    network = build_network(Swaps(), NetworkParams(architecture="edge", depth=1), 0)
    (batch,) = Batches(network, dataset_of(Swaps(), next(examples_of(aimless, 20)("train"))), 20)
    with torch.autocast("cpu"):
        scores = network(*batch.states.inputs)
    with torch.autocast("cpu", enabled=autocast):  # only the CPU's widens the loss by itself
        loss = imitation._loss(scores, batch)
    assert (scores.dtype, loss.dtype) == (torch.bfloat16, torch.float32)
    assert loss == imitation._loss(scores.float(), batch)


def test_an_edited_comment_keeps_a_checkpoint(monkeypatch):
    def name():
        return trainer.checkpoint_name(Swaps(), NetworkParams(), 0, ONE_CPU, [])

    before, read = name(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"# a comment")
    assert name() == before


@pytest.mark.parametrize(
    "shape",
    [{}, {"architecture": "edge", "depth": 1}, {"architecture": "eisen", "filters": 4}],
    ids=["fast", "edge", "eisen"],
)
def test_mixed_precision_comes_close_to_full_and_stores_full_weights(tmp_path, shape, monkeypatch):
    monkeypatch.setattr(Devices, "suited_to", lambda devices, _: devices)
    examples = examples_of(jelly_lover, states=40, shapes=[(9, 9)])
    settings = {"max_epochs": 2, "batch": 20, **shape}
    train(tmp_path / "full", examples, **settings)
    train(tmp_path, examples, devices=Devices(mixed=True), **settings)
    _, full = replay(tmp_path / "full", Swaps(), examples("test"))
    _, mixed = replay(tmp_path, Swaps(), examples("test"))
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.02)


@pytest.mark.acceptance
def test_two_processes_train_as_one_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/runs.db")
    # 129 states: the last batch holds one, which leaves the second process with none.
    examples = examples_of(jelly_lover, states=43, shapes=[(9, 9), (5, 7), (4, 4)])
    settings = {"max_epochs": 3, "buffer_mb": 0.01, "batch": 32}
    alone = train(tmp_path / "alone", examples, **settings)
    spec = {"wildcards": {}, "inputs": {}, "params": {"study": "s", "game": "g", "seed": 0}}
    with tracked_run(Job(spec, tmp_path), "training", "two", {}) as run:
        logger = run.lightning_logger()
        scores = train(tmp_path, examples, logger=logger, devices=Devices(count=2), **settings)
    assert scores["test"] == pytest.approx(alone["test"], abs=0.01)
    curves = stored(tmp_path / "alone", "curves.json")
    assert stored(tmp_path, "curves.json") == [pytest.approx(each, rel=1e-3) for each in curves]
    with closing(sqlite3.connect("runs.db")) as database:
        steps = database.execute("SELECT step FROM metrics WHERE key = 'validation_loss'")
        assert sorted(steps) == [(1,), (2,), (3,)]


def test_a_job_gets_the_gpus_that_it_was_given_or_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert granted(0) == Devices("cpu", 1, mixed=False)
    assert granted(2) == Devices("cuda", 2, mixed=True)
    with pytest.raises(LevelcastError, match="given 3 GPUs, but torch finds 2"):
        granted(3)


def test_dropout_and_batch_norm_resume_exactly_and_rest_outside_training(tmp_path):
    examples = examples_of(jelly_lover, states=40, shapes=[(9, 9)])
    shape = {"head": "dense", "batch_norm": True, "filters": 2, "residual_blocks": 1}
    settings = {"architecture": "eisen", "batch": 20, **shape}
    scores = train(tmp_path / "whole", examples, **settings)
    die_while_saving_the_third_epoch(tmp_path, examples, **settings)
    torch.rand(1)  # a new process would not share the old one's random state
    train(tmp_path, examples, **settings)
    assert files(tmp_path) == files(tmp_path / "whole")
    best = min(stored(tmp_path, "curves.json"), key=lambda point: point["validation_loss"])
    assert best["epoch"] > 2
    top1, _ = replay(tmp_path, Swaps(), examples("validation"))
    assert best["validation_top1"] == scores["validation"]["top1"] == top1


def test_another_runs_checkpoint_is_not_resumed(tmp_path):
    examples = examples_of(jelly_lover, states=30)
    die_while_saving_the_third_epoch(tmp_path / "killed", examples)
    changes = [{}, {"seed": 1}, {"learning_rate": 0.001}, {"examples": examples_of(aimless, 30)}]
    for number, change in enumerate(changes):
        folder, logger = shutil.copytree(tmp_path / "killed", tmp_path / str(number)), Epochs()
        train(folder, **{"examples": examples, "logger": logger} | change)
        assert logger.seen[0] == (1 if change else 3)


@pytest.mark.parametrize(
    ("examples", "settings", "message"),
    [
        (lambda part: [], {}, "the train set has no moves"),
        (examples_of(aimless), {"architecture": "eisen"}, "only 9×9 boards, not 5×7"),
        (examples_of(aimless), {"learning_rate": 1e30}, "diverged"),
    ],
)
def test_what_cannot_be_trained_is_a_clear_error(tmp_path, examples, settings, message):
    with pytest.raises(LevelcastError, match=message):
        train(tmp_path, examples, **settings)
    assert not (tmp_path / "network").exists()
