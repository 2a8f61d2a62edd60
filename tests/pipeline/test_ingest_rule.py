import pytest
from countdown import Countdown

from levelcast.pipeline import data
from levelcast.pipeline import inputs as loading
from levelcast.pipeline.job import Job
from levelcast.telemetry.quality import FaultyDataError


def test_a_stopped_run_leaves_its_report_beside_the_logs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loading, "load_game", lambda *_: Countdown())
    monkeypatch.chdir(tmp_path)
    levels, tables, logs = tmp_path / "data/levels", tmp_path / "data/tables", tmp_path / "logs"
    levels.mkdir(parents=True)
    (levels / "low.txt").write_text("8 6")
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/attempts.csv").write_text("stage_no,won\nlow,1\nlwo,0\n")

    def run(quality):
        params = {"game": "countdown", "data": {"source": "files", "bots": False}, "telemetry": {}}
        params |= {"tables": {"columns": {"level": "stage_no"}}, "quality": quality}
        params["study"] = "s"
        inputs = {"levels": [str(levels)], "raw": [str(tmp_path / "raw")]}
        data.ingest(Job({"wildcards": {}, "params": params, "inputs": inputs}, tables))

    with pytest.raises(FaultyDataError):
        run({})
    assert str(logs / "quality.html") in capsys.readouterr().out
    assert "lwo" in (logs / "quality.html").read_text()

    run({"unknown_levels": 0.5})
    assert "lwo" in (tables / "quality.html").read_text()
    assert not list(logs.iterdir())
