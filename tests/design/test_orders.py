"""Fitting a pack and generating levels, judged by forecasts on other seeds."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest
from designer import made_up_forecaster
from typer.testing import CliRunner

from levelcast.cli.app import app
from levelcast.core.errors import LevelcastError
from levelcast.design import orders
from levelcast.design.orders import fit_pack, generate_levels
from levelcast.design.pack_file import Slot, read_slots, write_slots
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.registry import load_game

GAME = load_game("match3")
TEXT = "moves: 4\ncolours: 5\ngoals: {{blue: {}}}\nboard: |\n" + "  . . . . . .\n" * 6
STUCK = TEXT.format(1).replace("blue: 1", "frosting: 3")


def level_of(goal):
    return GAME.parse_level(f"blue{goal}", TEXT.format(goal))


@pytest.fixture(scope="module")
def reference():
    return Forecaster.of_reference_players(GAME)


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    return Forecaster.load(made_up_forecaster(tmp_path_factory.mktemp("designer")))


def judged(forecaster, level):
    return forecaster.forecast(level, seed=99, attempts=2000).rate


def test_levels_are_fitted_by_steps_finer_than_a_move(reference):
    levels, targets = [level_of(14), level_of(20), level_of(400)], [0.3, 0.7, 0.5]
    fits = list(fit_pack(reference, levels, targets, most_moves=8))
    for old, fit, target in zip(levels, fits, targets, strict=True):
        assert judged(reference, fit.level) == pytest.approx(target, abs=0.05)
        assert fit.before == reference.forecast(old).rate
        assert (moves := fit.level.move_limit) <= 8
        (_, was), (_, now) = *old.goals, *fit.level.goals
        assert fit.changes == [
            *[f"blue goal of {now} instead of {was}"] * (now != was),
            *[f"{fit.level.colours} colours instead of 5"] * (fit.level.colours != 5),
            *[f"{moves} moves instead of 4"] * (moves != 4),
            "stars at {:,} / {:,} / {:,} instead of 0 / 0 / 0".format(*fit.level.stars),
        ]
    assert list(fit_pack(replace(reference, threads=2), levels, targets, most_moves=8)) == fits


def test_a_level_on_target_or_past_help_is_left_alone(reference):
    levels = [level_of(14), GAME.parse_level("stuck", STUCK)]
    fits = list(fit_pack(reference, levels, [judged(reference, levels[0]), 0.3]))
    assert [(fit.level, fit.changes) for fit in fits] == [(level, []) for level in levels]
    assert [fit.reaches for fit in fits] == [True, False]


def test_new_levels_are_sound_and_have_only_the_chosen_elements(calibrated):
    chosen = {"jelly", "frosting"}
    fits = list(generate_levels(calibrated, 0.3, ["a"], elements=chosen))
    assert [fit.level.id for fit in fits] == ["a"]
    for level in (fit.level for fit in fits):
        assert not any(vars(GAME.check(level)).values())
        assert level.move_limit <= 50
        assert {it for it in GAME.level_elements(level) if " " not in it} <= chosen
        assert judged(calibrated, level) == pytest.approx(0.3, abs=0.07)


def test_an_impossible_order_ends_and_keeps_what_was_made(reference, monkeypatch):
    monkeypatch.setattr(type(GAME), "generate", staticmethod(lambda *_: level_of(14)))
    monkeypatch.setattr(orders, "_MOST_REMAKES", 1)
    fits = generate_levels(reference, 0.4, ["a", "b"])
    assert next(fits).reaches
    with pytest.raises(LevelcastError, match="differs from the others"):
        next(fits)
    stuck = GAME.parse_level("stuck", STUCK)
    monkeypatch.setattr(type(GAME), "generate", staticmethod(lambda *_: stuck))
    with pytest.raises(LevelcastError, match="no sound level that passes 40%"):
        next(generate_levels(reference, 0.4, ["a"]))


@pytest.fixture
def pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pack").mkdir()
    for name, text in {"a": "# First\n" + TEXT.format(14), "b": "[", "c": TEXT.format(9)}.items():
        Path(f"pack/{name}.yaml").write_text(text)
    return Path("pack")


def run(words):
    return CliRunner().invoke(app, words.split(), catch_exceptions=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_folder_is_written_only_when_asked_and_past_a_bad_file(pack):
    before = contents(pack)
    shown = run("tune pack --target 70%,30%,20%")
    assert (shown.exit_code, "b.yaml" in shown.stderr) == (2, True)
    with pytest.raises(LevelcastError, match="--force"):
        run("tune pack --target 70% --out pack")
    assert contents(pack) == before

    rows = json.loads(run("tune pack --target 70%,30%,20% --out pack --force --json").stdout)
    assert [(row["target"], "error" in row) for row in rows] == [(0.7, 0), (0.3, 1), (0.2, 0)]
    assert all(change in shown.stdout for change in rows[0]["changes"])
    assert GAME.load_level(pack / "c.yaml").move_limit == rows[2]["moves"]
    assert (pack / "a.yaml").read_text().startswith("# First\n")
    assert (pack / "a.yaml").read_bytes() != before["a.yaml"]


def test_the_packs_file_gives_the_order_and_the_targets(pack):
    (pack / "b.yaml").unlink()
    with pytest.raises(LevelcastError, match="no target band"):
        run("tune pack")
    write_slots(pack, [Slot(level="c", low=0.2, high=0.4), Slot(level="a")])
    rows = json.loads(run("tune pack --out new --json").stdout)
    assert [(row["level"], row["target"]) for row in rows] == [("c", 0.3), ("a", None)]
    assert contents("new")["a.yaml"] == contents(pack)["a.yaml"]
    assert read_slots(Path("new")) == read_slots(pack)


def test_variations_are_added_beside_what_is_there(pack, reference):
    (pack / "A-v001.yaml").write_text("mine")
    before = contents(pack)
    rows = json.loads(
        run("generate --like pack/a.yaml --target 40% --count 2 --out pack --json").stdout
    )
    assert [list(row) for row in rows] == [["level", "file", "rate", "low", "high"]] * 2
    assert [row["level"] for row in rows] == ["a-v002", "a-v003"]
    assert before.items() < contents(pack).items()
    new = [GAME.load_level(Path(row["file"])) for row in rows]
    assert all(judged(reference, level) == pytest.approx(0.4, abs=0.05) for level in new)
    for one, other in itertools.combinations([level_of(14), *new], 2):
        assert one.board != other.board


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--element jely", "Did you mean 'jelly'"),
        ("--element mixer", "nothing to make"),
        ("--element jelly --like pack/a.yaml", "not both"),
        ("--like pack/b.yaml", "b.yaml"),
    ],
)
def test_bad_orders_are_explained(pack, words, complaint):
    with pytest.raises(LevelcastError, match=complaint):
        run(f"generate --target 30% --out new {words}")


def test_too_many_are_refused_at_once(pack):
    refused = run("generate --target 30% --out new --count 201")
    assert (refused.exit_code, "200" in refused.stderr, Path("new").exists()) == (2, True, False)
