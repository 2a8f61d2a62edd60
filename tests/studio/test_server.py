import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import httpx
import pytest
import yaml
from designer import ATTEMPTS, made_up_forecaster
from starlette.testclient import TestClient

from levelcast.agents.baselines import GreedyAgent
from levelcast.agents.simulation import simulate
from levelcast.cli.study import locate
from levelcast.core.errors import LevelcastError
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.registry import load_game, load_levels
from levelcast.studio import advisor, order_routes
from levelcast.studio.advisor import Turns, Work
from levelcast.studio.app import create_app, running
from levelcast.studio.guards import MOST_BYTES, BusyError, StaleError
from levelcast.studio.plays import MOST_PLAYS
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry, warnings_in
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.tables import read_table

GAME = load_game("match3")
HEADING = "# Ann's first level.\n\n# Keep it easy.\n"
DOCUMENT = {
    "moves": 4,
    "colours": 4,
    "goals": {"jelly": "all"},
    "board": "# . . . .\n" + ". . . . .\n" * 4,
    "jelly": "# . . . .\n. . . . .\n. 1 1 1 .\n. . . . .\n1 . . . .\n",
}
TEXT = yaml.safe_dump(DOCUMENT)
LEVEL = {"name": "one", "document": DOCUMENT}


@pytest.fixture(scope="module")
def forecaster(tmp_path_factory):
    return made_up_forecaster(tmp_path_factory.mktemp("forecaster"))


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study/levels").mkdir(parents=True)
    (tmp_path / "study/levels/one.yaml").write_text(HEADING + TEXT)
    return tmp_path / "study"


def client_of(study, forecaster=None):
    return TestClient(create_app(study, None, forecaster), base_url="http://127.0.0.1/api/v1")


@pytest.fixture
def client(study, forecaster):
    return client_of(study, forecaster)


@pytest.fixture
def plain(study):
    return client_of(study)


def refusal(response):
    return response.status_code, response.json()["error"]


def play_out(client, level=LEVEL):
    play = client.post("/plays", json=level | {"seed": 1}).json()
    while play["frame"]["legal"]:
        code = play["frame"]["legal"][0]["code"]
        play = client.post(f"/plays/{play['id']}/moves", json={"code": code}).json()
    return play


