"""docs/vectors/director.json holds for the director, and for a port written from its manual."""

import copy
import json
from pathlib import Path

import pytest

from levelcast.adapt.director import Director

VECTORS = json.loads((Path(__file__).parents[3] / "docs/vectors/director.json").read_text("utf-8"))
each_case = pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])


class Port:
    """Works on the saved state itself, and uses nothing of levelcast's or NumPy's."""

    def __init__(self, state):
        self.saved = copy.deepcopy(state)
        self.learning, self.states = state["learning"], range(state["states"])

    def to_json(self):
        return self.saved

    def below(self, count):
        z = (int(self.saved["stream"]) + 0x9E3779B97F4A7C15) % 2**64
        self.saved["stream"] = str(z)
        z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ (z >> 27)) * 0x94D049BB133111EB % 2**64
        return int(((z ^ (z >> 31)) >> 11) / 2**53 * count)

    def worth(self, part, state, choice):
        total, tries = 0.0, 0
        for s, a, after, times in part["transitions"]:
            if (s, a) == (state, choice):
                total, tries = total + times * part["values"][after], tries + times
        ahead = total / tries if tries else part["values"][state]
        return part["rewards"][state][choice] + self.learning["discount"] * ahead

    def choose(self, part, state):
        open_choices = range(part["ceiling"] + 1)
        for _ in range(100):
            worths = [[self.worth(part, s, a) for a in open_choices] for s in self.states]
            old, part["values"] = part["values"], [max(row) for row in worths]
            if all(abs(part["values"][s] - old[s]) < 1e-6 for s in self.states):
                break
        best = [a for a in open_choices if worths[state][a] == part["values"][state]]
        choice = best[self.below(len(best))]
        for row in part["rewards"]:
            row[:] = [r if a == choice else r + self.learning["bonus"] for a, r in enumerate(row)]
        return choice

    def start_wave(self, state):
        choices = [self.choose(part, state) for part in self.saved["learnt"]]
        number = self.saved["started"]
        self.saved["started"] += 1
        wave = {"number": number, "state": state, "choices": choices}
        self.saved["queue"].append(wave | {"close_calls": 0, "deaths": 0})
        chosen = zip(self.saved["parts"], choices, strict=True)
        return number, {part["name"]: part["choices"][choice] for part, choice in chosen}

    def report(self, **tally):
        for wave in self.saved["queue"]:
            for key, count in tally.items():
                wave[key] += count / len(self.saved["queue"])

    def finish_wave(self, number, state):
        (wave,) = (wave for wave in self.saved["queue"] if wave["number"] == number)
        self.saved["queue"].remove(wave)
        reward = wave["close_calls"] - self.learning["death_penalty"] * wave["deaths"]
        reward -= self.learning["wave_cost"]
        for index, part in enumerate(self.saved["learnt"]):
            choice = wave["choices"][index]
            for s, row in enumerate(part["rewards"]):
                alpha = self.learning["alpha1" if s == wave["state"] else "alpha2"]
                row[choice] = row[choice] * alpha + reward * (1 - alpha)
            counts = {tuple(row[:3]): row[3] for row in part["transitions"]}
            seen = (wave["state"], choice, state)
            counts[seen] = counts.get(seen, 0) + 1
            part["transitions"] = sorted([*key, times] for key, times in counts.items())
            if self.saved["parts"][index]["graded"]:
                self.move_ceiling(part, choice, wave["deaths"])

    def move_ceiling(self, part, choice, deaths):
        if deaths > 0:
            part.update(ceiling=max(0, min(part["ceiling"], choice - 1)), calm=0)
        elif part["calm"] + 1 < self.learning["patience"]:
            part["calm"] += 1
        else:
            part.update(ceiling=min(part["ceiling"] + 1, len(part["rewards"][0]) - 1), calm=0)


@each_case
@pytest.mark.parametrize("restore", [Director.from_json, Port], ids=["levelcast", "port"])
def test_every_call_and_the_last_state_match_to_the_bit(case, restore):
    director = restore(case["before"])
    for step in case["steps"]:
        returned = getattr(director, step["call"])(**step["with"])
        wave = returned and dict(zip(("number", "action"), returned, strict=True))
        assert wave == step.get("returns")
    assert director.to_json() == case["after"]


@each_case
def test_a_case_starts_from_a_new_director(case):
    start = case["before"]
    new = Director(start["states"], start["parts"], start["learning"], seed=int(start["stream"]))
    assert new.to_json() == start
