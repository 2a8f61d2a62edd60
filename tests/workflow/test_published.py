"""The presets that download their data, on made-up files that a loopback server holds."""

import csv
import functools
import hashlib
import itertools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from own_games import copy_example

from levelcast import LevelcastError
from levelcast.pipeline.data import download
from levelcast.pipeline.job import Job


@pytest.fixture
def publish(tmp_path):
    """Serves rows as a CSV file, and returns `data.download` for it."""
    (site := tmp_path / "site").mkdir()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def serve(name, rows):
            with (site / name).open("w", newline="") as file:
                csv.writer(file).writerows(rows)
            digest = hashlib.sha256((site / name).read_bytes()).hexdigest()
            return {"url": f"http://127.0.0.1:{server.server_port}/{name}", "sha256": digest}

        yield serve
        server.shutdown()


def fetch(wanted, target):
    params = {"data": {"download": wanted, "folder": "data/raw/x"}}
    download(Job({"wildcards": {}, "inputs": {}, "params": params}, target))


def test_a_file_is_kept_only_if_its_hash_is_right(publish, tmp_path):
    wanted = publish("a.csv", [[1, 2]])
    fetch(wanted, tmp_path / "good")
    assert (tmp_path / "good/a.csv").read_bytes() == b"1,2\r\n"
    publish("a.csv", [[1, 3]])
    with pytest.raises(LevelcastError, match=r"has the SHA-256 .* Put a\.csv in data/raw/x"):
        fetch(wanted, tmp_path / "bad")
    with pytest.raises(LevelcastError, match=r"cannot be downloaded .*404"):
        fetch(wanted | {"url": wanted["url"] + "v"}, tmp_path / "bad")
    assert not (tmp_path / "bad").exists()


def corridors():
    """The longer the push, the fewer solve it."""
    yield "Collection_Name", "Level_Name", "layout", "num_played", "num_solved"
    for length in range(1, 21):
        wall = "#" * (length + 4)
        layout = [wall, f"#@${' ' * (length - 1)}.#", wall]
        yield f"Pack {length % 3}", length, layout, 1000, 950 - 30 * length


@pytest.mark.acceptance
def test_sokoban_is_downloaded_and_forecasts_a_new_file(unbuilt, publish):
    unbuilt.use_preset("sokoban")
    unbuilt.set("data.download", publish("full_sokobanonline_df.csv", corridors()))
    unbuilt.set("splits.folds", 2)
    unbuilt.set("simulation.shards", 1)
    unbuilt.run("snakemake", "results/sokoban/forecaster", "results/sokoban/metrics.json")
    scores = json.loads((unbuilt.folder / "results/sokoban/metrics.json").read_text())["forecast"]
    assert scores["forecaster"]["mae"] < scores["baseline-mean"]["mae"] / 2
    assert "baseline-optimal" in scores

    for name in ("new", "draft2"):
        (unbuilt.folder / f"{name}.xsb").write_text("#######\n#@$  .#\n#     #\n#######\n")
    first, second = json.loads(
        unbuilt.run("levelcast", "forecast", "new.xsb", "draft2.xsb", "--json")
    )
    assert first | {"level": "draft2"} == second
    assert not any("no agent" in warning for warning in first["warnings"])


@pytest.mark.acceptance
def test_the_game_of_24_takes_the_file_that_is_there(unbuilt):
    copy_example("python_class", unbuilt.folder / "examples/python_class")
    unbuilt.use_preset("game-of-24")
    unbuilt.set("data.download.url", "http://127.0.0.1:9/24.csv")
    hands = itertools.combinations((2, 3, 4, 6, 8), 4)
    rows = [f"{' '.join(map(str, hand))},{80 + sum(hand) / 10}%" for hand in hands]
    (unbuilt.folder / "data/raw/game-of-24/24.csv").write_text(
        "\n".join(["Puzzles,Solved rate", *rows])
    )
    unbuilt.set("splits.folds", 2)
    unbuilt.run("snakemake", "networks")
    results = unbuilt.folder / "results/game-of-24"
    assert (results / "data/levels/2-3-4-6.24").read_text() == "2 3 4 6"
    assert (results / "networks/fold0/planner/planner.json").exists()
    assert not (results / "data/downloaded").exists()
