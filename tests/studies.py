"""A copy of the repository's study, in which the tests run the real tools."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).parents[1]
SMOKE = ("--configfile", "workflow/presets/smoke.yaml")
_FOLDERS = ["workflow", "profiles", "game"]
_SOURCE = "src/levelcast/py.typed"  # DVC wants the folder, but jobs run the checkout's code
_FILES = ["Snakefile", "params.yaml", "dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config"]
_PREDICT = """
import json, os, sys, mlflow
mlflow.set_tracking_uri(os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow/mlflow.db")
table = mlflow.pyfunc.load_model(f"models:/{sys.argv[1]}").predict(sys.argv[2:])
print(json.dumps(table.to_dict("records")))
"""


def prediction_of(model, *levels):
    """A command whose last line is an MLflow model's forecasts, in JSON."""
    return sys.executable, "-c", _PREDICT, model, *levels


def assert_predicted(output, rows, keys=("rate", "low", "high")):
    """`output` is that command's, and `rows` are those of `levelcast forecast --json`."""
    expected = [{key: row[key] for key in ("level", *keys, "warnings")} for row in rows]
    assert json.loads(output.splitlines()[-1]) == expected


@dataclass(frozen=True)
class Study:
    folder: Path
    source: Path = REPOSITORY / "src"

    @classmethod
    def create(cls, folder):
        for name in _FOLDERS:
            shutil.copytree(REPOSITORY / name, folder / name)
        for name in [*_FILES, ".dvc/.gitignore", "data/.gitignore", "data/raw/.gitkeep", _SOURCE]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(REPOSITORY / name, folder / name)
        study = cls(folder)
        study.run("git", "init", "--quiet")
        study.commit()
        return study

    def copy(self, folder):
        shutil.copytree(self.folder, folder)
        return Study(folder)

    @property
    def results(self):
        return self.folder / "results/smoke"

    def environment(self):
        return os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.source),
        }

    def start(self, *command):
        environment = self.environment() | {
            "DVC_SITE_CACHE_DIR": str(self.folder / ".dvc/tmp/site"),
            "MLFLOW_TRACKING_URI": "",
        }
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *command, fails=False):
        process = self.start(*command)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output
        return output

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "-c", "user.name=t", "-c", "user.email=t@t.invalid", "commit", "-qm", "t")

    def use_preset(self, name):
        self.run("levelcast", "preset", name)

    def set(self, key, value):
        path = self.folder / "params.yaml"
        section = params = yaml.safe_load(path.read_text())
        *parents, last = key.split(".")
        for parent in parents:
            section = section[parent]
        section[last] = value
        path.write_text(yaml.safe_dump(params, sort_keys=False))

    def planned(self, *arguments):
        """The outputs that Snakemake would make, relative to the study's results."""
        output = self.run("snakemake", "--dry-run", *arguments)
        return set(re.findall(r"^ +output: results/[^/]+/(\S+)", output, re.MULTILINE))

    def snapshot(self):
        """When each file of the results was written."""
        return {path: path.stat().st_mtime_ns for path in self.results.rglob("*") if path.is_file()}
