"""Commands start quickly, and work without the `workflow` extra."""

import subprocess
import sys

from typer.main import get_command

from levelcast.cli.app import app
from levelcast.cli.output import WORKFLOW_MODULES

# Each command may import what those before it did, so one process can try them all.
PROGRAM = f"""
import sys
from levelcast.cli.app import app

def run(command, without):
    app(command.split(), standalone_mode=False)
    loaded = {{*without.split(), *{WORKFLOW_MODULES}}} & set(sys.modules)
    assert not loaded, (command, loaded)

run("--help", "numpy duckdb chardet")
run("rates attempts.csv", "numpy pandas jinja2 python_calamine levelcast.games")
run("check levels", "pandas scipy.stats levelcast.agents")
run("init new", "sklearn plotly fastapi")
run("check-data . --tolerate 1", "sklearn plotly fastapi")
import levelcast.forecast.own_bot, levelcast.design.packs
assert not {{"sklearn", "plotly"}} & set(sys.modules)
import levelcast.players.cohorts, levelcast.studio.app
run("--help", "")
"""


def test_commands_import_only_what_they_need(tmp_path):
    (tmp_path / "levels").mkdir()
    (tmp_path / "levels/a.txt").write_text("ooooooooooooAAoooooooooooooooooooooo\n")
    (tmp_path / "attempts.csv").write_text("level,won\na,1\na,0\n")
    (tmp_path / "params.yaml").write_text("game: rush_hour\nstudy: own\ndata: {folder: .}\n")
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_help_lists_the_designers_commands_first():
    assert " ".join(get_command(app).commands) == (
        "check show convert simulate forecast compare tune generate studio rates cohorts calibrate "
        "check-data check-game init preset mlflow identify"
    )
