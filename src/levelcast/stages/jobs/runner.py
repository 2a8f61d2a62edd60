"""Runs one job of any rule: the stage of the rule's name, and then its receipt."""

import importlib
import shutil
import sys
import time
from pathlib import Path

from filelock import FileLock

from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic
from levelcast.stages.jobs.digests import digest_value
from levelcast.stages.jobs.job import Job
from levelcast.stages.jobs.receipts import receipt_path, write_receipt

STATE = Path(".snakemake/levelcast")
"""Orders and locks. Nothing here is needed from one run to the next."""


def run_job(rule: str, order_file: Path) -> None:
    order = read_json(order_file)
    output = Path(order["output"])
    key = digest_value(order["output"])
    # A job can outlive a killed Snakemake. Its successor waits, then clears what it left.
    with FileLock(STATE / f"{key}.lock"):
        for marker in list(output.parent.glob(f".partial-*/.{key}")):
            shutil.rmtree(marker.parent)
        started, job = time.monotonic(), Job(order, output)
        if job.unchanged():
            print(f"Kept {output}: the jobs before it ran again, and changed nothing that it uses.")
            return
        with atomic(output) as draft:
            job.draft = draft
            draft.with_name(f".{key}").touch()
            importlib.import_module(f"levelcast.stages.{rule}").run(job)
            receipt = job.receipt(time.monotonic() - started)
            write_receipt(receipt_path(draft if draft.is_dir() else output), receipt)


def main(rule: str, order_file: str) -> None:
    try:
        run_job(rule, Path(order_file))
    except LevelcastError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
