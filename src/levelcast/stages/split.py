"""Which played levels each split learns from, and which it holds out."""

from collections.abc import Collection, Mapping
from pathlib import Path

from pydantic import TypeAdapter

from levelcast.core.documents import read_json, validate
from levelcast.core.files import write_json
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.jobs.job import Job
from levelcast.telemetry.params import SplitParams
from levelcast.telemetry.pinning import pinned_names
from levelcast.telemetry.splits import Split, extend_splits, split_levels
from levelcast.telemetry.tables import read_table


def run(job: Job) -> None:
    tables, day = job.input("tables"), job.param("splits", SplitParams).learn_until
    rates = read_table(tables / "rates.parquet")
    known = pinned_names(tables, day, catalogue_of(job))
    write_splits(job.draft, deal(job, known, set(rates.loc[rates["attempts"] > 0, "level"])))


def deal(job: Job, known: Collection[str], played: Collection[str]) -> dict[str, Split]:
    """The splits of the `played` versions. Only those `known` to networks decide on them."""
    families, seed = catalogue_of(job).families, job.param("seed", int)
    levels = dict.fromkeys(level for own, level in families.items() if own in known)
    splits = split_levels(list(levels), job.param("splits", SplitParams), seed)
    return extend_splits(splits, {own: families[own] for own in families if own in played}, seed)


def write_splits(path: Path, splits: Mapping[str, Split]) -> None:
    write_json(path, TypeAdapter(dict[str, Split]).dump_python(dict(splits), mode="json"))


def splits_of(job: Job) -> dict[str, Split]:
    path = job.input("splits")
    return validate(dict[str, Split], read_json(path), file=path)
