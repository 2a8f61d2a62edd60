import json
import shutil

import numpy as np
import pytest

from levelcast.adapt.tetris import Tetris, TetrisRecord
from levelcast.adapt.tetris_bot import default_model, draw_player
from levelcast.experiments.adaptive.tetris import summarise_records

pytestmark = pytest.mark.xdist_group("tetris")


@pytest.fixture(scope="module")
def game():
    return draw_player("one", "newbie").play(0, default_model())


@pytest.fixture(scope="module")
def record(game):
    return TetrisRecord.of(game, participant="../Zoë", number=2)


def test_a_record_gives_back_the_games_trace(game, record, tmp_path):
    assert record.write(tmp_path).parent == tmp_path
    [read], faults = TetrisRecord.read_folder(tmp_path)
    assert not faults
    assert np.array_equal(read.trace(), game.trace())
    assert (read.score, read.helped, read.finished, read.tier) == (game.score, True, True, "newbie")
    chosen = [row for row, step in enumerate(read.steps) if step.chosen]
    assert chosen == [row for row in game.chosen if row < game.pieces] != []


def test_rating_a_game_replaces_its_file(record, tmp_path):
    assert record.write(tmp_path) == record.rated(4).write(tmp_path)
    assert TetrisRecord.read_folder(tmp_path) == ([record.rated(4)], [])


@pytest.mark.parametrize("name", ["0.json", "z.json"])
def test_a_copy_made_before_the_rating_counts_once_and_loses_nothing(record, tmp_path, name):
    shutil.copy(record.write(tmp_path), tmp_path / name)
    record.rated(4).write(tmp_path)
    assert TetrisRecord.read_folder(tmp_path) == ([record.rated(4)], [])


def test_a_record_whose_pieces_overlap_is_a_fault(record, tmp_path):
    record.model_copy(update={"steps": record.steps[:1] * 2}).write(tmp_path)
    assert "steps.1 does not fit the board" in TetrisRecord.read_folder(tmp_path)[1][0]


def test_two_ratings_of_one_game_are_a_fault(record, tmp_path):
    shutil.copy(record.rated(1).write(tmp_path), tmp_path / "z.json")
    record.rated(4).write(tmp_path)
    records, [fault] = TetrisRecord.read_folder(tmp_path)
    assert records == [record.rated(4)]
    assert "z.json: differs from another record" in fault


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rating": 6}, "rating"),
        ({"rating": True}, "rating"),
        ({"number": 5}, "number"),
        ({"format": 2}, "Upgrade levelcast"),
        ({"steps": [{"piece": "X"}]}, "steps"),
    ],
)
def test_a_bad_file_is_named_and_does_not_stop_the_others(record, tmp_path, change, message):
    record.write(tmp_path)
    (tmp_path / "bad.json").write_text(json.dumps(record.model_dump(mode="json") | change))
    records, [fault] = TetrisRecord.read_folder(tmp_path)
    assert records == [record]
    assert "bad.json" in fault
    assert message in fault


def study_of(record, person, scores, ratings):
    return [
        record.model_copy(
            update={
                "participant": person,
                "number": number,
                "helped": number in (2, 4),
                "rating": rating,
                "steps": (*record.steps[:-1], record.steps[-1].model_copy(update={"score": score})),
            }
        )
        for number, (score, rating) in enumerate(zip(scores, ratings, strict=True), 1)
    ]


def test_the_blind_study_on_a_worked_example(record):
    records = [
        *study_of(record, "a", [100, 300, 100, 300], [2, 4, 3, 5]),
        *study_of(record, "b", [200, 200, 400, 400], [3, 2, 3, 4]),
        *study_of(record, "c", [300, 400, 100, 500], [4, 3, 4, 4]),
        *study_of(record, "left early", [9000] * 4, [5, 5, 5, None]),
        TetrisRecord.of(Tetris(0), participant="only looked", number=None),
    ]
    found = summarise_records(records, default_model())
    assert (found["people"], found["games"]) == (5, 17)
    assert found["verdicts"] == {"newbie": 16, "average": 0, "expert": 0, "never": 1}
    study = found["study"]
    assert study["scores"] == [200, 300, 200, 400]
    assert study["ratings"] == {"plain": [2.5, 3, 4], "helped": [4.5, 3, 3.5]}
    assert (study["people"], study["better"], study["same"], study["worse"]) == (3, 1, 1, 1)
    margin = 4.3027 * np.std([2, 0, -0.5], ddof=1) / 3**0.5
    expected = {"value": 0.5, "low": 0.5 - margin, "high": 0.5 + margin}
    assert study["rating_gain"] == pytest.approx(expected, abs=1e-3)
    assert study["score_ratio"]["value"] == pytest.approx(350 / 200)


def test_equal_ratings_have_no_interval_and_help_that_never_came_is_told(record):
    unchosen = tuple(step.model_copy(update={"chosen": False}) for step in record.steps)
    record = record.model_copy(update={"steps": unchosen})
    records = [game for name in "ab" for game in study_of(record, name, [9] * 4, [3, 4] * 2)]
    study = summarise_records(records, default_model())["study"]
    assert (study["better"], study["rating_gain"], study["really_helped"]) == (2, None, 0)


def test_one_person_who_played_twice_is_one_person_without_an_interval(record):
    twice = [*study_of(record, "a", [1] * 4, [1] * 4), *study_of(record, "a", [3] * 4, [1, 5] * 2)]
    study = summarise_records(twice, default_model())["study"]
    assert study["ratings"] == {"plain": [1], "helped": [3]}
    assert (study["people"], study["rating_gain"], study["score_ratio"]) == (1, None, None)
