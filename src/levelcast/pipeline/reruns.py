"""The content checks that tell Snakemake which outputs are stale.

Snakemake's own triggers cannot do this alone. They compare dates, and records that it keeps in
.snakemake/, and neither follows the outputs through `dvc pull` or a checkout. After one, it remakes
fresh outputs whose inputs were written a moment later, and keeps stale ones whose parameters have
changed. Nor can its date trigger be turned off.

So each output has a receipt, and `Reruns` compares it with the rule's inputs, `params:` and code.
The inputs of a fresh job are `ancient()`. Those of a stale job include its job file, which has
just been written and is named after the reason. Snakemake does the rest.

Where a split's work is short beside the start of a process, one job makes a bundle of splits.
Snakemake knows it by the output of `main`, which comes last. The other splits' outputs are not
declared to it, since a failure would have it put back the old copies of those that were finished.
"""

import ast
import atexit
import functools
import json
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

from levelcast.core.compiled import user_cache
from levelcast.core.errors import LevelcastError, describe_failure
from levelcast.core.files import write_json
from levelcast.games.registry import GAMES
from levelcast.pipeline.job import STATE, digest_path, digest_value, look_up, read_receipt, stop_run
from levelcast.telemetry.params import MAIN_SPLIT

PACKAGE = Path(__file__).parents[1]
Input: TypeAlias = str | Sequence[str] | Callable[[Any], str | Sequence[str]]

_JOB_FILES = "LEVELCAST_JOB_FILES"  # their folder, for the nodes of a cluster
_FORCED = "forced"
_NAMES_A_TEMPLATE = re.compile(r"jinja2|\.j2")
# Code that decides no result.
_PLUMBING = ("core.errors", "pipeline.job", "pipeline.tracking")


