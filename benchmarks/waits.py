"""Wherever someone waits, beside the release 3315a78 in the same run.

    python benchmarks/waits.py --levels FOLDER [PART ...]

Both play the forecaster that the release builds in the part `workflow`, unless --forecaster names
another of its own. Times are by the clock, so the machine should be idle. Forecasts start from an
empty cache. `scale` has no counterpart, and runs only if it is named: it builds the study at its
own size and with ten times the levels, which takes eleven times as long as the study.
"""

import argparse
import csv
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import yaml

REPOSITORY = Path(__file__).resolve().parents[1]
RELEASE = "3315a78"
STARTERS = sorted((REPOSITORY / "levels").glob("[!.]*.yaml"))
STUDY_FILES = ("Snakefile", "params.yaml", "workflow", "profiles")
EISENS_LEVELS = 231
ROUNDS = 3
_fresh = itertools.count()


@dataclass(frozen=True)
class Side:
    """A checkout, with compiled code and scratch space of its own."""

    checkout: Path
    scratch: Path

    def new_folder(self):
        (folder := self.scratch / str(next(_fresh))).mkdir(parents=True)
        return folder

    def environment(self, **more):
        own = {"PYTHONPATH": self.checkout / "src", "XDG_CACHE_HOME": self.scratch / "cache"}
        own |= {"LEVELCAST_CACHE": self.new_folder(), "MLFLOW_DISABLE_TELEMETRY": "true", **more}
        inherited = {key: it for key, it in os.environ.items() if key != "NUMBA_CACHE_DIR"}
        return inherited | {key: str(value) for key, value in own.items()}

    def run(self, *arguments, folder=None, **more):
        """The seconds that Python takes, and what it prints."""
        command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
        options = {"cwd": folder or self.new_folder(), "env": self.environment(**more)}
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
        return time.perf_counter() - start, done.stdout

    @property
    def is_release(self):
        return self.checkout != REPOSITORY


COMMAND = ("-c", "from levelcast.cli.app import main; main()")


def first_commands(side, options):
    """With nothing compiled."""
    asked = {"check": [], "forecast": ["--forecaster", options.forecaster]}
    asked |= {} if side.is_release else {"forecast, by the reference players": []}
    for name, more in asked.items():
        command = [*COMMAND, name.partition(",")[0], STARTERS[0], *more]
        yield f"first {name}", side.run(*command, XDG_CACHE_HOME=side.new_folder())[0]


def commands(side, options):
    level, given = STARTERS[2], ["--forecaster", options.forecaster]
    tables = _made_up_tables(side.new_folder())
    asked = {
        "--help": [],
        "check": [options.pack],
        "show": [level, "--agent", "greedy"],
        "convert": [options.pack, "--out", "converted"],
        "simulate": [options.pack, "--attempts", 1000],
        "forecast": [level, *given],
        "compare": [level, STARTERS[1], *given],
        "tune": [level, "--target", "30%", *given],
        "rates": [tables / "attempts.csv"],
        "cohorts": [tables / "attempts.csv"],
        "calibrate": ["--players", tables / "attempts.csv", "--agent", tables / "bot.csv"],
        "check-data": [tables],
        "check-game": [level],
        "init": ["study"],
    }
    asked |= {} if side.is_release else {"generate": ["--target", "30%", "--out", "new", *given]}
    for name, arguments in asked.items():  # the quicker run is without compiling
        yield name, min(side.run(*COMMAND, name, *arguments)[0] for _ in range(2))
    many = [*COMMAND, "forecast", options.pack, "--attempts", 1000, *given]
    name, cache = f"forecast, {len(list(options.pack.iterdir()))} levels", side.new_folder()
    yield name, side.run(*many, LEVELCAST_CACHE=cache)[0]
    yield f"{name} again", side.run(*many, LEVELCAST_CACHE=cache)[0]


def _made_up_tables(folder, players=2000, levels=60):
    """A study's data, with two kinds of player and a bot."""
    random = np.random.default_rng(0)
    ease, skills = random.normal(0, 1, levels), random.choice([-0.7, 0.7], players)
    (folder / "levels").mkdir()
    for level in range(levels):
        shutil.copy(STARTERS[level % len(STARTERS)], folder / "levels" / f"level{level}.yaml")
    for name, own in {"attempts": skills, "bot": np.zeros(100)}.items():
        tries = random.geometric(1 / (1 + np.exp(-ease - own[:, None])))
        rows = (
            f"p{player},level{level},{int(attempt + 1 == count)}\n"
            for (player, level), count in np.ndenumerate(tries)
            for attempt in range(count)
        )
        (folder / f"{name}.csv").write_text("player,level,won\n" + "".join(rows))
    return folder


