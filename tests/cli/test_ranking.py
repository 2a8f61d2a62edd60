"""A forecaster that only ranks, through the command line and the studio."""

import csv
import json

import pytest
from starlette.testclient import TestClient
from typer.testing import CliRunner

from levelcast.agents.params import RandomParams, ReferenceParams
from levelcast.cli.app import app
from levelcast.core.errors import LevelcastError
from levelcast.forecast import manifest
from levelcast.forecast.manifest import NamedAgent, write_forecaster
from levelcast.forecast.ranking import UNCALIBRATED, Ranking
from levelcast.games.registry import load_game
from levelcast.studio.app import create_app

LEVEL = "moves: 6\ncolours: 4\ngoals: {{blue: {}}}\nboard: |\n" + "  . . . . . .\n" * 6
MARKUP = "3 <img src=x>"
GOALS = {"1": 1, "2-wall": 900, MARKUP: 600}  # one is won at once, and two never


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "levels").mkdir()
    for name, goal in GOALS.items():
        (folder / "levels" / f"{name}.yaml").write_text(LEVEL.format(goal))
    write_ranking(folder, RandomParams(attempts=20))
    return folder


def write_ranking(folder, agent):
    write_forecaster(
        folder / "forecaster",
        load_game("match3"),
        agents=[NamedAgent(name="bot", params=agent)],
        networks={},
        calibration=None,
        ranking=Ranking(eases=(0.0, 0.5, 1.0, 2.0)),
        batch=20,
        overtime=0,
        order=[],
        synthetic=False,
        pass_rate={},
        trained_on={},
    )


def run(study, command, *arguments):
    words = [command, *map(str, arguments), "--forecaster", str(study / "forecaster")]
    return CliRunner().invoke(app, words, env={"COLUMNS": "100"})


def test_rows_have_a_rank_and_no_rate(study):
    rows = json.loads(run(study, "forecast", study / "levels", "--json").stdout)
    assert [(row["rank"], row["difficulty"]) for row in rows] == [(3, 0.25), (1, 1), (2, 1)]
    for row in rows:
        assert (row["rate"], row["low"], row["high"]) == (None, None, None)
        assert row["warnings"][-1] == UNCALIBRATED
    assert "no agent ever won" in rows[1]["warnings"][0]


def test_the_table_the_page_and_the_spreadsheet_survive_a_bad_file(study, tmp_path):
    (tmp_path / "bad.yaml").write_text("board: [")
    files = ("--html", tmp_path / "pack.html", "--csv", tmp_path / "pack.csv")
    result = run(study, "forecast", study / "levels", tmp_path / "bad.yaml", *files)
    assert result.exit_code == 2
    assert [line.split()[0] for line in result.stdout.splitlines()[3:7]] == ["2-wall", *"31", "bad"]
    assert "warning: uncalibrated" in result.stdout
    page = (tmp_path / "pack.html").read_text()
    assert "This ranking is uncalibrated" in page
    assert "bad.yaml" in page
    assert MARKUP not in page
    rows = list(csv.DictReader((tmp_path / "pack.csv").open(encoding="utf-8-sig")))
    assert [(row["rank"], row["rate"]) for row in rows] == [(n, "") for n in ("3", "1", "2", "")]


@pytest.mark.parametrize(
    "words", [("forecast", "--band", "20-60%"), ("tune", "--target", "0.3"), ("compare",)]
)
def test_what_needs_a_pass_rate_is_refused(study, words):
    levels = [study / "levels/1.yaml"] * (2 if words[0] == "compare" else 1)
    error = run(study, *words, *levels).exception
    assert isinstance(error, LevelcastError)
    assert "calibrat" in error.problem


def test_a_reference_player_adds_its_rate_and_is_known_by_its_version(study, tmp_path, monkeypatch):
    write_ranking(tmp_path, ReferenceParams(kind="expert", attempts=20))

    def first_row():
        return json.loads(run(tmp_path, "forecast", study / "levels", "--json").stdout)[0]

    row = first_row()
    assert (row["rank"], row["rate"], row["calibrated"]) == (3, row["agent_rate"], False)
    assert "reference player 'expert'" in row["warnings"][0]
    monkeypatch.setattr(manifest, "reference_version", lambda game: "later")
    monkeypatch.setenv("LEVELCAST_CACHE", str(tmp_path / "cache"))  # as new weights would
    assert "should be rebuilt: its reference players have changed" in first_row()["warnings"][0]


def test_the_studio_gives_a_difficulty_and_no_rate(study):
    client = TestClient(
        create_app(study, None, study / "forecaster"), base_url="http://127.0.0.1/api/v1"
    )
    assert client.get("/studio").json()["uncalibrated"]
    answer = client.get("/levels/1/forecast").json()
    assert [answer[key] for key in ("rate", "low", "high", "difficulty")] == [None] * 3 + [0.25]
    assert UNCALIBRATED in answer["warnings"]
    body = {"text": LEVEL.format(900)}
    details = client.post("/details", json=body).json()
    assert (details["curve"], details["cohorts"]) == (None, {})
    assert "no calibration" in client.post("/tune", json=body | {"target": 0.3}).text
