"""One job of a rule: what it is given, how it runs, and the receipt that it leaves.

Every rule's command is `python -m levelcast.pipeline.job MODULE:FUNCTION JOB_FILE THREADS GPUS`.
It calls the function once for each output in the job file: one, or one for each split of a bundle.
"""

import gc
import hashlib
import itertools
import json
import os
import pkgutil
import shutil
import sys
import time
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from levelcast.core.documents import read_json, validate
from levelcast.core.errors import CRASHED, describe_failure
from levelcast.core.files import atomic, write_json
from levelcast.core.process import collect_rarely

Result = TypeVar("Result")

STATE = Path(".snakemake/levelcast")
"""Job files, locks and journals. No result depends on anything here."""


def digest_value(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def digest_path(path: Path) -> str | None:
    """Of a file, or of the names and content of a folder's files; None if there is neither."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    digests = {}
    for folder, folders, files in os.walk(path, followlinks=True):
        folders[:] = filter(_is_content, folders)
        for each in (Path(folder, name) for name in filter(_is_content, files)):
            digests[each.relative_to(path).as_posix()] = digest_path(each)
    return digest_value(digests) if path.is_dir() else None


def _is_content(name: str) -> bool:
    """DVC rewrites its pointers although the data beside them stay the same."""
    return not (name.startswith(".") or name.endswith(".dvc") or name == "__pycache__")


@dataclass(frozen=True)
class Receipt:
    """What an output was made from. It travels with the output, through DVC too."""

    params: dict[str, Any]  # by dotted key of params.yaml
    source: dict[str, str | None]  # a digest of the code that the job used, by file
    inputs: dict[str, str | None]  # digests by path
    output: str | None
    seconds: float


def receipt_path(output: Path) -> Path:
    """Inside a folder, so that the two appear together; beside a file."""
    if output.is_dir():
        return output / ".receipt.json"
    return output.with_name(f".{output.name}.receipt.json")


def read_receipt(output: Path) -> Receipt | None:
    """None where the receipt is absent or unreadable, which only means more work."""
    with suppress(OSError, ValueError, TypeError):
        return Receipt(**json.loads(receipt_path(output).read_bytes()))
    return None


def look_up(params: Any, key: str) -> Any:
    """The value at a dotted key, or None."""
    for part in filter(None, key.split(".")):
        params = params.get(part) if isinstance(params, dict) else None
    return params


class Job:
    """What a rule's function is given. It writes a file or a folder at `draft`.

    Args:
        spec: From the job file: the rule's `wildcards`, `inputs` by name, `params` by dotted key,
            the whole of params.yaml as `settings`, and the digests of its code as `source`.
        draft: Replaces the rule's output once the function has returned.
        threads, gpus: What the scheduler has granted. Neither reruns a job.
        shared: Where the splits of a bundle keep the results of `once`.
    """

    def __init__(
        self,
        spec: dict[str, Any],
        draft: Path,
        *,
        threads: int = 1,
        gpus: int = 0,
        shared: dict[Hashable, Any] | None = None,
    ) -> None:
        self.draft, self.threads, self.gpus = draft, threads, gpus
        self.in_bundle, self._shared = shared is not None, {} if shared is None else shared
        self.wildcards: dict[str, str] = spec["wildcards"]
        self.journal: Path | None = None  # notes for a retry, deleted once the job succeeds
        # The last run's output. Snakemake leaves it in place only for a rule that says `update`.
        self.previous = Path(spec["output"]) if spec.get("may_reuse") else None
        self.reused_seconds = 0.0  # of an earlier job's work, which this one keeps
        self._params: dict[str, Any] = spec["params"]
        self._settings, self._source = spec.get("settings", self._params), spec.get("source", {})
        self._inputs: dict[str, list[str]] = spec["inputs"]
        # Hashed before the work, so that an edit made meanwhile leaves the output stale.
        paths = itertools.chain(*self._inputs.values())
        self._digests = {path: self.once(digest_path, Path(path)) for path in paths}

    def once(self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        """`function(*arguments)`, worked out once for all the splits of a bundle.

        This job counts as the same argument in each, so `function` must not read its split.
        """
        key = (function, *(Job if each is self else each for each in arguments))
        if key not in self._shared:
            self._shared[key] = function(*arguments)
        result: Result = self._shared[key]
        return result

    def param(self, key: str, model: Any) -> Any:
        """The value at a dotted key of params.yaml, as an instance of `model`.

        The rule's `params:` must cover the key, or a change to it would rerun nothing.
        """
        for declared, value in self._params.items():
            if f"{key}.".startswith(f"{declared}."):
                return validate(model, look_up(value, key[len(declared) :]), file="params.yaml")
        raise KeyError(f"the rule's params lack {key}")

    def setting(self, key: str, model: Any) -> Any:
        """Like `param`, for any value on which the output does not depend."""
        return validate(model, look_up(self._settings, key), file="params.yaml")

    def inputs(self, name: str) -> list[Path]:
        return [Path(path) for path in self._inputs.get(name, ())]

    def input(self, name: str) -> Path:
        (path,) = self.inputs(name)
        return path

    def input_digest(self, name: str) -> str:
        return digest_value([self._digests[path] for path in self._inputs[name]])

    def fingerprint(self) -> str:
        """A hash of the job's parameters, code and inputs."""
        return digest_value([self._params, self._source, self._digests])

    def unchanged(self, *, apart_from: Collection[str] = ()) -> Receipt | None:
        """The receipt of `previous`, if that is intact and was made from what this job has."""
        if not self.previous or not (receipt := read_receipt(self.previous)):
            return None
        ignored = {path for name in apart_from for path in self._inputs.get(name, ())}
        paths = {*receipt.inputs, *self._digests} - ignored
        is_same = (
            (receipt.params, receipt.source) == (self._params, self._source)
            and all(receipt.inputs.get(path, "") == self._digests.get(path, "") for path in paths)
            and digest_path(self.previous) == receipt.output
        )
        return receipt if is_same else None

    def receipt(self, seconds: float) -> Receipt:
        seconds = round(seconds + self.reused_seconds, 2)
        return Receipt(self._params, self._source, self._digests, digest_path(self.draft), seconds)


def journal_of(output: str) -> Path:
    return STATE / f"{digest_value(output)}.journal"


def run_job(function: Callable[[Job], None], spec: dict[str, Any], **options: Any) -> None:
    """Has `function` make the output, which appears whole, with its receipt, or not at all.

    `options` are those of `Job`.
    """
    from filelock import FileLock  # not in the base install, whose commands read receipts

    output, key = Path(spec["output"]), digest_value(spec["output"])
    # A job can outlive a killed Snakemake. Its successor waits, then clears what it left.
    with FileLock(STATE / f"{key}.lock"):
        for marker in list(output.parent.glob(f".partial-*/.{key}")):
            shutil.rmtree(marker.parent)
        started, job = time.monotonic(), Job(spec, output, **options)
        job.journal = journal_of(spec["output"])
        if job.unchanged():
            print(f"Kept {output}: nothing that it uses has changed.")
            return
        if "split" in job.wildcards:
            print(f"Making {output}")
        with atomic(output) as job.draft:
            job.draft.with_name(f".{key}").touch()
            function(job)
            for folder, folders, files in os.walk(job.draft):
                if not folders and not files:
                    Path(folder, ".keep").touch()  # DVC does not restore an empty folder
            receipt = asdict(job.receipt(time.monotonic() - started))
            write_json(receipt_path(job.draft if job.draft.is_dir() else output), receipt)
        job.journal.unlink(missing_ok=True)


@contextmanager
def own_gpus(wanted: int) -> Iterator[None]:
    """Shows this process the cards that the fewest other jobs have, among those that it can see."""
    from filelock import FileLock, Timeout

    if not wanted:
        yield
        return
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        import torch

        visible = ",".join(map(str, range(torch.cuda.device_count())))
    cards, taken = [card for card in visible.split(",") if card], list[str]()
    with ExitStack() as locks:
        for turn, card in ((turn, card) for turn in range(1000) for card in cards):
            if len(taken) < wanted and card not in taken:
                with suppress(Timeout):
                    lock = FileLock(STATE / f"gpu-{digest_value(card)}-{turn}.lock", blocking=False)
                    locks.enter_context(lock)
                    taken.append(card)
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(taken)
        yield


def main(function: str, job_file: str, threads: str = "1", gpus: str = "0") -> None:
    import resource  # not on Windows, where commands still read receipts

    try:
        order = read_json(Path(job_file))
        shared = dict[Hashable, Any]() if len(order["outputs"]) > 1 else None
        options = {"threads": int(threads), "gpus": int(gpus), "shared": shared}
        with own_gpus(int(gpus)):
            make = pkgutil.resolve_name(function)
            for spec in order["outputs"]:
                gc.freeze()  # so that the collection searches only what this output leaves
                run_job(make, spec | {"settings": order["settings"]}, **options)
                if spec is not order["outputs"][-1]:
                    gc.collect()  # a finished training's examples hang on cycles of references
        # Snakemake's benchmark only samples it, and so misses a short peak.
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        print(f"Finished, with a peak memory of {peak:,.0f} MB.")
    except SystemExit as stop:
        # Lightning answers SIGTERM with status 0, which would pass an old output off as new.
        said = stop.code if isinstance(stop.code, str) else None
        stop_run(said or "the job was stopped before it had finished.", CRASHED)
    except Exception as error:
        stop_run(*describe_failure(error))


def stop_run(message: str, status: int = 2) -> NoReturn:
    """Ends the process, as Snakemake would bury an exception in a traceback."""
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)


if __name__ == "__main__":
    collect_rarely()
    main(*sys.argv[1:])
