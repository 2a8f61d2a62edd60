"""Tells Snakemake, which goes by dates, what `Freshness` has found out from content.

Each job has one more input, its order: a file that describes the job to the runner. A stale
job's order is dated just after its output, and is named after the reason, which Snakemake
prints. All the inputs of a fresh job are ancient, so their dates count for nothing.

A cluster's node reads the Snakefile again, and is always told to force its job. So it decides
nothing itself, and takes the order that the submitting run issued.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from levelcast.core.documents import read_json
from levelcast.core.failures import describe_failure
from levelcast.core.files import write_json
from levelcast.stages.jobs.digests import digest_value
from levelcast.stages.jobs.freshness import Freshness, Input, Recipe
from levelcast.stages.jobs.runner import STATE, stop_run

_ISSUED = "LEVELCAST_ORDERS"  # names the list of a run's orders; its jobs inherit the variable


class Orders:
    def __init__(self, params: dict[str, Any], workflow: Any) -> None:
        self._freshness = Freshness(params)
        self._workflow = workflow
        self._written: dict[str, str] = {}
        listed = os.environ.get(_ISSUED) if workflow.remote_exec else None
        self._received: dict[str, str] = read_json(Path(listed)) if listed else {}

    def issue(self) -> None:
        """Hand the orders written so far to the jobs that this process goes on to submit."""
        path = STATE / f"orders-{digest_value(self._written)[:12]}.json"
        _write(path, self._written)
        os.environ[_ISSUED] = str(path)

    def tracked(
        self, output: str, /, *, after: Input = (), **inputs: Input
    ) -> Callable[[Any], dict[str, Any]]:
        """The input function of the rule that makes `output`.

        The job waits for `after`, but does not rerun when that changes. An input that is a part
        of another rule's folder counts only by that part's content.
        """
        recipe = Recipe(output, inputs)
        self._freshness.recipes.append(recipe)
        waits = Recipe(output, {"after": after})

        def named_inputs(wildcards: Any) -> dict[str, Any]:
            self._skip_backups()
            values = dict(wildcards.items())
            made = output.format(**values)
            if made in self._received:
                return {"order": [self._received[made]]}
            reason = self._freshness.why_stale(made)
            named = {
                name: [self._freshness.whole(path) for path in paths]
                for name, paths in recipe.paths(values).items()
            } | {"order": [self._write_order(recipe, values, reason)]}
            # A stale job's inputs stay plain: below a job that will run, Snakemake reads no
            # dates, and follows only the inputs that are not ancient.
            if reason or self._forcing():
                return named | (waits.paths(values) if reason else {})
            return {name: [ancient(path) for path in paths] for name, paths in named.items()}

        return named_inputs

    def _skip_backups(self) -> None:
        """A job that fails leaves its old output as it was, so Snakemake need not copy it.

        It would delete that output to restore the copy, which loses it if the disk is full.
        """
        persistence = self._workflow.persistence  # set only after the Snakefile has been read
        persistence.backup_output = lambda path: None
        persistence.restore_output = Path.exists

    def _forcing(self) -> bool:
        """Ancient inputs would stop a forced job from rerunning those that follow it."""
        settings = self._workflow.dag_settings  # set only after the Snakefile has been read
        return bool(settings.forcerun or settings.forcetargets or settings.forceall)

    def _write_order(self, recipe: Recipe, wildcards: dict[str, str], reason: str | None) -> str:
        output = Path(recipe.output.format(**wildcards))
        order = {
            "output": output.as_posix(),
            "wildcards": wildcards,
            "inputs": recipe.paths(wildcards),
            "params": self._freshness.params,
            # A fresh job runs only when forced, and a forced one must do its work again.
            "may_reuse": bool(reason) and not self._forcing(),
        }
        # A folder for each, because Snakemake lists a folder only once.
        path = STATE / digest_value(order)[:12] / re.sub(r"[^\w.]+", "-", reason or "fresh")
        _write(path, order)
        dated = [each for each in (output, output / ".snakemake_timestamp") if each.exists()]
        date = max(each.stat().st_mtime for each in dated) + 1 if reason and dated else 0
        os.utime(path, (date, date))
        self._written[output.as_posix()] = path.as_posix()
        return path.as_posix()


def _write(path: Path, value: Any) -> None:
    """A full disk ends the process, as Snakemake would bury the exception in a traceback."""
    try:
        write_json(path, value)
    except OSError as error:
        stop_run(*describe_failure(error))
