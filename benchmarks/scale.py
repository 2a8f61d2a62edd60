"""CPU time and peak memory of every stage of a study, at its own size and at ten times that.

The larger study is made of copies of the levels and their telemetry under new ids, played by the
same players. The data stages run in full. The later ones run as `CUT_DOWN` says, at both sizes.
"""

import argparse
import json
import multiprocessing
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
STUDY_FILES = ("Snakefile", "params.yaml", "workflow", "profiles")
CUT_DOWN = {
    "study": "scale",
    "data": {"source": "files", "bots": True},
    "networks": {"fast": {"max_epochs": 1}, "fast_best": None},
    "agents": {
        "random": {"attempts": 4},
        "cnn": {"attempts": 4},
        **dict.fromkeys(["greedy", "mcts", "cnn_best", "cnn_sampled"]),
    },
    "simulation": {"shards": 1},
    "players": {
        "strategies": {"percentiles": [5, 95], "count": 2},
        "demands": {"levels": 2, "steps": 2, "attempts": 10},
        "network": {"max_epochs": 1},
        "moves_per_level": {"train": 40, "validation": 10, "test": 10},
        "attempts": 2,
    },
}
TARGETS = ["all", "results/scale/data/examples/main/best"]

Costs = dict[str, dict[str, float]]


def copy_data(data: Path, raw: Path, copies: int) -> None:
    """A level's copies follow it in the order of play, so players' careers keep their shape."""
    import pandas as pd
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    (raw / "levels").mkdir(parents=True)
    (raw / "moves").mkdir()
    (raw / "attempts").mkdir()
    telemetry = data / "generated_telemetry"
    attempts = pd.read_csv(telemetry / "attempts.csv", dtype=str)
    for copy in range(copies):
        renamed = {name: attempts[name] + f"-{copy}" for name in ("level", "attempt")}
        attempts.assign(**renamed).to_csv(raw / "attempts" / f"{copy}.csv", index=False)
        for level in (data / "levels").glob("[!.]*.*"):
            shutil.copyfile(level, raw / "levels" / f"{level.stem}-{copy}{level.suffix}")
    for path in (telemetry / "moves").glob("*.parquet"):
        moves = pq.read_table(path)
        for copy in range(copies):
            ids = pc.binary_join_element_wise(moves["attempt"], str(copy), "-")
            table = moves.set_column(moves.column_names.index("attempt"), "attempt", ids)
            target = raw / "moves" / f"{path.stem}-{copy}.parquet"
            pq.write_table(table, target, use_dictionary=False, write_statistics=False)


def make_study(data: Path, study: Path, copies: int, checkout: Path = REPOSITORY) -> None:
    study.mkdir(parents=True)
    for name in STUDY_FILES:
        copy = shutil.copytree if (checkout / name).is_dir() else shutil.copyfile
        copy(checkout / name, study / name)
    (study / "cut-down.yaml").write_text(json.dumps(CUT_DOWN))
    # Apart, since a job's peak memory starts from that of the process that starts it.
    copier = multiprocessing.get_context("spawn").Process(
        target=copy_data, args=(data, study / "data" / "raw", copies)
    )
    copier.start()
    copier.join()
    if copier.exitcode:
        sys.exit(f"{data} is not the data of a synthetic study. Run `snakemake data` first.")


def jobs_of(study: Path, targets: list[str]) -> list[tuple[str, list[str]]]:
    """Each job's rule and its arguments to Python, in an order in which they can run."""
    options = ["--dry-run", "--printshellcmds", "--forceall", "--cores", "all"]
    command = [sys.executable, "-m", "snakemake", *targets, *options]
    plan = subprocess.check_output(
        [*command, "--configfile", "cut-down.yaml"],
        cwd=study,
        env=os.environ | {"LEVELCAST_JOB_FILES": "jobs"},  # so that they outlast the dry run
        text=True,
        stderr=subprocess.STDOUT,
    )
    jobs = re.findall(r"rule (\w+):\n(?: .*\n)+Shell command: .* -u (-m .*) 2>&1", plan)
    return [(rule, shlex.split(arguments)) for rule, arguments in jobs]


def run_job(study: Path, job: list[str]) -> tuple[float, float, float]:
    """CPU seconds, peak GB and seconds waited. A job that had to compile is measured again."""
    cache = Path(os.environ.setdefault("NUMBA_CACHE_DIR", str(study.parent / "compiled")))
    compiled = set(cache.rglob("*.nbc"))
    command, started = [sys.executable, *job], time.monotonic()
    with (study / "jobs.log").open("a") as log:
        process = subprocess.Popen(command, cwd=study, stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"A job failed:\n{(study / 'jobs.log').read_text()[-2000:]}")
    if set(cache.rglob("*.nbc")) != compiled:
        return run_job(study, job)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, time.monotonic() - started


def measure(study: Path, targets: list[str]) -> Costs:
    """By rule: the seconds of all its jobs, and the peak of the largest."""
    costs: Costs = defaultdict(lambda: {"seconds": 0.0, "gb": 0.0})
    for rule, job in jobs_of(study, targets):
        seconds, peak, _ = run_job(study, job)
        print(f"{study.name} {rule}: {seconds:.1f} s, {peak:.2f} GB", file=sys.stderr)
        costs[rule]["seconds"] += seconds
        costs[rule]["gb"] = max(costs[rule]["gb"], peak)
    return costs


def print_table(small: Costs, large: Costs, copies: int) -> None:
    print(f"| Stage | CPU s at 1× | At {copies}× | Ratio | Peak GB at 1× | At {copies}× |")
    print("| --- " * 6 + "|")
    for rule, one in small.items():
        many = large[rule]
        times = f"{one['seconds']:.1f} | {many['seconds']:.1f}"
        ratio = many["seconds"] / one["seconds"]
        print(f"| `{rule}` | {times} | {ratio:.1f} | {one['gb']:.2f} | {many['gb']:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, help="Snakemake's, such as data")
    parser.add_argument("--data", type=Path, default=REPOSITORY / "results" / "demo" / "data")
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--json", action="store_true")
    options, costs = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for copies in (1, options.copies):
            study = Path(scratch, f"{copies}x")
            make_study(options.data, study, copies)
            costs.append(measure(study, options.targets))
            shutil.rmtree(study)
    if options.json:
        print(
            json.dumps({"copies": options.copies, "once": costs[0], "copied": costs[1]}, indent=2)
        )
    else:
        print_table(*costs, options.copies)


if __name__ == "__main__":
    main()
