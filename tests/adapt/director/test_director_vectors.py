"""docs/vectors/director.json holds for the director, and for a port written from its manual."""

import copy
import json
import math
from pathlib import Path

import pytest

from levelcast.adapt.director import Director

VECTORS = json.loads((Path(__file__).parents[3] / "docs/vectors/director.json").read_text("utf-8"))


class Port:
    """Works on the saved state itself, and uses nothing of levelcast's or NumPy's."""

    def __init__(self, state):
        self.saved = copy.deepcopy(state)
        self.learning, self.recent = state["learning"], self.saved["recent"]
        self.parts = list(zip(state["parts"], self.saved["learnt"], strict=True))
        self.effects = {part["name"]: learnt["effects"] for part, learnt in self.parts}

    def to_json(self):
        return self.saved

    def uniform(self):
        z = (int(self.saved["stream"]) + 0x9E3779B97F4A7C15) % 2**64
        self.saved["stream"] = str(z)
        z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ (z >> 27)) * 0x94D049BB133111EB % 2**64
        return ((z ^ (z >> 31)) >> 11) / 2**53

    def rows(self, part, state):
        effects = self.effects[part["like"] or part["name"]]
        rows, first = [effects[0]], 1
        for size in (self.saved["factors"] or [self.saved["states"]])[::-1]:
            rows.append(effects[first + state % size])
            state, first = state // size, first + size
        return rows

    def reward(self, of, waves):
        penalty, cost = self.learning["death_penalty"], self.learning["wave_cost"]
        return of["close_calls"] - penalty * of["deaths"] - cost * waves

    def risk(self):
        penalty = self.learning["death_penalty"]
        return penalty * self.recent["deaths"] / (self.recent["close_calls"] + 2.5 * penalty + 1)

    def choose(self, part, learnt, state):
        time, mean, scores = self.recent["time"], 0, []
        rate = time and self.reward(self.recent, self.recent["waves"]) / time
        for a, choice in enumerate(part["choices"][: learnt["ceiling"] + 1]):
            steep = 2 + 20 * a / len(part["choices"]) if part["graded"] else 1
            mean, variance = mean * part["graded"], 0
            for row in self.rows(part, state):
                mean += (1 - self.risk() * steep) * row[a][0] + row[a][2]
                variance += row[a][1]
            draw = self.learning["exploration"] * math.sqrt(variance) * (2 * self.uniform() - 1)
            scores.append(mean - (rate * choice if part["pace"] else 0) + draw)
        return scores.index(max(scores))

    def start_wave(self, state):
        choices = [self.choose(*part, state) for part in self.parts]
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
        used, time, memory = {}, 0, self.learning["memory"]
        for (part, learnt), a in zip(self.parts, wave["choices"], strict=True):
            time += part["choices"][a] if part["pace"] else 0
            for row in self.rows(part, wave["state"]):
                for effect in row[0 if part["graded"] else a : a + 1]:
                    used.setdefault(id(effect), [effect, 0])[1] += 1
            if part["graded"]:
                self.move_ceiling(learnt, a, wave["deaths"])
        latest = wave | {"waves": 1, "time": time}
        self.recent.update({key: old * memory + latest[key] for key, old in self.recent.items()})
        rest = self.reward(wave, 1) - (1 - self.risk()) * wave["close_calls"]
        excess = wave["close_calls"] - self.recent["close_calls"] / self.recent["waves"]
        for m, error, prior in [(0, excess, 0.05), (2, rest, 0.001)]:
            total = 1
            for effect, n in used.values():
                error, total = error - n * effect[m], total + n * n * effect[m + 1]
            for effect, n in used.values():
                gain = n * effect[m + 1] / total
                effect[m : m + 2] = effect[m] + gain * error, effect[m + 1] * (1 - gain * n)
            for part in (part for part, _ in self.parts if not part["like"]):
                for effect in sum(self.rows(part, wave["state"]), []):  # noqa: RUF017
                    effect[m + 1] += (1 - memory) * (prior - effect[m + 1])

    def move_ceiling(self, part, choice, deaths):
        if deaths > 0:
            part.update(ceiling=max(0, min(part["ceiling"], choice - 1)), calm=0)
        elif part["calm"] + 1 < self.learning["patience"]:
            part["calm"] += 1
        else:
            part.update(ceiling=min(part["ceiling"] + 1, len(part["effects"][0]) - 1), calm=0)


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])
@pytest.mark.parametrize("restore", [Director.from_json, Port], ids=["levelcast", "port"])
def test_every_call_and_the_last_state_match_to_the_bit(case, restore):
    director = restore(case["before"])
    for step in case["steps"]:
        returned = getattr(director, step["call"])(**step["with"])
        wave = returned and dict(zip(("number", "action"), returned, strict=True))
        assert wave == step.get("returns")
    assert director.to_json() == case["after"]
