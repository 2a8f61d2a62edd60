"""Runs the smoke study through a real one-node Slurm, kills two jobs, and checks the results.

    python scripts/slurm_trial.py [--keep]

docs/cluster.md says what it needs. The exit status is 1 if a check fails, and 2 if it cannot run.
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
from loopback import Slurm, last_lines, mlflow_server, one_node_slurm, running

from levelcast import LevelcastError
from levelcast.pipeline.scaffold import init_study

SNAKEMAKE = [sys.executable, "-m", "snakemake"]
THROUGH_SLURM = [
    *("--profile", "profiles/slurm"),
    *("--slurm-status-command", "squeue"),  # this Slurm keeps no accounts
    *("--slurm-init-seconds-before-status-checks", "2"),
]
RESULTS = "results/smoke"

Victims = dict[str, Callable[[], object]]
"""By the comment on a job in Slurm, how to tell that it is in the middle of its work."""


def build(
    study: Path,
    arguments: list[str],
    environment: dict[str, str],
    meanwhile: Callable[[], None] = lambda: None,
) -> None:
    log = study / "snakemake.log"
    with running([*SNAKEMAKE, *arguments], log, environment) as process:
        while process.poll() is None:
            meanwhile()
            time.sleep(0.1)
    if process.returncode:
        raise LevelcastError(f"Snakemake failed:\n{last_lines(log)}", file=log)


def kill_when_busy(slurm: Slurm, victims: Victims) -> None:
    """Cancels the victims that are at work, and strikes them off."""
    for comment in [comment for comment, busy in victims.items() if busy()]:
        for job in slurm.jobs():
            if (job.comment, job.state) == (comment, "RUNNING"):
                slurm.ask("scancel", job.id)
                print(f"Killed job {job.id}, {comment}", flush=True)
                del victims[comment]


def differing_tables(one: Path, other: Path) -> tuple[int, list[str]]:
    """How many simulation tables there are, and those that are not the same in both results."""
    pattern = "**/simulations/**/*.parquet"
    names = {path.relative_to(root) for root in (one, other) for path in root.glob(pattern)}

    def same(name: Path) -> bool:
        paths = one / name, other / name
        return all(map(Path.exists, paths)) and pd.DataFrame.equals(*map(pd.read_parquet, paths))

    return len(names), sorted(str(name) for name in names if not same(name))


def _runs(address: str) -> Counter[tuple[str, str]]:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"  # MLflow reads it on import
    from mlflow import MlflowClient

    client = MlflowClient(address)
    experiments = [each.experiment_id for each in client.search_experiments()]
    return Counter((run.info.run_name, run.info.status) for run in client.search_runs(experiments))


def _trial(folder: Path) -> Iterator[tuple[bool, str]]:
    local, cluster = folder / "local", folder / "cluster"
    victims: Victims = {
        "rule_simulate_wildcards_any_mcts_0": lambda: any(
            cluster.glob(f"{RESULTS}/simulations/any/mcts/.partial-*")
        ),
        "rule_train_wildcards_main_fast": lambda: any(
            cluster.glob(f"{RESULTS}/checkpoints/*/fast/*")
        ),
    }
    chosen = list(victims)
    with ExitStack() as stack:
        slurm = stack.enter_context(one_node_slurm(folder / "slurm", os.cpu_count() or 1))
        server = stack.enter_context(mlflow_server(folder / "mlflow"))
        for study in (local, cluster):
            init_study(study, preset="smoke")
        print(f"Running through Slurm: {cluster}/snakemake.log", flush=True)
        environment = slurm.environment | {"MLFLOW_TRACKING_URI": server}
        build(cluster, THROUGH_SLURM, environment, lambda: kill_when_busy(slurm, victims))
        jobs, runs = slurm.jobs(), _runs(server)
        print(f"Running locally: {local}/snakemake.log", flush=True)
        build(local, [], slurm.environment)  # Snakemake's plugin asks Slurm a question even here

    for comment in chosen:
        tries = [job for job in jobs if job.comment == comment]
        story = ", then ".join(f"{job.state} with {job.memory}" for job in tries)
        yield [job.state for job in tries] == ["CANCELLED", "COMPLETED"], f"{comment}: {story}"
    states = Counter(job.state for job in jobs if job.comment not in chosen)
    yield set(states) == {"COMPLETED"}, f"the other jobs ran once: {dict(states)}"
    count, differing = differing_tables(local / RESULTS, cluster / RESULTS)
    verdict = f"{count - len(differing)} of {count} simulation tables equal the local run's"
    yield count > 0 and not differing, " ".join([verdict, *differing])
    yield not any(cluster.rglob(".partial-*")), "no draft of a killed job is left"
    expected = _runs(f"sqlite:///{local}/mlflow/mlflow.db")
    yield runs == expected, f"the server has the local run's {expected.total()} runs"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", action="store_true", help="leave the studies and logs on disk")
    keep = parser.parse_args().keep
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    folder, failed = Path(tempfile.mkdtemp(prefix="levelcast-")), False
    os.environ.update(TMPDIR=str(folder), no_proxy="127.0.0.1")
    try:
        for passed, claim in _trial(folder):
            print(f"{'ok' if passed else 'FAILED':<7}{claim}")
            failed |= not passed
    except LevelcastError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        if keep:
            print(f"Kept {folder}")
        else:
            shutil.rmtree(folder)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
