"""The arcade's routes: free play, the blind study and the records that they leave."""

import json

import numpy as np
import pytest
from starlette.testclient import TestClient

from levelcast.adapt.shooter import SOURCES, DirectedGame, ShooterRecord
from levelcast.adapt.skill import SkillModel
from levelcast.adapt.tetris import Tetris, TetrisRecord
from levelcast.core.errors import LevelcastError
from levelcast.studio.app import create_app
from levelcast.studio.arcade_routes import MOST_TICKS
from levelcast.studio.plays import MOST_PLAYS

LEFT, RIGHT, DROP = 1, 2, 32
TOWER = [DROP, 0] * 40
# Pieces to the left, the right and the middle in turn, which lasts until help has begun.
HEAPS = [keys for side in [LEFT, RIGHT, 0] * 30 for keys in [side, 0] * 4 + [DROP, 0]]
# No stack is 100 rows high, so everybody is a newbie.
MODEL = {
    "features": ["height"],
    "steps": 10,
    "stride": 10,
    "case": "mean",
    "centre": [0],
    "scale": [1],
    "tiers": ["newbie", "average", "expert"],
    "centroids": [[0], [100], [200]],
}


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study/levels").mkdir(parents=True)
    (tmp_path / "study/model.json").write_text(json.dumps(MODEL))
    return tmp_path / "study"


@pytest.fixture
def client(study, monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda bits: 7)
    return client_of(study)


def client_of(study):
    app = create_app(study, skill_model=study / "model.json")
    return TestClient(app, base_url="http://127.0.0.1/api/v1/arcade")


def start(client, game="tetris", mode="plain"):
    return client.post(f"/games/{game}/plays", json={"participant": "ann", "mode": mode}).json()


def send(client, view, keys):
    return client.post(f"/plays/{view['id']}/ticks", json={"tick": view["tick"], "keys": keys})


def play_in_study(client, keys=TOWER, who="ann"):
    return send(client, client.post(f"/studies/{who}/plays").json(), keys).json()


def rate_in_study(client, number, rating=3):
    return client.put(f"/studies/ann/ratings/{number}", json={"rating": rating})


def standing(client, who="ann"):
    answer = client.get(f"/studies/{who}").json()
    return answer["step"], answer["number"]


def saved(study):
    records, faults = TetrisRecord.read_folder(study / "data/arcade/tetris")
    assert not faults
    return records


@pytest.mark.parametrize("mode", ["plain", "help"])
def test_tetris_is_the_experiments_game_and_is_saved_with_its_rating(client, study, mode):
    expected = Tetris(7, SkillModel.from_json(MODEL) if mode == "help" else None)
    expected.advance(HEAPS[:MOST_TICKS])
    view = send(client, start(client, mode=mode), HEAPS[:MOST_TICKS]).json()
    assert view["frame"] == expected.frame()
    assert [record.rating for record in saved(study)] == [None]

    client.put(f"/plays/{view['id']}/rating", json={"rating": 4})
    client.post(f"/plays/{view['id']}/save")  # as a page that closes may, too late
    (record,) = saved(study)
    assert (record.participant, record.number, record.rating) == ("ann", None, 4)
    assert (record.finished, record.helped) == (True, mode == "help")
    assert np.array_equal(record.trace(), expected.trace())
    chosen = sum(step.chosen for step in record.steps)
    assert view["help"] == ({"tier": "newbie", "pieces": chosen} if mode == "help" else None)


@pytest.mark.parametrize("source", ["director", "random", "fixed"])
def test_the_shooter_is_the_experiments_game_and_is_saved_with_its_rating(client, study, source):
    view, expected = start(client, "shooter", source), DirectedGame(7, SOURCES[source])
    while not view["result"]:
        view = send(client, view, [0] * MOST_TICKS).json()
    expected.advance([0] * view["tick"])
    client.put(f"/plays/{view['id']}/rating", json={"rating": 2})
    (record,), faults = ShooterRecord.read_folder(study / "data/arcade/shooter")
    assert (record.trace, record.source, record.rating, faults) == (expected.trace(), source, 2, [])
    assert record.trace.finished
    assert sum(wave["deaths"] for wave in view["result"]["waves"]) == record.trace.deaths


def test_no_tick_is_played_twice_or_skipped(client):
    first = start(client)
    once = send(client, first, [DROP, 0]).json()
    assert send(client, first, [DROP, 0]).json() == once
    overlapping = send(client, first, [DROP, 0, DROP]).json()
    assert overlapping["frame"] == send(client, start(client), [DROP, 0, DROP]).json()["frame"]
    assert send(client, first | {"tick": 4}, [0]).status_code == 409


@pytest.mark.parametrize(
    ("game", "mode", "keys"),
    [
        ("tetris", "plain", [0, 64]),
        ("shooter", "fixed", [0, 512]),
        ("shooter", "fixed", [-1]),
        ("shooter", "fixed", [0] * (MOST_TICKS + 1)),
    ],
)
def test_bad_keys_are_refused_and_play_nothing(client, game, mode, keys):
    view = start(client, game, mode)
    refusal = send(client, view, keys)
    assert refusal.status_code == 422
    assert refusal.json()["place"].startswith("keys")
    assert send(client, view, []).json() == view