class Reruns:
    """Gives the rules `by_content` and `settings`. `params` is params.yaml with its defaults."""

    def __init__(self, workflow: Any, results: str, params: dict[str, Any]) -> None:
        self._workflow, self._results, self._params = workflow, results, params
        self._inputs: dict[Callable, dict[str, Input]] = {}
        self._bundles: dict[Callable, Input] = {}
        self._digest = functools.cache(lambda path: digest_path(Path(path)))
        self._why_stale = functools.cache(self._compare)
        self._rule_of = functools.cache(self._find_rule)
        self._made_with = functools.cache(self._bundle)

    def settings(self, *keys: str) -> Callable[[Any], dict[str, Any]]:
        """A rule's `params:`: the values at these dotted keys, which may hold wildcards."""
        keys += ("game_digest",) * ("game" in keys)

        def values(wildcards: Any) -> dict[str, Any]:
            filled = (key.format(wildcards=wildcards) for key in keys)
            return {key: look_up(self._params, key) for key in filled}

        return values

    def by_content(
        self, *, after: Input = (), bundle: Input = (), **inputs: Input
    ) -> dict[str, Callable]:
        """A rule's inputs, by name.

        An input that is a part of another rule's folder counts only by that part's content.

        Args:
            after: What the job waits for, but does not depend on.
            bundle: The splits that the job of `main` makes, each from its own inputs.
        """
        from snakemake.io import ancient

        def job_file(wildcards: Any) -> str:
            path = self._job_file(output_of(wildcards))
            return path if will_run(wildcards) else ancient(path)

        def output_of(wildcards: Any) -> str:
            rule = next(rule for rule in self._workflow.rules if rule.input.get("job") is job_file)
            return str(rule.output[0].apply_wildcards(dict(wildcards.items())))

        def will_run(wildcards: Any) -> bool:
            # Snakemake passes a rerun on only through inputs that are not ancient.
            # A node is forced to run its own job, and must run none of those before it.
            return not self._workflow.remote_exec and bool(self._why_run(output_of(wildcards)))

        def paths(given: Input, wildcards: Any) -> list[str]:
            bundled = map(self._wildcards, self._made_with(output_of(wildcards)))
            found = self._declared(path for own in bundled for path in self._paths(given, own))
            return found if will_run(wildcards) else ancient(found)

        def waits_for(wildcards: Any) -> list[str]:
            return paths(after, wildcards) if will_run(wildcards) else []

        self._inputs[job_file], self._bundles[job_file] = inputs, bundle
        named = {name: functools.partial(paths, given) for name, given in inputs.items()}
        return named | {"after": waits_for, "job": job_file}

    def in_bundles(self, outputs: Input) -> Callable[[Any], list[str]]:
        """A target's `input:`, which would otherwise ask for a job for each split."""
        return lambda wildcards: self._declared(self._paths(outputs, {}))

    def _declared(self, paths: Iterable[str]) -> list[str]:
        """The outputs by which Snakemake knows the jobs that make these paths."""
        outputs = map(self._whole, paths)
        return list(dict.fromkeys(self._job_of(output) for output in outputs))

    def _job_of(self, output: str) -> str:
        if not self._rule_of(output) or "split" not in self._wildcards(output):
            return output
        main = self._in_split(output, MAIN_SPLIT)
        return main if output in self._made_with(main) else output

    def _bundle(self, output: str) -> list[str]:
        """All that this output's job makes, in order. A split named as a target has its own job."""
        wildcards, settings = self._wildcards(output), self._workflow.dag_settings
        if wildcards.get("split") != MAIN_SPLIT or self._workflow.remote_exec:
            return [output]  # on a node, the job file lists them
        splits = self._paths(self._bundles[self._rule_of(output).input.get("job")], wildcards)
        named = {output, *map(os.path.relpath, [*settings.targets, *settings.forcerun])}
        others = (self._in_split(output, split) for split in splits)
        return [*(other for other in others if other not in named), output]

    def _wildcards(self, output: str) -> dict[str, str]:
        return dict(self._rule_of(output).output[0].match(output).groupdict())

    def _in_split(self, output: str, split: str) -> str:
        wildcards = self._wildcards(output) | {"split": split}
        return str(self._rule_of(output).output[0].apply_wildcards(wildcards))

    def _why_run(self, output: str) -> str | None:
        return next(filter(None, map(self._why_stale, self._made_with(output))), None)

    def _is_forced(self, output: str) -> bool:
        settings = self._workflow.dag_settings
        named = [*settings.forcerun, *(settings.targets if settings.forcetargets else ())]
        own = {self._rule_of(output).name, output}
        return settings.forceall or not own.isdisjoint(map(os.path.relpath, named))

    def _paths(self, given: Input, wildcards: dict[str, str]) -> list[str]:
        found = given(SimpleNamespace(**wildcards)) if callable(given) else given
        patterns = [found] if isinstance(found, str) else found
        return [each.replace("<results>", self._results).format(**wildcards) for each in patterns]

    def _find_rule(self, output: str) -> Any:
        checked = (rule for rule in self._workflow.rules if rule.input.get("job") in self._inputs)
        return next((rule for rule in checked if rule.output[0].match(output)), None)

    def _whole(self, path: str) -> str:
        """The output that `path` lies in, or else `path`."""
        folders = (parent.as_posix() for parent in Path(path).parents)
        return next(filter(self._rule_of, (path, *folders)), path)

    def _spec(self, output: str) -> dict[str, Any]:
        """What the job file holds for each output. `Job` describes it."""
        rule, wildcards = self._rule_of(output), self._wildcards(output)
        job = SimpleNamespace(**wildcards)
        named = SimpleNamespace(**{name: value(job) for name, value in rule.params.items()})
        function = re.findall(r"levelcast\.\S+:\S+", rule.shellcmd)[0]
        params = rule.params[0](job)
        roots = [function.format(wildcards=job, params=named)]
        roots += [":".join(GAMES[params["game"]])] if params.get("game") in GAMES else []
        inputs = self._inputs[rule.input.get("job")]
        return {
            "output": output,
            "wildcards": wildcards,
            "inputs": {name: self._paths(given, wildcards) for name, given in inputs.items()},
            "params": params,
            "source": self._cached_code(roots),
        }

    def _cached_code(self, roots: list[str]) -> dict[str, str | None]:
        """`digest_code` takes seconds, so its answers are kept until any source file changes."""
        path = user_cache() / "code" / digest_value([self._digest(PACKAGE), roots])
        with suppress(OSError, ValueError):
            return dict(json.loads(path.read_bytes()))
        with suppress(OSError, LevelcastError):
            write_json(path, digest_code(*roots))
        return digest_code(*roots)

    def _compare(self, output: str) -> str | None:
        """Why the output is stale. None for a fresh one, and for a user's file."""
        if not self._rule_of(output):
            return None
        if self._is_forced(output):
            return _FORCED
        if not (receipt := read_receipt(Path(output))) or not Path(output).exists():
            return "not made yet"
        spec = self._spec(output)
        for kind, old, new in (
            ("parameter", receipt.params, spec["params"]),
            ("source", receipt.source, spec["source"]),
        ):
            for key in (key for key in new | old if old.get(key, ()) != new.get(key, ())):
                return f"{kind} {key} changed"
        inputs = [path for paths in spec["inputs"].values() for path in paths]
        if set(inputs) != set(receipt.inputs):
            return "list of inputs changed"
        for path in inputs:
            if self._why_stale(self._whole(path)):
                return f"input {Path(path).name} is stale"
            if self._digest(path) != receipt.inputs[path]:
                return f"input {Path(path).name} changed"
        return "output was altered" if self._digest(output) != receipt.output else None

    @functools.cached_property
    def _folder(self) -> Path:
        if _JOB_FILES not in os.environ:
            STATE.mkdir(parents=True, exist_ok=True)
            os.environ[_JOB_FILES] = os.path.relpath(tempfile.mkdtemp(prefix="run-", dir=STATE))
            atexit.register(shutil.rmtree, os.environ[_JOB_FILES], ignore_errors=True)
        return Path(os.environ[_JOB_FILES])

    def _job_file(self, output: str) -> str:
        """A node finds the one that the submitting run wrote, and so has that run's parameters."""
        try:
            folder = self._folder / digest_value(output)[:12]
            for written in folder.glob("[!.]*"):
                return written.as_posix()
            reason = self._why_run(output)
            path = folder / re.sub(r"[^\w.]+", "-", reason or "fresh")
            specs = [
                self._spec(each) | {"may_reuse": bool(reason) and not self._is_forced(each)}
                for each in self._made_with(output)
            ]
            write_json(path, {"settings": self._params, "outputs": specs})
        except OSError as error:
            stop_run(*describe_failure(error))
        for made in filter(Path.exists, [Path(output, ".snakemake_timestamp"), Path(output)]):
            if specs[-1]["may_reuse"] and made.stat().st_mtime >= path.stat().st_mtime:
                stop_run(f"{made} is stale, but is dated in the future. Delete it, or `touch` it.")
        return path.as_posix()


