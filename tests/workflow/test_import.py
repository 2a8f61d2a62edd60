import itertools
import json
import shutil

import pytest


@pytest.mark.acceptance
def test_an_imported_study_is_cross_validated_pulled_and_retrained(unbuilt):
    source = unbuilt.folder / "data/raw/rush_hour"
    source.mkdir()
    red = {"id": "r", "position": 12, "length": 2, "orientation": "horizontal", "player": True}
    others = [red | {"id": "a", "position": at, "player": False} for at in (0, 1, 2, 6, 7, 8)]
    levels = {f"p{n}": {"optimal": 1, "cars": [red, other]} for n, other in enumerate(others)}
    (source / "levels.json").write_text(json.dumps(levels))
    rows = ["player,seq,level,outcome,n_moves,moves"]
    for (seq, level), n in itertools.product(enumerate(levels), range(10)):
        rows += [f"ann{n},{seq},{level},win,1,r@16", f"bo{n},{seq},{level},surrender,1,r@13"]
    (source / "attempts.csv").write_text("\n".join(rows))
    for key, value in {
        "game": "rush_hour",
        "data": {"source": "import", "folder": "data/raw/rush_hour"},
        "splits": {"folds": 3, "cross_fit": False},
        "networks": None,
        "agents": {"random": {"kind": "random", "attempts": 10}},
        "simulation.shards": 1,
        "forecast": {"fewest_players": 2, "baseline_features": ["optimal"]},
    }.items():
        unbuilt.set(key, value)

    unbuilt.set("players", None)
    unbuilt.run("snakemake", "results/demo/metrics.json")
    metrics = json.loads((unbuilt.folder / "results/demo/metrics.json").read_text())
    scores = metrics["forecast"]
    assert scores["random"]["levels"] == len(levels)
    assert scores["baseline-optimal"]["mae"] < 1e-6  # half of the attempts won at every level
    assert [path.name for path in unbuilt.folder.glob("results/demo/data/imported/[!.]*")] == [
        "levels"
    ]

    # `main` holds no level out, so its examples have an empty folder, which DVC would drop.
    network = "results/demo/networks/main/fast"
    unbuilt.set("networks", {"fast": {"max_epochs": 1}})
    unbuilt.run("snakemake", "results/demo/data/examples/main/all")
    for folder in [path for path in unbuilt.folder.glob("results/**/") if not any(path.iterdir())]:
        shutil.rmtree(folder)
    unbuilt.run("snakemake", network)
    unbuilt.set("splits.cross_fit", True)
    output = unbuilt.run("snakemake", network)
    assert output.count("Kept results/demo/networks/") == 4
    assert output.count("Making results/demo/networks/") == 3

    # A split that is named has a job of its own, and comes out as it did in the bundle.
    fold = "results/demo/networks/fold1/fast"
    weights = next((unbuilt.folder / fold).glob("*.safetensors"))
    before = weights.read_bytes()
    weights.unlink()
    assert unbuilt.planned("networks") == {"networks/main/fast"}
    assert unbuilt.run("snakemake", fold).count("Making") == 1
    assert weights.read_bytes() == before
    assert unbuilt.planned("networks") == set()
