"""`levelcast generate`, and `levelcast tune` for a folder."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from levelcast.cli.levels import files_among
from levelcast.cli.options import (
    ForecasterFolder,
    Json,
    ReferencePlayer,
    Seed,
    load_level_for,
    open_forecaster,
    read_target,
)
from levelcast.cli.output import (
    Row,
    complain,
    errors_in,
    exit_on,
    print_json,
    print_warnings,
    printable,
    writing,
)
from levelcast.core.errors import LevelcastError, is_disk_full
from levelcast.core.files import MOST_LEVEL_BYTES, atomic, read_bytes, read_text, write_text
from levelcast.core.progress import progress

if TYPE_CHECKING:
    from levelcast.design.orders import Fit
    from levelcast.forecast.forecaster import Forecaster
    from levelcast.games.interface import Game, Level

MOST_LEVELS = 200
YAML = (".yaml", ".yml")


def generate(
    target: Annotated[str, typer.Option(metavar="RATE", help="The pass rate wanted, as 30%.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to add them to.")],
    count: Annotated[int, typer.Option(min=1, max=MOST_LEVELS, metavar="N", help="How many.")] = 1,
    elements: Annotated[
        list[str] | None,
        typer.Option("--element", metavar="NAME", help="Use only these, as jelly. Repeatable."),
    ] = None,
    like: Annotated[Path | None, typer.Option(metavar="FILE", help="Vary this level.")] = None,
    forecaster: ForecasterFolder = None,
    agent: ReferencePlayer = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Make new levels with a pass rate."""
    from levelcast.design.orders import generate_levels
    from levelcast.games.capabilities import Generative, require

    rate = read_target(target)
    _require_folder(out)
    loaded = open_forecaster(forecaster, agent, [like] if like else [])
    writer = require(loaded.game, Generative, "generate")
    original = load_level_for(loaded, like) if like else None
    taken, stem = _names_in(out), f"{original.id}-v" if original else "level-"
    numbered = (f"{stem}{number:03}" for number in itertools.count(1))
    names = list(itertools.islice((it for it in numbered if it.casefold() not in taken), count))
    chosen = [name for each in elements or [] for name in each.lower().replace("-", "_").split(",")]
    fits = generate_levels(loaded, rate, names, elements=chosen, like=original, seed=seed)
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    rows: list[Row] = []
    warnings: dict[str, None] = {}
    try:
        with closing(fits):
            for fit in _with_progress(fits, "Generating", count):
                name = fit.level.id
                if name.casefold() in _names_in(out):
                    problem = f"has meanwhile been given a level named {name}"
                    raise LevelcastError(problem, file=out, remedy="Run this again")
                with writing(out):
                    file = writer.save_level(fit.level, out)
                estimate = {"rate": fit.rate, "low": fit.low, "high": fit.high}
                rows.append({"level": name, "file": str(file), **estimate})
                warnings |= dict.fromkeys(fit.warnings)
                outcome = f"{fit.level.move_limit} moves, {_estimate(fit)}"
                _say(f"[{len(rows)}/{count}] {file}: {outcome}", as_json)
    finally:  # what was made is kept, whatever stops the rest
        if as_json:
            print_json(rows)
    for warning in warnings:
        _say(f"warning: {warning}", as_json)


class _Entry(NamedTuple):
    """A level of a pack, as it was when it was read."""

    file: Path
    level: Level
    content: bytes
    target: float | None


def tune_folder(
    forecaster: Forecaster,
    folder: Path,
    targets: list[float],
    out: Path | None,
    *,
    force: bool,
    seed: int,
    as_json: bool,
) -> None:
    """`targets` repeat along the pack. Without any, its own file gives them."""
    from levelcast.design.orders import fit_pack
    from levelcast.design.pack_file import PACK_FILE

    entries, rows = _read_pack(forecaster, folder, targets)
    in_place = out is not None and out.is_dir() and out.samefile(folder)
    if out is not None:
        _require_room(forecaster.game, out, {entry.level.id for entry in entries}, force)
    aimed = [(entry.level, entry.target) for entry in entries if entry.target is not None]
    fits = fit_pack(forecaster, [it[0] for it in aimed], [it[1] for it in aimed], seed=seed)
    shown = _with_progress(fits, "Fitting", len(aimed))
    with closing(fits):
        for number, entry in enumerate(entries, 1):
            fit, row = None if entry.target is None else next(shown), rows[entry.file]
            try:
                if fit and fit.error:
                    raise LevelcastError(fit.error)
                row |= _figures(fit) | {"written": None}
                _say(f"[{number}/{len(entries)}] {entry.level.id}: {_verdict(fit)}", as_json)
                for change in row["changes"]:
                    _say(f"    {change}", as_json)
                if out is not None and (row["changes"] or not in_place):
                    new = fit.level if fit and fit.changes else None
                    row["written"] = str(_write(forecaster.game, entry, new, out, in_place))
            except LevelcastError as error:
                if is_disk_full(error):  # no level's fault, so it is said once
                    raise
                row["error"] = str(error.in_file(entry.file))
    if out is not None and (folder / PACK_FILE).is_file() and not (out / PACK_FILE).exists():
        with writing(out):
            write_text(out / PACK_FILE, read_text(folder / PACK_FILE))
    _summarise(list(rows.values()), out, as_json)