def test_a_first_answer_is_from_a_fifth_until_the_whole_is_known(study, forecaster, monkeypatch):
    client = client_of(study, forecaster)
    first = client.post("/first-answer", json=LEVEL).json()
    assert (first["attempts"], first["is_final"]) == (ATTEMPTS // 5, False)
    whole, details = (client.post(it, json=LEVEL).json() for it in ("/forecast", "/details"))
    assert whole["attempts"] == ATTEMPTS
    longer = LEVEL | {"document": DOCUMENT | {"moves": 9}}
    assert not client.post("/first-answer", json=longer).json()["is_final"]
    assert not client.post("/first-answer", json=LEVEL | {"seed": 1}).json()["is_final"]

    restarted = client_of(study, forecaster)
    monkeypatch.delattr(Forecaster, "series")  # so that nobody can play
    assert restarted.post("/first-answer", json=LEVEL).json() == whole | {"is_final": True}
    assert restarted.post("/forecast", json=LEVEL).json() == whole
    assert restarted.post("/details", json=LEVEL).json() == details


def test_the_forecast_is_the_forecasters_from_a_document_or_text(client, forecaster):
    expected = Forecaster.load(forecaster).forecast(GAME.parse_level("one", TEXT))
    answer = client.post("/forecast", json=LEVEL).json()
    assert [answer[key] for key in ("rate", "low", "high", "attempts")] == [
        *(expected.rate, expected.low, expected.high, ATTEMPTS)
    ]
    assert client.post("/forecast", json={"name": "one", "text": TEXT}).json() == answer
    assert any("synthetic" in warning for warning in answer["warnings"])


def test_the_forecast_says_what_makes_a_level_unwinnable(client):
    document = DOCUMENT | {"goals": {"jelly": 50}}
    answer = client.post("/forecast", json={"document": document}).json()
    assert ("jelly" in answer["errors"][0], answer["rate"], answer["high"]) == (True, 0, 0)
    assert not any("jelly" in warning for warning in answer["warnings"])


def test_details_agree_with_the_forecast(client):
    rate = client.post("/forecast", json=LEVEL).json()["rate"]
    details = client.post("/details", json=LEVEL).json()
    assert details["cohorts"]["weak"]["rate"] < rate < details["cohorts"]["strong"]["rate"]
    assert details["curve"]["overall"][3]["rate"] == pytest.approx(rate)
    assert details["leftovers"][4][0] > 0 == details["leftovers"][1][1]


def test_each_suggestion_comes_with_a_level(client):
    tuning = client.post("/tune", json=LEVEL | {"target": 0.2, "locks": {"moves": [4, 4]}}).json()
    assert tuning["suggestions"]
    for each in [tuning, *tuning["suggestions"]]:
        assert each["document"]["moves"] == each["moves"]
        assert client.post("/check", json={"document": each["document"]}).json()["errors"] == []


def test_listed_forecasts_last_until_the_level_changes(client, study):
    (study / "levels/broken.yaml").write_text("moves: [")
    forecast = client.get("/levels/one/forecast").json()
    broken, one = client.get("/levels").json()["levels"]
    assert "not valid YAML" in broken["error"]
    assert one["forecast"].items() <= forecast.items()
    (study / "levels/one.yaml").write_text(TEXT.replace("moves: 4", "moves: 9"))
    assert client.get("/levels").json()["levels"][1]["forecast"] is None
    assert client.get("/levels/one/forecast").json()["rate"] > forecast["rate"]


def test_without_a_forecaster_the_reference_players_answer(study):
    client = TestClient(create_app(study, player="expert"), base_url="http://127.0.0.1/api/v1")
    assert client.get("/studio").json()["reference_player"] == "expert"
    answer = client.post("/forecast", json=LEVEL).json()
    assert (answer["calibrated"], answer["rate"]) == (False, answer["agent_rate"])
    assert "not a calibrated forecast" in answer["warnings"][-1]
    assert next(iter(answer["losses"])) == "jelly_goal"
    details = client.post("/details", json=LEVEL).json()
    assert list(details["cohorts"]) == list(details["curve"]["cohorts"]) == ["novice", "typical"]


def test_another_game_without_a_forecaster_is_told_what_is_missing(plain, study):
    text = "format: 1\ngame: rush_hour\nmoves: 9\nboard: |\n" + "".join(
        f"  {'R R' if row == 2 else '. .'} . . . .\n" for row in range(6)
    )
    (study / "levels/one.yaml").write_text(text)
    jams_only = client_of(study)
    assert "--forecaster" in jams_only.get("/studio").json()["missing"]
    for client in (plain, jams_only):
        status, message = refusal(client.post("/forecast", json={"text": text}))
        assert (status, "--forecaster" in message) == (503, True)


def test_saving_keeps_the_heading_and_warns_of_other_comments(plain, study):
    file = study / "levels/one.yaml"
    for comment, warnings in (("", 0), ("fuse: 9  # short\n", 1)):
        file.write_text(HEADING + TEXT + comment)
        stamp = plain.get("/levels/one").json()["stamp"]
        saved = plain.put("/levels/one", json={"document": DOCUMENT | {"moves": 7}, "stamp": stamp})
        assert len(saved.json()["warnings"]) == warnings
        assert file.read_text().startswith(HEADING + "format")
        assert GAME.load_level(file).move_limit == 7
        assert saved.json()["stamp"] == plain.get("/levels/one").json()["stamp"]


def test_saving_never_overwrites_what_it_has_not_seen(plain, study):
    file, body = study / "levels/one.yaml", {"document": DOCUMENT}
    stamp = plain.get("/levels/one").json()["stamp"]
    file.write_text(TEXT)
    assert plain.put("/levels/one", json=body | {"stamp": stamp}).status_code == 409
    assert plain.put("/levels/one", json=body).status_code == 409
    assert file.read_text() == TEXT
    file.unlink()
    assert plain.put("/levels/one", json=body | {"stamp": stamp}).status_code == 409


def test_a_candy_crush_file_is_saved_beside_itself(plain, study, monkeypatch):
    source = study / "levels/king.json"
    source.write_text("{}")
    reader = "levelcast.games.match3.candy_crush.read_level"
    monkeypatch.setattr(reader, lambda path: GAME.parse_level(path.stem, TEXT))
    opened = plain.get("/levels/king").json()
    body = {"document": opened["document"], "stamp": opened["stamp"]}
    files = [plain.put("/levels/king", json=body).json()["file"] for _ in range(2)]
    assert files == ["king-edited.yaml", "king-edited-2.yaml"]
    assert source.read_text() == "{}"


def test_a_level_may_be_named_like_a_tag(client):
    assert client.put("/levels/%3Cscript%3E", json={"document": DOCUMENT}).status_code == 200
    answer = client.get("/levels/%3Cscript%3E/forecast")
    assert answer.json()["level"] == "<script>"
    assert answer.headers["content-type"] == "application/json"


@pytest.mark.parametrize("name", ["..%2Fout", "..%5Cout", "%2E%2E", ".hidden", "a%00", "a" * 201])
def test_a_name_is_never_a_path(plain, study, name):
    assert plain.put(f"/levels/{name}", json={"document": DOCUMENT}).status_code == 422
    assert [path.name for path in study.parent.rglob("*.yaml")] == ["one.yaml"]


def test_links_out_of_the_study_are_not_followed(plain, study):
    (outside := study.parent / "outside").mkdir()
    (outside / "level.yaml").write_text(TEXT)
    (study / "levels/link.yaml").symlink_to(outside / "level.yaml")
    (study / "levels/dangling.yaml").symlink_to(outside / "new.yaml")
    (study / "data").symlink_to(outside)
    assert plain.get("/levels/link").status_code == 403
    assert plain.put("/levels/dangling", json={"document": DOCUMENT}).status_code == 403
    play = plain.post("/plays", json={"document": DOCUMENT | {"moves": 1}, "seed": 1}).json()
    move = {"code": play["frame"]["legal"][0]["code"]}
    assert "leads out" in plain.post(f"/plays/{play['id']}/moves", json=move).json()["not_recorded"]
    assert list(outside.iterdir()) == [outside / "level.yaml"]
    with pytest.raises(LevelcastError, match="leads out"):
        create_app(study, study / "data")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "other.invalid"}, 403),
        ({"host": "127.0.0.1.other.invalid"}, 403),
        ({"origin": "http://other.invalid"}, 403),
        ({"origin": "http://127.0.0.1:81"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"host": "localhost:81", "origin": "http://localhost:81"}, 200),
    ],
)
def test_only_the_studios_own_page_is_answered(plain, headers, status):
    response = plain.get("/levels", headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_a_real_server_is_on_loopback_and_limits_a_body_of_unknown_size(study):
    body = json.dumps({"text": TEXT + "#" * MOST_BYTES}).encode()
    with running(create_app(study)) as address, httpx.Client(trust_env=False) as http:
        assert address.startswith("http://127.0.0.1:")
        chunks = (body[start : start + 9000] for start in range(0, len(body), 9000))
        response = http.post(f"{address}/api/v1/check", content=chunks)
        assert "content-length" not in response.request.headers
        assert response.status_code == 413
        assert http.get(f"{address}/docs").status_code == 404
        with pytest.raises(LevelcastError, match="cannot listen"):
            running(create_app(study), httpx.URL(address).port).__enter__()


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (LEVEL | {"attempts": 10_001}, "attempts: found 10001. Give at most 10,000"),
        (LEVEL | {"atempts": 5}, "Did you mean 'attempts'"),
        (LEVEL | {"text": TEXT}, "give the level once"),
        ({"document": DOCUMENT | {"moves": 201}}, "at most 200 moves"),
        ({"document": DOCUMENT | {"board": ". zz\n. .\n"}}, "row 1, column 2"),
        ({"text": "a: &a [1]\nb: *a\n"}, "alias"),
        ({"text": "moves: ["}, "not valid YAML"),
        ([1], "not a JSON object"),
    ],
)
def test_a_bad_request_is_told_why(client, body, said):
    status, message = refusal(client.post("/forecast", json=body))
    assert status == 422
    assert said in message


