"""All that a stage may know. What it asks for is what its output will depend on."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from levelcast.core.documents import validate
from levelcast.stages.jobs.digests import digest_path, digest_source, digest_value, in_use
from levelcast.stages.jobs.receipts import Receipt, look_up, read_receipt


class Job:
    """The stage writes a file or a folder at `draft`, which replaces the output on success."""

    def __init__(
        self, order: dict[str, Any], draft: Path, *, threads: int = 1, gpus: int = 0
    ) -> None:
        self.draft = draft
        # What the scheduler has granted. Neither enters the receipt, so neither reruns a job.
        self.threads, self.gpus = threads, gpus
        # Notes for a retry. The runner sets this, and deletes the file once the job succeeds.
        self.journal: Path | None = None
        self.wildcards: dict[str, str] = order["wildcards"]
        self._params: dict[str, Any] = order["params"]
        self._inputs: dict[str, list[str]] = order["inputs"]
        self._params_read: dict[str, Any] = {}
        # The last run's output. Snakemake leaves it in place only for a rule that says `update`.
        self.previous = Path(order["output"]) if order.get("may_reuse") else None
        self._inherited = Receipt({}, {}, {}, None, 0)
        # Hashed before the work, so that an edit made meanwhile leaves the output stale.
        self._source = digest_source()
        self._input_digests = {
            path: digest_path(Path(path)) for paths in self._inputs.values() for path in paths
        }

    def param(self, key: str, model: Any) -> Any:
        """The value at a dotted key of params.yaml, as an instance of `model`."""
        self._params_read[key] = look_up(self._params, key)
        return validate(model, self._params_read[key], file="params.yaml")

    def setting(self, key: str, model: Any) -> Any:
        """Like `param`, for a value on which the output does not depend."""
        return validate(model, look_up(self._params, key), file="params.yaml")

    def inputs(self, name: str) -> list[Path]:
        return [Path(path) for path in self._inputs.get(name, ())]

    def input(self, name: str) -> Path:
        (path,) = self.inputs(name)
        return path

    def input_digest(self, name: str) -> str:
        return digest_value([self._input_digests[path] for path in self._inputs[name]])

    def fingerprint(self) -> str:
        """A hash of the inputs, and of the parameters and the modules used so far."""
        return digest_value([self._params_read, in_use(self._source), self._input_digests])

    def unchanged(self, *, apart_from: Collection[str] = ()) -> Receipt | None:
        """The receipt of `previous`, if that is intact and was made from what this job has."""
        receipt = read_receipt(self.previous) if self.previous else None
        if not self.previous or not receipt or receipt.why_outdated(self._params, self._source):
            return None
        ignored = {path for name in apart_from for path in self._inputs.get(name, ())}
        paths = {*receipt.inputs, *self._input_digests} - ignored
        if any(receipt.inputs.get(path, "") != self._input_digests.get(path, "") for path in paths):
            return None
        intact = self.previous.exists() and digest_path(self.previous) == receipt.output
        return receipt if intact else None

    def inherit(self, receipt: Receipt, share: float) -> None:
        """Reusing a share of an earlier job's work takes on its dependencies, and its time."""
        self._inherited = replace(receipt, seconds=receipt.seconds * share)

    def receipt(self, seconds: float) -> Receipt:
        return Receipt(
            params=self._inherited.params | self._params_read,
            source=self._inherited.source | in_use(self._source),
            inputs=self._input_digests,
            output=digest_path(self.draft),
            seconds=round(seconds + self._inherited.seconds, 2),
        )
