"""How long a designer waits: python benchmarks/latency.py FORECASTER LEVELS

Medians over ten levels spread through the folder, from a studio in a process of its own.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from levelcast.games.registry import level_files

LEVELS = 10
NEW_PROCESSES = 3
COMMAND = Path(sys.executable).with_name("levelcast")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def studio(forecaster: Path, files: list[Path]) -> Iterator[httpx.Client]:
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file, folder)
        options = ["--forecaster", str(forecaster), "--port", "0", "--no-browser"]
        command = [str(COMMAND), "studio", folder, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                words = server.stdout.readline().split()
                if not (address := [word for word in words if word.startswith("http")]):
                    sys.exit("The studio did not start.")
                with httpx.Client(base_url=f"{address[0]}/api/v1", trust_env=False) as client:
                    yield client
            finally:
                server.terminate()


def main(forecaster: Path, folder: Path) -> None:
    files = level_files(folder, (".yaml", ".yml", ".json"))
    files = files[:: max(1, len(files) // LEVELS)][:LEVELS]
    waits: dict[str, list[float]] = {"POST /forecast": [], "POST /details": []}
    with studio(forecaster, files) as client:
        for file in files:
            opened = client.get(f"/levels/{file.stem}").raise_for_status().json()
            body = {"name": file.stem, "document": opened["document"]}
            for name, times in waits.items():
                answer = client.post(name.split()[1], json=body, timeout=60).raise_for_status()
                times.append(answer.elapsed.total_seconds())
    command = [COMMAND, "forecast", "--forecaster", forecaster]
    waits["levelcast forecast, in a new process"] = [
        seconds(partial(subprocess.run, [*command, file], check=True, capture_output=True))
        for file in files[:: max(1, len(files) // NEW_PROCESSES)][:NEW_PROCESSES]
    ]
    print("| Wait | Levels | Median (s) | Longest (s) |\n| --- | --- | --- | --- |")
    for name, times in waits.items():
        print(f"| {name} | {len(times)} | {statistics.median(times):.2f} | {max(times):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forecaster", type=Path)
    parser.add_argument("folder", type=Path, metavar="levels")
    main(**vars(parser.parse_args()))