def test_a_newer_forecast_drops_the_same_clients_details(client, monkeypatch):
    started, replaced, curve = Event(), Event(), advisor.limit_curve

    def held_up(*arguments, **options):
        started.set()
        replaced.wait(60)
        return curve(*arguments, **options)

    monkeypatch.setattr(advisor, "limit_curve", held_up)
    for editor, status in (("other", 200), ("mine", 410)):
        with ThreadPoolExecutor() as pool:
            body = LEVEL | {"client": "mine", "seed": status}  # a cached answer would not wait
            details = pool.submit(client.post, "/details", json=body)
            started.wait(60)
            assert client.post("/forecast", json=LEVEL | {"client": editor}).status_code == 200
            replaced.set()
        assert details.result().status_code == status
        started.clear()
        replaced.clear()


def test_heavy_work_waits_for_a_forecast():
    turns, order = Turns(), []
    with turns.take(Work.TUNE) as tuning, ThreadPoolExecutor() as pool:
        with turns.take(Work.FORECAST) as forecasting:
            waiting = pool.submit(lambda: (tuning(), order.append("tune")))
            with pytest.raises(TimeoutError):
                waiting.result(0.05)
            forecasting()
            order.append("forecast")
        waiting.result()
    assert order == ["forecast", "tune"]


