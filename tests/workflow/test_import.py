import json


def test_an_imported_study_is_cross_validated(unbuilt):
    source = unbuilt.folder / "data/raw/rush_hour"
    source.mkdir()
    red = {"id": "r", "position": 12, "length": 2, "orientation": "horizontal", "player": True}
    levels = {f"p{number}": {"optimal": 1, "cars": [red]} for number in range(6)}
    (source / "levels.json").write_text(json.dumps(levels))
    rows = ["player,seq,level,outcome,n_moves,moves"]
    for seq, level in enumerate(levels):
        rows += [f"ann,{seq},{level},win,1,r@16", f"bo,{seq},{level},surrender,1,r@13"]
    (source / "attempts.csv").write_text("\n".join(rows))
    for key, value in {
        "game": "rush_hour",
        "data": {"source": "import", "folder": "data/raw/rush_hour"},
        "splits.folds": 2,
        "networks": None,
        "agents": {"random": {"kind": "random", "attempts": 10}},
        "simulation.shards": 1,
        "forecast": {"fewest_players": 2, "baseline_features": ["optimal"]},
    }.items():
        unbuilt.set(key, value)

    unbuilt.run("snakemake", "results/demo/metrics.json")
    metrics = json.loads((unbuilt.folder / "results/demo/metrics.json").read_text())
    assert all(each["lack"] for each in metrics["player_modelling"].values()), "with two players"
    scores = metrics["forecast"]
    assert scores["random"]["levels"] == len(levels)
    assert scores["baseline-optimal"]["mae"] < 1e-6  # half of the attempts won at every level
