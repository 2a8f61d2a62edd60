"""The stages of watched moves, and moves that are sent twice."""

import pytest
from starlette.testclient import TestClient
from studio_page import SMALL

from levelcast.studio.app import create_app

LEVEL = {"name": "one", "document": SMALL | {"goals": {"blue": 99}}}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    return TestClient(create_app(study), base_url="http://127.0.0.1/api/v1")


def test_a_watched_moves_stages_lead_to_its_next_frame(client):
    asked = LEVEL | {"seed": 4, "attempt": 2}
    frames = client.post("/watch", json=asked | {"agent": "greedy"}).json()["frames"]
    codes = [frame["move"]["code"] for frame in frames[:-1]]
    assert len(codes) == 3
    for count, frame in enumerate(frames[1:], 1):
        answer = client.post("/watch/stages", json=asked | {"codes": codes[:count]}).json()
        last = answer["stages"][-1]
        assert (last["board"], last["score"]) == (frame["board"], frame["score"])


@pytest.mark.parametrize("route", ["/watch/stages", "/plays"])
@pytest.mark.parametrize("codes", [[0], [0, 0], [-1], [1] * 999])
def test_moves_that_cannot_be_replayed_are_refused(client, route, codes):
    assert client.post(route, json=LEVEL | {"codes": codes}).status_code == 422


def test_a_move_sent_twice_is_played_once_and_an_attempt_can_be_rebuilt(client):
    play = client.post("/plays", json=LEVEL | {"seed": 1}).json()
    move = {"code": play["frame"]["legal"][0]["code"], "after": 0}
    first, second = (client.post(f"/plays/{play['id']}/moves", json=move).json() for _ in range(2))
    assert first == second
    assert first["moves"] == 1
    known = {key: first[key] for key in ("seed", "codes")}
    assert client.post("/plays", json=LEVEL | known).json()["frame"] == first["frame"]
