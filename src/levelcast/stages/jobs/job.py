"""All that a stage may know. What it asks for is what its output will depend on."""

from pathlib import Path
from typing import Any

from levelcast.core.documents import validate
from levelcast.stages.jobs.digests import digest_path, digest_source, digest_value, in_use
from levelcast.stages.jobs.receipts import Receipt, look_up


class Job:
    """The stage writes a file or a folder at `draft`, which replaces the output on success."""

    def __init__(self, order: dict[str, Any], draft: Path) -> None:
        self.draft = draft
        self.wildcards: dict[str, str] = order["wildcards"]
        self._params: dict[str, Any] = order["params"]
        self._inputs: dict[str, list[str]] = order["inputs"]
        self._params_read: dict[str, Any] = {}
        # Hashed before the work, so that an edit made meanwhile leaves the output stale.
        self._source = digest_source()
        self._input_digests = {
            path: digest_path(Path(path)) for paths in self._inputs.values() for path in paths
        }

    def param(self, key: str, model: Any) -> Any:
        """The value at a dotted key of params.yaml, as an instance of `model`."""
        self._params_read[key] = look_up(self._params, key)
        return validate(model, self._params_read[key], file="params.yaml")

    def inputs(self, name: str) -> list[Path]:
        return [Path(path) for path in self._inputs[name]]

    def input(self, name: str) -> Path:
        (path,) = self.inputs(name)
        return path

    def input_digest(self, name: str) -> str:
        return digest_value([self._input_digests[path] for path in self._inputs[name]])

    def fingerprint(self) -> str:
        """A hash of the inputs, and of the parameters and the modules used so far."""
        return digest_value([self._params_read, in_use(self._source), self._input_digests])

    def receipt(self, seconds: float) -> Receipt:
        return Receipt(
            params=self._params_read,
            source=in_use(self._source),
            inputs=self._input_digests,
            output=digest_path(self.draft),
            seconds=round(seconds, 2),
        )