def python(side, options):
    yield from json.loads(side.run(__file__, "--inside", options.forecaster)[1]).items()


def _inside(folder):
    """Runs with either levelcast, so it uses only what both export."""
    import levelcast

    level, other = map(levelcast.load_level, STARTERS[1:3])
    forecaster = levelcast.load_forecaster(folder)
    work = {
        "load_level": lambda: levelcast.load_level(STARTERS[1]),
        "load_forecaster": lambda: levelcast.load_forecaster(folder),
        "simulate_level": lambda: levelcast.simulate_level(level, "greedy", attempts=1000),
        "forecast_level": lambda: levelcast.forecast_level(level, forecaster),
        "compare_levels": lambda: levelcast.compare_levels(level, other, forecaster),
        "tune_level": lambda: levelcast.tune_level(level, forecaster, 0.3, edits=False),
    }
    waits = {name: _median_seconds(each) for name, each in work.items()}
    waits["Match3Env, 10,000 steps"] = _stepping(levelcast.Match3Env(STARTERS[1]), 10_000)
    for count in (16, 256, 1000):
        many = levelcast.Match3VectorEnv(STARTERS[1], num_envs=count)
        waits[f"Match3VectorEnv, {count:,} × 1,000 steps"] = _stepping(many, 1000)
    print(json.dumps(waits))


def _median_seconds(work):
    work()
    return statistics.median(_seconds(work) for _ in range(ROUNDS))


def _seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _stepping(env, steps):
    """Resets count, and choosing the random legal actions does not."""
    random, spent = np.random.default_rng(0), 0.0
    _, info = env.reset(seed=0)
    for step in range(-40, steps):  # the first ones compile
        mask = info["action_mask"]
        actions, start = (mask * random.random(mask.shape)).argmax(-1), time.perf_counter()
        _, _, ended, _, info = env.step(actions)
        if mask.ndim == 1 and ended:
            _, info = env.reset()
        spent += (time.perf_counter() - start) * (step >= 0)
    return spent


def studio(side, options):
    """The median over the starter levels. The release's first answer is its whole forecast."""
    first = "forecast" if side.is_release else "first-answer"
    players = {"": ["--forecaster", options.forecaster]}
    players |= {} if side.is_release else {", by the reference players": []}
    for label, given in players.items():
        routes = {"first answer": first, "forecast": "forecast", "details": "details"}
        routes |= {"check": "check", "tune": "tune"}
        waits = defaultdict(list)
        with _serving(side, given) as client:
            for seed, (file, name) in enumerate(itertools.product(STARTERS, routes)):
                opened = client.get(f"/levels/{file.stem}").raise_for_status()
                body = {"name": file.stem, "document": opened.json()["document"], "seed": seed}
                body |= {"target": 0.3, "edits": False} if name == "tune" else {}
                body = {key: body[key] for key in body if (name, key) != ("check", "seed")}
                answer = client.post(f"/{routes[name]}", json=body).raise_for_status()
                waits[name].append(answer.elapsed.total_seconds())
                waits["open a level"].append(opened.elapsed.total_seconds())
            waits["list"].append(client.get("/levels").raise_for_status().elapsed.total_seconds())
        yield from ((f"studio: {name}{label}", statistics.median(waits[name])) for name in waits)


@contextmanager
def _serving(side, given):
    folder = side.new_folder()
    for file in STARTERS:
        shutil.copy(file, folder)
    command = [sys.executable, *COMMAND, "studio", folder, "--port", "0", "--no-browser", *given]
    options = {"stdout": subprocess.PIPE, "text": True, "env": side.environment(), "cwd": folder}
    with subprocess.Popen(command, **options) as server:
        try:
            if not (address := re.search(r"http\S+", server.stdout.readline())):
                sys.exit("The studio did not start.")
            with httpx.Client(base_url=f"{address[0]}/api/v1", trust_env=False, timeout=120) as it:
                yield it
        finally:
            server.terminate()


def workflow(side, options):
    """From nothing compiled, as after an install. A stage's time is that of all its jobs."""
    seconds, results = _build(side, options.preset, XDG_CACHE_HOME=side.new_folder())
    if side.is_release and not options.forecaster:
        options.forecaster = results / "forecaster"
    yield "the whole study", seconds
    yield from ((f"stage {rule}", it) for rule, (it, _) in _stages(results).items())


