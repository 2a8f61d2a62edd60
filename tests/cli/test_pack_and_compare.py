"""`levelcast forecast` on a run of levels, and `levelcast compare`."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from designer import made_up_forecaster
from typer.testing import CliRunner

from levelcast import forecast_level, load_forecaster, load_level
from levelcast.cli.app import app
from levelcast.cli.forecast import read_band
from levelcast.core.errors import LevelcastError
from levelcast.design.packs import write_pack_csv
from levelcast.forecast.regression import fit_best

LEVEL = "moves: 6\ncolours: 4\ngoals: {{blue: {}}}\nboard: |\n" + "  . . . . . .\n" * 6
EASY, HARD = LEVEL.format(6), LEVEL.format(90)
MARKUP = "3 <img src=x>"


@pytest.fixture(scope="module")
def forecaster(tmp_path_factory):
    return made_up_forecaster(tmp_path_factory.mktemp("forecaster"))


@pytest.fixture
def run(forecaster):
    def invoke(*arguments):
        words = [*map(str, arguments), "--forecaster", str(forecaster), "--attempts", "40"]
        return CliRunner().invoke(app, words, env={"COLUMNS": "80"})

    return invoke


@pytest.fixture
def pack(tmp_path):
    folder = tmp_path / "pack"
    folder.mkdir()
    for name, text in {"1": EASY, "2-wall": HARD, MARKUP: EASY}.items():
        (folder / f"{name}.yaml").write_text(text)
    return folder


def test_a_planted_hard_level_is_the_one_spike_in_every_output(run, pack, tmp_path):
    table, page = tmp_path / "pack.csv", tmp_path / "pack.html"
    result = run("forecast", pack, "--json", "--csv", table, "--html", page)
    rows = json.loads(result.stdout)
    assert (result.exit_code, [row["spike"] for row in rows]) == (0, [False, True, False])
    assert {"rate", "low", "high", "agent_rate", "attempts", "warnings"} < set(rows[0])
    for row, line in zip(rows, csv.DictReader(table.read_text().splitlines()), strict=True):
        assert (line["level"], line["spike"]) == (row["level"], str(row["spike"]))
        assert float(line["attempts_per_win"]) == pytest.approx(1 / row["rate"], rel=1e-5)
        for name, cohort in row["cohorts"].items():
            assert float(line[f"cohort_{name}_low"]) == pytest.approx(cohort["low"], rel=1e-5)
    html = page.read_text()
    assert (html.count(">Spike.<"), MARKUP in html, "3 &lt;img" in html) == (1, False, True)


def test_the_page_names_its_boosters_and_the_measured_coverage(pack, tmp_path):
    folder = made_up_forecaster(tmp_path)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["trained_on"]["held_out"] = {"levels": 50, "mae": 0.021, "coverage": 0.84}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    options = "--booster", "colour_bomb=1", "--forecaster", folder, "--html", tmp_path / "a.html"
    CliRunner().invoke(app, ["forecast", *map(str, (pack / "1.yaml", *options))])
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<h1>The difficulty of 1 level, with boosters: 1 colour bomb</h1>" in page
    assert "84% of 50 held-out levels fell inside" in page


def test_a_band_names_the_levels_outside_it_in_80_columns(run, pack):
    result = run("forecast", pack, "--band", "30-100%")
    (complaint,) = result.stderr.splitlines()
    assert (result.exit_code, complaint.startswith("outside: 2-wall: ")) == (1, True)
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert "spike hard" in result.stdout
    assert result.stdout.count("synthetic players") == 1
    assert run("forecast", pack / "1.yaml", "--band", "30-100%").exit_code == 0
    assert "is above 0–30%" in run("forecast", pack / "1.yaml", "--band", "0-0.3").stderr


def test_a_folder_is_judged_in_its_packs_order_and_against_its_band(run, pack, tmp_path):
    (pack / "9.yaml").write_text(HARD)
    (pack / ".pack.yaml").write_text(
        "levels:\n- {level: 1}\n- {level: gone}\n- {level: 9, low: 40%, high: 60%}\n- level: 2-wall"
    )
    result = run("forecast", pack, "--json", "--html", tmp_path / "pack.html")
    found = [(row["level"], row["wall"], row.get("band")) for row in json.loads(result.stdout)]
    assert found == [
        *(("1", False, None), ("9", True, "below"), ("2-wall", True, None), (MARKUP, False, None))
    ]
    assert (result.exit_code, "wall hard" in run("forecast", pack).stdout) == (0, True)
    assert "2 of them in a wall" in (tmp_path / "pack.html").read_text()


def test_a_bad_file_outranks_the_band_and_stops_no_output(run, pack, tmp_path):
    (pack / "1.yaml").write_text("moves: none")
    result = run("forecast", pack, "--band", "30-100%", "--csv", tmp_path / "a.csv")
    lines = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert (result.exit_code, "outside: 2-wall" in result.stderr) == (2, True)
    assert [bool(line["error"]) for line in lines] == [True, False, False]


@pytest.mark.parametrize("target", ["1.yaml", ".", "1.yaml/a.csv"])
def test_an_output_needs_a_place_of_its_own(run, pack, target):
    result = run("forecast", pack / "1.yaml", "--csv", pack / target)
    assert isinstance(result.exception, LevelcastError)
    assert (pack / "1.yaml").read_text() == EASY


def test_a_band_is_read_as_percentages_or_shares():
    assert {read_band(text) for text in ("20-60%", "20%-60%", "0.2-.6", "20 – 60 %")} == {
        (0.2, 0.6)
    }
    for text in ("20-60", "60-20%", "30%", "0-101%", "nan-1", ""):
        with pytest.raises(LevelcastError, match="--band"):
            read_band(text)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_no_cell_starts_a_formula(tmp_path, text):
    write_pack_csv([{"level": text, "warnings": [text], "error": text}], tmp_path / "a.csv")
    _, cells = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert cells == ["'" + text.replace("\t", " ")] * 3


def test_compare_gives_exactly_nothing_for_a_copy_and_a_loss_for_a_wall(run, pack):
    same = json.loads(run("compare", pack / "1.yaml", pack / f"{MARKUP}.yaml", "--json").stdout)
    assert (same["difference"], same["low"], same["high"], same["b"]["level"]) == (0, 0, 0, MARKUP)
    assert "B is harder: -" in run("compare", pack / "1.yaml", pack / "2-wall.yaml").stdout


def test_a_forecast_imports_nothing_heavy(forecaster, pack):
    arguments = ["forecast", pack / "1.yaml", "--forecaster", forecaster, "--attempts", "10"]
    program = "from levelcast.cli.app import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", program, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"torch", "statsmodels", "sklearn", "plotly", "fastapi", "mlflow"}


def test_groups_features_and_first_players_reach_a_forecast(forecaster, pack, tmp_path):
    """In the group "ice" the odds are a third, and each unit of arcsinh(size) doubles them."""
    ice, size = np.arange(60) % 2, np.linspace(0, 2, 60)
    predictors = pd.DataFrame({"group:ice": ice, "group:sea": 1 - ice, "table:size": size})
    odds = 2**size / 3**ice
    outcomes = pd.DataFrame({"wins": np.rint(5000 * odds / (1 + odds)), "attempts": 5000})
    folder = shutil.copytree(forecaster, tmp_path / "grouped")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["calibration"] = fit_best(predictors, outcomes, 0.9).calibration.model_dump()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "features.csv").write_text("level,World,Size\n1,ice,0\n")
    (tmp_path / "first.csv").write_text("level,attempts,wins,players\n1,9,9,9\n")

    def forecast(*options):
        words = ["forecast", pack / "1.yaml", "--forecaster", folder, "--attempts", 4, "--json"]
        return json.loads(CliRunner().invoke(app, list(map(str, [*words, *options]))).stdout)[0]

    table = ["--features", tmp_path / "features.csv"]
    known, unknown = forecast(*table), forecast()
    assert known["rate"] == pytest.approx(1 / 4, abs=0.01)
    assert forecast(*table, "--group", "Sea")["rate"] == pytest.approx(1 / 2, abs=0.01)
    assert "it has no group" in " ".join(unknown["warnings"])
    played = forecast("--players", tmp_path / "first.csv")
    assert played["rate"] > unknown["rate"] + 0.1
    assert played["high"] - played["low"] < unknown["high"] - unknown["low"]
    level, loaded = load_level(pack / "1.yaml"), load_forecaster(folder)
    found = forecast_level(level, loaded, attempts=4, group="ice", features={"Size": 0})
    assert found.rate == known["rate"]
