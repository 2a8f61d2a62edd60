"""Which played levels each split learns from, and which it holds out."""

from pydantic import TypeAdapter

from levelcast.core.documents import read_json, validate
from levelcast.core.files import write_json
from levelcast.stages.jobs.job import Job
from levelcast.telemetry.params import SplitParams
from levelcast.telemetry.splits import Split, split_levels
from levelcast.telemetry.tables import read_table


def run(job: Job) -> None:
    rates = read_table(job.input("tables") / "rates.parquet")
    played = rates.loc[rates["attempts"] > 0, "level"].tolist()
    splits = split_levels(played, job.param("splits", SplitParams), job.param("seed", int))
    write_json(job.draft, TypeAdapter(dict[str, Split]).dump_python(splits, mode="json"))


def splits_of(job: Job) -> dict[str, Split]:
    path = job.input("splits")
    return validate(dict[str, Split], read_json(path), file=path)