def test_no_order_is_at_work_once_the_studio_has_stopped(study, forecaster, monkeypatch):
    began, ended = Event(), Event()

    def endless(*_, stop, **__):
        began.set()
        while not stop():
            ended.wait(0.01)
        ended.set()
        return []

    monkeypatch.setattr(order_routes, "generate_levels", endless)
    with running(create_app(study, None, forecaster)) as address:
        order = {"target": 0.3, "count": 1, "name": "new"}
        httpx.post(f"{address}/api/v1/orders/generate", json=order, trust_env=False)
        assert began.wait(60)
    assert ended.is_set()


def test_work_is_replaced_by_its_client_and_bounded_without_one():
    turns = Turns()
    older, newer = turns.take(Work.FORECAST, "a"), turns.take(Work.FORECAST, "a")
    with older as pause, newer, pytest.raises(StaleError):
        pause()
    held = [turns.take(Work.TUNE) for _ in range(7)]
    with pytest.raises(BusyError):
        [turn.__enter__() for turn in held]


def test_watching_shows_the_attempt_that_simulate_plays(client):
    level = GAME.parse_level("one", TEXT)
    played = simulate(GAME, level, GreedyAgent(GAME), attempts=3, seed=0).iloc[2]
    frames = client.post("/watch", json=LEVEL | {"agent": "greedy", "attempt": 2}).json()["frames"]
    assert (len(frames) - 1, frames[-1]["score"]) == (played["moves"], played["score"])
    assert frames[-1]["ending"] == played["ending"]
    assert client.post("/watch", json=LEVEL | {"agent": "."}).status_code == 422


