"""A network for each cohort and one for them all, each from equally many moves."""

from typing import Any

from levelcast.core.documents import read_json
from levelcast.networks.policy import load_policy
from levelcast.players.params import COHORTS, POOLED
from levelcast.players.policies import accuracy_of, disagreement
from levelcast.players.samples import count_moves, equalised, shortage
from levelcast.stages.jobs.job import Job
from levelcast.stages.teams import Trainer, lacking
from levelcast.telemetry.tables import read_table


def run(job: Job) -> None:
    trainer = Trainer(job, COHORTS)
    trainer.finish(_train_team(job, trainer))


def _train_team(job: Job, trainer: Trainer) -> dict[str, Any]:
    found = read_json(job.input("groups") / "cohorts.json")
    if found["lack"]:
        return lacking(found["lack"])
    names = [cohort["name"] for cohort in found["cohorts"]]
    members = read_table(job.input("groups") / "members.parquet")
    groups = {name: members.loc[members["cohort"] == name, "player"] for name in names}
    samples = trainer.draw(groups | {POOLED: members["player"]}, found["changed_levels"])
    if lack := shortage(samples[POOLED], "the clustered players"):
        return lacking(f"{lack}.")
    for name in names:
        if lack := shortage(samples[name], f"the cohort {name}"):
            return lacking(f"{lack}, or lower players.cohorts.count.")
    samples = equalised(samples)
    trainer.keep(samples)

    own = {name: trainer.train(name) for name in samples}
    policies = {name: load_policy(job.draft / name, trainer.game) for name in samples}
    accuracy = {
        name: {
            part: {
                "agent": own[name][part],
                "baseline": accuracy_of(policies[POOLED], trainer.examples(name, part)),
            }
            for part in ("test", "unseen")
            if part in own[name]
        }
        for name in names
    }
    states = trainer.common_states()
    return {
        "lack": None,
        "agents": names,
        "baseline": POOLED,
        "train_moves": count_moves(samples[POOLED], "train"),
        "accuracy": accuracy,
        "states": sum(len(each.moves.counts) for each in states),
        "disagreement": disagreement([policies[name] for name in names], states).tolist(),
    }