def test_a_game_is_rated_only_once_it_is_over_and_saved(client, study):
    route = f"/plays/{start(client)['id']}"
    assert "not over" in client.put(f"{route}/rating", json={"rating": 3}).json()["error"]
    assert client.post(f"{route}/end").json()["result"]["saved"] is None
    assert "too short" in client.put(f"{route}/rating", json={"rating": 3}).json()["error"]
    for rating in (0, 6, 2.5, "3", True):
        assert client.put(f"{route}/rating", json={"rating": rating}).status_code == 422
    assert not (study / "data").exists()


def test_a_game_that_could_not_be_saved_is_saved_at_the_next_try(client, study):
    view = start(client)
    (study / "data").write_text("in the way")
    assert send(client, view, TOWER).status_code == 500
    (study / "data").unlink()
    assert send(client, view, TOWER).json()["result"]["saved"]
    assert [record.finished for record in saved(study)] == [True]


def test_the_oldest_game_is_saved_before_it_is_forgotten(client, study):
    oldest = send(client, start(client), [DROP]).json()
    for _ in range(MOST_PLAYS):
        start(client)
    assert send(client, oldest, [0]).status_code == 404
    assert [(record.finished, len(record.steps)) for record in saved(study)] == [(False, 1)]


def test_a_record_that_was_withdrawn_does_not_come_back(client, study):
    paused = send(client, start(client), [DROP]).json()
    client.post(f"/plays/{paused['id']}/save")
    (record,) = study.glob("data/arcade/tetris/*.json")
    record.unlink()
    for _ in range(MOST_PLAYS):
        start(client)
    assert not saved(study)


def test_the_study_helps_in_games_two_and_four_and_tells_only_at_the_end(client, study):
    for number in (1, 2, 3, 4):
        assert standing(client) == ("play", number)
        play_in_study(client, HEAPS[:MOST_TICKS])
        waiting = {"step": "rate", "number": number, "games": 4, "debrief": None}
        assert client.get("/studies/ann").json() == waiting
        assert not rate_in_study(client, number, rating=number + 1).content
    records = sorted(saved(study), key=lambda record: record.number)
    told = client.get("/studies/ann").json()["debrief"]
    expected = [(False, 2), (True, 3), (False, 4), (True, 5)]
    assert [(record.helped, record.rating) for record in records] == expected
    assert [(game["helped"], game["rating"]) for game in told] == expected
    assert [game["helped_pieces"] > 0 for game in told] == [False, True, False, True]
    assert [game["score"] for game in told] == [record.score for record in records]
    assert client.post("/studies/ann/plays").status_code == 409
    assert standing(client, "bob") == ("play", 1)


def test_a_helped_game_answers_as_a_plain_one_but_for_its_pieces(client):
    def answers(number):
        views = [client.post("/studies/ann/plays").json()]
        while not views[-1]["result"]:
            views.append(send(client, views[-1], HEAPS[views[-1]["tick"] :][:10]).json())
        rate_in_study(client, number)
        return [view | {"id": ""} for view in views]

    plain, helped = answers(1), answers(2)  # from one seed
    pairs = list(zip(plain, helped, strict=False))
    one, other = next(pair for pair in pairs if pair[0] != pair[1])
    assert one["tick"] >= 100
    assert other == one | {"frame": other["frame"]}
    differing = {key for key in one["frame"] if one["frame"][key] != other["frame"][key]}
    assert differing == {"next", "next_cells"}
    assert {view["help"] for view in helped} == {None}
    assert helped[-1]["result"].keys() == plain[-1]["result"].keys() == {"saved", "pieces"}


def test_the_study_keeps_its_order(client):
    assert rate_in_study(client, 1).json()["error"] == "game 1 cannot be rated now. Play game 1."
    under_way = play_in_study(client, [DROP])
    client.post(f"/plays/{under_way['id']}/save")
    assert standing(client) == ("resume", 1)
    assert rate_in_study(client, 1).status_code == 409
    assert client.post("/studies/ann/plays").json() == under_way
    send(client, under_way, TOWER)
    assert "Rate game 1" in client.post("/studies/ann/plays").json()["error"]
    assert client.put(f"/plays/{under_way['id']}/rating", json={"rating": 1}).status_code == 409
    assert [rate_in_study(client, number).status_code for number in (2, 1, 1)] == [409, 204, 409]


def test_the_study_survives_a_restart_and_a_broken_file(client, study):
    play_in_study(client)
    rate_in_study(client, 1)
    play_in_study(client, who="bob")
    client.post(f"/plays/{play_in_study(client, [DROP])['id']}/save")
    (study / "data/arcade/tetris/broken.json").write_text("{")
    restarted = client_of(study)
    assert [standing(restarted, who) for who in ("bob", "ann")] == [("rate", 1), ("rate", 2)]
    rate_in_study(restarted, 2)
    assert standing(restarted) == ("play", 3)


def test_the_arcade_is_guarded_and_writes_only_inside_the_study(client, study, tmp_path):
    foreign = {"Origin": "http://example.test"}
    assert client.post("/studies/ann/plays", headers=foreign).status_code == 403
    assert client.post("/studies/a.b/plays").json()["place"] == "participant"
    (study / "data").symlink_to(tmp_path)
    assert client.post("/studies/ann/plays").status_code == 403


@pytest.mark.parametrize(
    "change", [{"features": ["cascades"]}, {"tiers": ["low", "high"], "centroids": [[0], [1]]}]
)
def test_a_model_that_cannot_help_in_tetris_is_refused_at_the_start(study, change):
    (study / "model.json").write_text(json.dumps(MODEL | change))
    with pytest.raises(LevelcastError, match=r"model\.json"):
        client_of(study)