def test_the_network_plays_the_move_that_it_shows_as_likeliest(client):
    *frames, _ = client.post("/watch", json=LEVEL).json()["frames"]
    assert frames
    for frame in frames:
        chances = {move["code"]: move["probability"] for move in frame["legal"]}
        assert sum(chances.values()) == pytest.approx(1)
        assert chances[frame["move"]["code"]] == max(chances.values())


def test_plays_refuse_illegal_moves_and_are_bounded(plain, study):
    moves = f"/plays/{plain.post('/plays', json=LEVEL).json()['id']}/moves"
    assert plain.post(moves, json={"code": 9999}).status_code == 422
    for _ in range(MOST_PLAYS):
        plain.post("/plays", json=LEVEL)
    assert plain.post(moves, json={"code": 9999}).status_code == 404
    assert not (study / "data").exists()


@pytest.mark.parametrize(("counted", "attempts"), [(False, 2), (True, 3)])
def test_recorded_attempts_are_learnt_from_and_counted_only_if_asked(
    plain, study, counted, attempts
):
    play = play_out(plain)
    play_out(plain, LEVEL | {"document": DOCUMENT | {"moves": 2}})
    play_out(plain, LEVEL | {"name": "elsewhere"})
    (raw := study / "data/raw").mkdir()
    (raw / "attempts.csv").write_text("level,won,time\none,1,2025-01-01\none,0,2025-01-02\n")
    params, tables = TelemetryParams(count_designers=counted), study / "tables"
    levels = load_levels(GAME, study / "levels")
    (warning,) = warnings_in(
        ingest_telemetry(
            IngestConfig(GAME, levels, params, recordings=study / "data/studio"), raw, tables
        )
    )
    assert warning.startswith("2 attempts in the studio are left out")
    assert read_table(tables / "rates.parquet")["attempts"].tolist() == [attempts]
    moves = read_table(tables / "moves/one.parquet")
    assert moves["attempt"].tolist() == [Path(play["recorded"]).name] * play["moves"]
    assert moves["counter_moves_left"].tolist() == [4, 3, 2, 1][: play["moves"]]
    assert read_table(tables / "attempts.parquet")["source"].tolist()[-1] == "designer"


def test_the_studio_finds_its_study_and_levels(study):
    assert locate(study / "levels") == (study / "levels", study / "levels")
    (study / "params.yaml").write_text("data: {folder: data/acme}")
    (study / "data/acme/levels").mkdir(parents=True)
    (study / "data/acme/levels/one.yaml").touch()
    assert locate(study) == (study, study / "data/acme/levels")
    (study / "params.yaml").write_text("seed: 0")
    (own := study / "data/raw/levels").mkdir(parents=True)
    assert locate(study) == locate(study / "levels") == (study, study / "levels")
    (own / "two.yaml").touch()
    assert locate(study) == (study, own)


def test_a_game_without_luck_is_recorded_for_replay(plain, study):
    board = "C C . A . .\n. . . A . .\nR R . A . .\n" + ". . . . . .\n" * 3
    document = {"format": 1, "game": "rush_hour", "moves": 2, "board": board}
    level = {"name": "jam", "document": document}
    assert plain.put("/levels/jam", json={"document": document}).status_code == 200
    play = play_out(plain, level)
    (raw := study / "data/raw").mkdir()
    (raw / "attempts.csv").write_text("level,attempts,wins\njam,5,2\n")
    game = load_game("rush_hour")
    levels, tables = {"jam": game.load_level(study / "levels/jam.yaml")}, study / "tables"
    ingest_telemetry(IngestConfig(game, levels, recordings=study / "data/studio"), raw, tables)
    assert len(read_table(tables / "moves/jam.parquet")) == play["moves"] == 2


def test_the_page_is_served_and_a_wrong_route_is_told_so(plain):
    assert "<html" in plain.get("http://127.0.0.1/").text
    assert "/api/v1/forecast" in plain.get("/openapi.json").json()["paths"]
    assert "openapi.json" in plain.get("/forecasts").json()["error"]
