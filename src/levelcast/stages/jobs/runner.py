"""Runs one job of any rule: the stage of the rule's name, and then its receipt."""

import importlib
import shutil
import sys
import time
from pathlib import Path
from typing import NoReturn

from filelock import FileLock

from levelcast.core.documents import read_json
from levelcast.core.failures import CRASHED, describe_failure
from levelcast.core.files import atomic
from levelcast.stages.jobs.digests import digest_value
from levelcast.stages.jobs.job import Job
from levelcast.stages.jobs.receipts import receipt_path, write_receipt

STATE = Path(".snakemake/levelcast")
"""Orders, locks and journals. No result depends on anything here."""


def journal_of(output: str) -> Path:
    return STATE / f"{digest_value(output)}.journal"


def run_job(rule: str, order_file: Path, *, threads: int = 1, gpus: int = 0) -> None:
    order = read_json(order_file)
    output = Path(order["output"])
    key = digest_value(order["output"])
    # A job can outlive a killed Snakemake. Its successor waits, then clears what it left.
    with FileLock(STATE / f"{key}.lock"):
        for marker in list(output.parent.glob(f".partial-*/.{key}")):
            shutil.rmtree(marker.parent)
        started, job = time.monotonic(), Job(order, output, threads=threads, gpus=gpus)
        job.journal = journal_of(order["output"])
        if job.unchanged():
            print(f"Kept {output}: the jobs before it ran again, and changed nothing that it uses.")
            return
        with atomic(output) as draft:
            job.draft = draft
            draft.with_name(f".{key}").touch()
            importlib.import_module(f"levelcast.stages.{rule}").run(job)
            receipt = job.receipt(time.monotonic() - started)
            write_receipt(receipt_path(draft if draft.is_dir() else output), receipt)
        job.journal.unlink(missing_ok=True)


def main(rule: str, order_file: str, threads: str = "1", gpus: str = "0") -> None:
    try:
        run_job(rule, Path(order_file), threads=int(threads), gpus=int(gpus))
    except SystemExit as stop:
        # Lightning answers SIGTERM with status 0, which would pass an old output off as new.
        said = stop.code if isinstance(stop.code, str) else None
        stop_run(said or "the job was stopped before it had finished.", CRASHED)
    except Exception as error:
        stop_run(*describe_failure(error))


def stop_run(message: str, status: int) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