@functools.cache
def digest_code(*roots: str) -> dict[str, str | None]:
    """Digests of the levelcast code that functions or classes can reach, and of its templates.

    Comments, docstrings, layout and definitions that are not reached play no part.

    Args:
        roots: Each as `levelcast.module:name`.

    Returns:
        A digest for each file, by its path inside the package.
    """
    reached: dict[str, dict[str, Any]] = defaultdict(dict)
    pending = [tuple(root.removeprefix("levelcast.").split(":")) for root in roots]
    while pending:
        module, name = pending.pop()
        if module not in _PLUMBING and name not in reached[module]:
            reached[module][name], uses = _definition(module, name)
            pending += [(module, ""), *uses]
    digests: dict[Path, str | None] = {}
    for module, definitions in sorted(reached.items()):
        file = _file_of(module)
        digests[file] = digest_value(sorted(filter(None, definitions.values())))
        if any(_NAMES_A_TEMPLATE.search(code) for code in definitions.values()):
            templates = (file.parent.rglob(kind) for kind in ("*.j2", "*.css"))
            digests |= {path: digest_path(path) for found in templates for path in found}
    return {path.relative_to(PACKAGE).as_posix(): digests[path] for path in sorted(digests)}


def _file_of(module: str) -> Path:
    return PACKAGE / f"{module.replace('.', '/')}.py"


@functools.cache
def _statements(module: str) -> dict[str, list[ast.AST]]:
    """By the name that they bind. Under "" are those that count whenever the module does."""
    text = _file_of(module).read_text(encoding="utf-8")
    tree, found = ast.parse(text), defaultdict[str, list[ast.AST]](list)
    tree.body = [it for it in tree.body if not _is_for_type_checks(it)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                one = ast.ImportFrom(getattr(node, "module", None), [alias], 0)
                found[alias.asname or alias.name.partition(".")[0]].append(one)
    always = [""] if "numba.extending" in text else []  # extensions work without being named
    for node in tree.body:
        targets = getattr(node, "targets", [getattr(node, "target", ast.Pass())])
        names = [it.id for each in targets for it in ast.walk(each) if isinstance(it, ast.Name)]
        if not isinstance(node, ast.Import | ast.ImportFrom):
            for name in [*(names or [getattr(node, "name", "")]), *always]:
                found[name].append(node)
    return dict(found)


@functools.cache
def _definition(module: str, name: str) -> tuple[str, list[tuple[str, str]]]:
    """Its code in a canonical form, and the module and name of all that it uses. `*` is all."""
    statements = _statements(module)
    if name == "*":
        return "", [(module, each) for each in statements]
    own = statements.get(name, [])
    uses = [use for node in own for use in _uses(module, node)]
    code = [_without_docstrings(node) for node in own if not _origin(node)]
    return repr(code) if any(code) else "", uses


def _is_for_type_checks(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"


def _origin(node: ast.AST) -> tuple[str, str] | None:
    """What an import from levelcast names."""
    if not isinstance(node, ast.ImportFrom) or not (node.module or "").startswith("levelcast."):
        return None
    source, name = str(node.module).removeprefix("levelcast."), node.names[0].name
    return (source, name) if _file_of(source).exists() else (f"{source}.{name}", "*")


def _uses(module: str, node: ast.AST) -> Iterator[tuple[str, str]]:
    statements = _statements(module)
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        origins = filter(None, map(_origin, statements.get(node.value.id, ())))
        if modules := [source for source, name in origins if name == "*"]:
            yield from ((source, node.attr) for source in modules)
            return
    if isinstance(node, ast.Name) and node.id in statements:
        yield module, node.id
    yield from filter(None, [_origin(node)])
    for child in ast.iter_child_nodes(node):
        yield from _uses(module, child)


def _without_docstrings(node: Any) -> Any:
    """Unlike `ast.dump`, the same in every version of Python."""
    if isinstance(node, list):
        return list(filter(None, map(_without_docstrings, node)))
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return None
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = ((key, _without_docstrings(value)) for key, value in ast.iter_fields(node))
    return [type(node).__name__, [field for field in fields if field[1] not in ([], "None")]]