def _with_progress(fits: Iterator[Fit], what: str, count: int) -> Iterator[Fit]:
    """The bar gives way while each level's line is printed."""
    for done in itertools.count():
        with progress(what, count) as advance:
            advance(done)
            fit = next(fits, None)
        if fit is None:
            return
        yield fit


def _read_pack(
    forecaster: Forecaster, folder: Path, targets: list[float]
) -> tuple[list[_Entry], dict[Path, Row]]:
    """The levels that can be read, and a row for every file. A bad one keeps its place."""
    from levelcast.design.pack_file import arranged

    files: dict[str, list[Path]] = {}
    for file in files_among([folder], forecaster.game):
        files.setdefault(file.stem, []).append(file)
    slots = arranged(folder, files)
    if not targets and all(slot.target is None for slot in slots):
        remedy = "Give --target, or draw the band in the studio"
        raise LevelcastError("has no target band", file=folder, remedy=remedy)
    entries, rows = [], {}
    for slot, target in zip(slots, itertools.cycle(targets or [None])):
        for file in files[slot.level]:
            rows[file] = {"level": slot.level, "file": str(file), "target": target or slot.target}
            try:
                if len(files[slot.level]) > 1:
                    raise LevelcastError("has the same name as another file", remedy="Rename one")
                content = read_bytes(file, MOST_LEVEL_BYTES)
                level = load_level_for(forecaster, file)
                entries.append(_Entry(file, level, content, target or slot.target))
            except LevelcastError as error:
                rows[file]["error"] = str(error.in_file(file))
    return entries, rows


def _require_room(game: Game, out: Path, names: set[str], force: bool) -> None:
    from levelcast.games.capabilities import LevelText, require

    require(game, LevelText, "--out")
    _require_folder(out)
    taken = _names_in(out)
    if not force and (clashes := sorted(name for name in names if name.casefold() in taken)):
        remedy = "Name another folder, or add --force"
        raise LevelcastError(f"already has {clashes[0]}", file=out, remedy=remedy)


def _write(game: Game, entry: _Entry, new: Level | None, out: Path, in_place: bool) -> Path:
    """Writes the changed level, or else copies its file, so that `out` holds the whole pack."""
    target = out / entry.file.name
    if new is None:
        with writing(target), atomic(target) as draft:
            draft.write_bytes(entry.content)
        return target
    if target.suffix.lower() not in written_suffixes(game):
        if in_place:
            remedy = "Use `levelcast convert` first, or give --out another folder"
            raise LevelcastError("is in a format that cannot be written", remedy=remedy)
        target = target.with_suffix(written_suffixes(game)[0])
    if in_place and read_bytes(entry.file, MOST_LEVEL_BYTES) != entry.content:
        raise LevelcastError("changed while it was tuned, so it was kept", remedy="Run this again")
    write_level(game, new, target, source=entry.file)
    return target


def written_suffixes(game: Game) -> tuple[str, ...]:
    return YAML if YAML[0] in game.level_suffixes else game.level_suffixes


def write_level(game: Game, level: Level, target: Path, *, source: Path) -> None:
    """Writes `level` under the comments that open `source`, the file that it came from."""
    from levelcast.design.comments import comments_of
    from levelcast.games.capabilities import LevelText, require

    has_comments = {source.suffix.lower(), target.suffix.lower()} <= set(YAML)
    heading, warnings = comments_of(read_text(source)) if has_comments else ("", [])
    with writing(target):
        write_text(target, heading + require(game, LevelText, "--out").level_text(level))
    for warning in warnings:
        complain("warning", f"{target}: {warning}")


def _figures(fit: Fit | None) -> Row:
    if fit is None:
        return {"changes": [], "warnings": []}
    keys = ("before", "rate", "low", "high", "reaches", "changes", "warnings")
    return {"moves": fit.level.move_limit} | {key: getattr(fit, key) for key in keys}


def _verdict(fit: Fit | None) -> str:
    if fit is None:
        return "has no target, and is left as it is"
    rates = f"{fit.before:.1%} to {_estimate(fit)}" if fit.changes else _estimate(fit)
    notes = ["left as it is"] * (not fit.changes) + ["MISSED"] * (not fit.reaches)
    return ", ".join([f"{rates} for a target of {100 * fit.target:g}%", *notes])


def _summarise(rows: list[Row], out: Path | None, as_json: bool) -> None:
    fitted = [row for row in rows if "rate" in row]
    if as_json:
        print_json(rows)
    elif fitted:
        print_warnings([(row["level"], row["warnings"]) for row in fitted])
        before, after = (
            100 * sum(abs(row[key] - row["target"]) for row in fitted) / len(fitted)
            for key in ("before", "rate")
        )
        print(f"\nThe mean miss goes from {before:.1f} to {after:.1f} points.")
    if not as_json:
        count = sum(bool(row.get("written")) for row in rows)
        wrote = f"Wrote {count} level{'s' * (count != 1)} to {out}."
        print(printable(wrote) if out else "Nothing was written. Add --out DIR to keep this.")
    exit_on(errors_in(rows))


def _require_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise LevelcastError("is not a folder", file=out, remedy="Give --out a folder")


def _names_in(folder: Path) -> set[str]:
    """Without their case, which some file systems ignore."""
    return {path.stem.casefold() for path in folder.glob("*")}


def _estimate(fit: Fit) -> str:
    return f"{fit.rate:.1%} ({100 * fit.low:.0f}–{fit.high:.0%})"


def _say(line: str, as_json: bool) -> None:
    print(printable(line), file=sys.stderr if as_json else sys.stdout, flush=True)