def _build(side, preset, overrides=None, **more):
    study = side.new_folder()
    for name in STUDY_FILES:
        (shutil.copytree if (side.checkout / name).is_dir() else shutil.copy)(
            side.checkout / name, study / name
        )
    (study / "more.yaml").write_text(json.dumps({"study": "waits", **(overrides or {})}))
    files = [f"workflow/presets/{preset}.yaml"] * bool(preset) + ["more.yaml"]
    seconds, _ = side.run("-m", "snakemake", "--configfile", *files, folder=study, **more)
    return seconds, study / "results" / "waits"


def _stages(results):
    """By rule: the seconds of all its jobs, and the peak GB of the largest, where it is logged."""
    stages = defaultdict(lambda: [0.0, 0.0])
    for file in sorted((results / "benchmarks").rglob("*.tsv")):
        place = file.relative_to(results / "benchmarks")
        log, stage = results / "logs" / place.with_suffix(".log"), stages[Path(place.parts[0]).stem]
        with file.open() as table:
            stage[0] += float(next(csv.DictReader(table, delimiter="\t"))["s"])
        peaks = re.findall(r"peak memory of ([\d,]+) MB", log.read_text() if log.exists() else "")
        stage[1] = max([stage[1], *(int(peak.replace(",", "")) / 1000 for peak in peaks)])
    return stages


def scale(side, options):
    """All levels are distinct. Players get ten times the patience, so that as many last."""
    usual = yaml.safe_load((REPOSITORY / "params.yaml").read_text())["synthetic"]
    if options.preset:
        preset = (REPOSITORY / "workflow/presets" / f"{options.preset}.yaml").read_text()
        usual |= yaml.safe_load(preset).get("synthetic", {})
    larger = {key: 10 * usual[key] for key in ("levels", "unreleased", "patience")}
    _build(side, "smoke")  # compiles
    small, large = (
        _stages(_build(side, options.preset, overrides)[1])
        for overrides in ({}, {"synthetic": larger})
    )
    print("| Stage | Seconds | At 10× | Ratio | Peak GB | At 10× |\n" + "| --- " * 6 + "|")
    for rule, (seconds, peak) in small.items():
        times = f"{seconds:.0f} | {large[rule][0]:.0f} | {large[rule][0] / seconds:.1f}"
        print(f"| `{rule}` | {times} | {peak:.2f} | {large[rule][1]:.2f} |")


PARTS = {"workflow": workflow, "first": first_commands, "commands": commands}
PARTS |= {"python": python, "studio": studio}


def _pack(side, folder):
    """As many levels as Eisen played, evenly spaced among those that are in scope."""
    command = [sys.executable, *COMMAND, "check", folder, "--json"]
    found = subprocess.run(command, capture_output=True, env=side.environment(), check=False)
    sound = {row["level"] for row in json.loads(found.stdout) if row["ok"]}
    files, pack = (
        [file for file in sorted(folder.iterdir()) if file.stem in sound],
        side.new_folder(),
    )
    for index in range(count := min(EISENS_LEVELS, len(files))):
        shutil.copy(files[index * len(files) // count], pack)
    return pack


def main():
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=raw)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}, scale")
    parser.add_argument("--levels", type=Path, default=REPOSITORY / "levels", metavar="FOLDER")
    parser.add_argument("--forecaster", type=lambda path: Path(path).resolve(), metavar="FOLDER")
    parser.add_argument("--preset", help="of the study. By default, the demo")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        return _inside(options.inside)
    if unknown := set(options.parts) - {*PARTS, "scale"}:
        parser.error(f"there is no part {min(unknown)}")
    parts = [name for name in PARTS if name in (options.parts or PARTS)]
    if parts and "workflow" not in parts and not options.forecaster:
        parser.error("without the part `workflow`, give a --forecaster that the release built")
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Side(REPOSITORY, Path(scratch, "ours")), Path(scratch, "release")
        subprocess.run(["git", "clone", "-qn", REPOSITORY, theirs], check=True)
        subprocess.run(["git", "-C", theirs, "checkout", "-q", RELEASE], check=True)
        release = Side(theirs, Path(scratch, "theirs"))
        if "commands" in parts:
            options.pack = _pack(ours, options.levels.resolve())
        if parts:
            print(f"| Wait | Seconds | At {RELEASE} | Times as fast |\n" + "| --- " * 4 + "|")
        for name in parts:
            before = dict(PARTS[name](release, options))
            for wait, seconds in PARTS[name](ours, options):
                old = before.get(wait, before.get(wait.removesuffix(", by the reference players")))
                beside = f"{old:.3g} | {old / seconds:.1f}" if old else "– | –"
                print(f"| {wait} | {seconds:.3g} | {beside} |", flush=True)
        if "scale" in options.parts:
            scale(ours, options)
    return None


if __name__ == "__main__":
    main()
