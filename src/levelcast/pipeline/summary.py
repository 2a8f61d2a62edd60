"""The last rule of a build: its headline figures for DVC, and its runs in MLflow.

Both are made from the stored outputs and their receipts. So a build has one parent run, however
many calls, retries and nodes it took, a failed build has none, and no other job imports MLflow.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from levelcast.core.documents import read_json
from levelcast.core.files import csv_text, read_text, write_csv, write_json
from levelcast.forecast.manifest import MANIFEST, forecaster_id
from levelcast.forecast.params import FORECASTER
from levelcast.pipeline.inputs import METRICS
from levelcast.pipeline.job import Job, read_receipt
from levelcast.pipeline.tracking import Run, tracked_run
from levelcast.telemetry.params import MAIN_SPLIT

Document = dict[str, Any]

# Not `data` and `games`, whose addresses and commands may hold a password.
_PLAY_SECTIONS = ("telemetry", "splits", "simulation", "forecast")
_BUILD_SECTIONS = (*_PLAY_SECTIONS, "data.source", "networks", "agents", "players")
_SCORES = ("mae", "rmse", "coverage")
# From the keys of curves.json. MLflow sorts metrics by name, and these follow the headline's.
_CURVES = {
    "train_loss": "train_loss",
    "loss": "train_loss",
    "return": "train_return",
    "validation_loss": "validation_loss",
    "validation_top1": "validation_accuracy",
}


def summarise(job: Job) -> None:
    build = Build(job)
    build.write_for_dvc(job.draft)
    build.track()


class Build:
    """What a finished build has stored."""

    def __init__(self, job: Job) -> None:
        self.job, self.evaluation = job, job.input("evaluation")
        self.metrics = read_json(self.evaluation / METRICS)
        self.manifest = read_json(job.input("forecaster") / MANIFEST)
        self.networks = _by_name(job.inputs("networks"), part=-1)
        self.curves = {
            folder.name: _curves(folder)
            for folder in job.inputs("networks")
            if folder.parent.name == MAIN_SPLIT
        }
        self.forecasts = pd.DataFrame(columns=["model"])
        if self.metrics["calibrated"]:  # as text, since a level may be named 007 or NA
            self.forecasts = pd.read_csv(
                self.evaluation / "forecasts.csv", dtype=str, na_filter=False
            )
        # The study's first network, so that builds stay comparable whichever agents they ship.
        self.headline = self.scores(FORECASTER, next(iter(self.metrics["policy"]), None))

    def scores(self, model: str | None, network: str | None) -> dict[str, float]:
        """A network's top-1 accuracy and a model's held-out scores, as far as there are any."""
        scores = self.metrics["forecast"].get(model, {})
        found = {"accuracy": self.metrics["policy"].get(network, {}).get("top1")}
        found |= {key: scores.get(key) for key in _SCORES}
        return {key: value for key, value in found.items() if value is not None}

    def write_for_dvc(self, folder: Path) -> None:
        """An empty table is left out, since it would make DVC refuse the other plot too."""
        metrics, figures = self.metrics, dict[str, Any](self.headline)
        if metrics["calibrated"]:
            figures["baseline_mae"] = metrics["best_baseline"]["mae"]
            figures["levels"] = metrics["forecast"][FORECASTER]["levels"]
            write_csv(self.forecasts.query("model == @FORECASTER"), folder / "forecasts.csv")
        else:
            figures["levels"] = len(metrics["hardest_first"])
        rounded = {key: round(value, 4) for key, value in figures.items()}
        write_json(folder / "headline.json", {"players": metrics["players"], **rounded})
        points = [
            {"network": network, "step": step, "curve": key, "loss": value}
            for network, curves in self.curves.items()
            for step, point in curves.items()
            for key, value in point.items()
            if key.endswith("loss")
        ]
        if points:
            write_csv(pd.DataFrame(points), folder / "curves.csv", float_format="%.6g")

    def track(self) -> None:
        job, forecaster = self.job, self.job.input("forecaster")
        identity = forecaster_id(forecaster)
        tags = {
            "forecaster": identity,
            "data_hash": self.manifest["trained_on"]["data_hash"],
            "players": self.metrics["players"],
        }
        team = {agent["name"]: agent["params"]["attempts"] for agent in self.manifest["agents"]}
        params = {"team": team, **self._settings(_BUILD_SECTIONS)}
        seconds = _seconds(_with_sources([forecaster, *job.inputs("review")]))
        with tracked_run(job, FORECASTER, f"build {identity}", params, tags, seconds) as parent:
            parent.log_metrics(self.headline)
            tables = [*self.evaluation.glob("*.csv"), self.evaluation / METRICS]
            tables += [file for folder in job.inputs("review") for file in folder.glob("[!.]*")]
            for file in [*tables, *job.inputs("findings")]:
                parent.log_file(file)
            if scores := self.metrics["forecast"]:
                parent.log_text(_table(scores, "model"), "scores.csv")
            tags |= parent.tags_of_children
            trainings = {name: self._track_training(name, tags) for name in self.networks}
            for approach, folders in _by_name(job.inputs("teams"), part=-2).items():
                self._track_team(approach, folders, tags)
            for agent, shards in _by_name(job.inputs("shards"), part=-2).items():
                self._track_agent(agent, shards, tags, trainings)
            parent.log_forecaster(forecaster, job.setting("study", str), identity)

    def _track_training(self, network: str, tags: dict[str, str]) -> Run:
        """One run for all splits, with the curves of the network that can ship."""
        job, folders = self.job, self.networks[network]
        params = {"network": job.setting(f"networks.{network}", dict), **self._settings(["splits"])}
        with tracked_run(
            job, "training", f"train {network}", params, tags, _seconds(folders)
        ) as run:
            run.log_metrics(self.scores(None, network))
            run.log_curves(self.curves[network])
            for folder in folders:
                for name in ("accuracy.json", "curves.json", "tuning.json", "planner.json"):
                    if (folder / name).exists():
                        run.log_file(folder / name, folder.parent.name)
        return run

    def _track_team(self, approach: str, folders: list[Path], tags: dict[str, str]) -> None:
        params, name = self._settings(["players"]), f"train {approach}"
        with tracked_run(self.job, "players", name, params, tags, _seconds(folders)) as run:
            for folder in folders:
                run.log_file(folder / "team.json", folder.name)
                for curves in folder.glob("*/curves.json"):
                    run.log_file(curves, f"{folder.name}/{curves.parent.name}")

    def _track_agent(
        self, agent: str, shards: list[Path], tags: dict[str, str], trainings: dict[str, Run]
    ) -> None:
        job = self.job
        params = {"agent": job.setting(f"agents.{agent}", dict), **self._settings(_PLAY_SECTIONS)}
        if network := params["agent"].get("network"):
            params["network"] = job.setting(f"networks.{network}", dict)
            tags = tags | trainings[network].tags_of_agents
        with tracked_run(job, "agent", f"agent {agent}", params, tags, _seconds(shards)) as run:
            run.log_metrics(self.scores(agent, network))
            if len(own := self.forecasts[self.forecasts["model"] == agent]):
                run.log_text(csv_text(own), "forecasts.csv")

    def _settings(self, keys: Iterable[str]) -> Document:
        return {key: self.job.setting(key, Any) for key in keys}


def _by_name(paths: list[Path], part: int) -> dict[str, list[Path]]:
    names = dict.fromkeys(path.parts[part] for path in paths)
    return {name: [path for path in paths if path.parts[part] == name] for name in names}


def _curves(network: Path) -> dict[int, dict[str, float]]:
    """By epoch, or by round of play. A planner has none."""
    file = network / "curves.json"
    return {
        step: {_CURVES[key]: value for key, value in point.items() if key in _CURVES}
        for step, point in enumerate(json.loads(read_text(file)) if file.exists() else [], 1)
    }


def _table(rows: Document, index: str) -> str:
    table = pd.json_normalize([{index: name, **row} for name, row in rows.items()])
    return csv_text(table, float_format="%.6g")


def _seconds(outputs: Iterable[Path]) -> float:
    """How long their jobs worked, in this build or in the earlier one that it keeps them from."""
    return sum(receipt.seconds for receipt in map(read_receipt, outputs) if receipt)


def _with_sources(outputs: list[Path]) -> set[Path]:
    """The outputs and all that they were made from. An input may be a part of a rule's folder."""
    found, pending = set[Path](), list(outputs)
    while pending:
        if (path := pending.pop()) not in found and path.name:
            found.add(path)
            receipt = read_receipt(path)
            pending += map(Path, receipt.inputs) if receipt else [path.parent]
    return found
