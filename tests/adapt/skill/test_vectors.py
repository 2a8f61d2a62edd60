"""docs/vectors/skill.json, against levelcast and against a port made from docs/adapt.md."""

import json
from pathlib import Path

import pytest

from levelcast import SkillHelp, SkillModel
from levelcast.adapt.stream import Stream

VECTORS = json.loads((Path(__file__).parents[3] / "docs/vectors/skill.json").read_text("utf-8"))
GAMES = pytest.mark.parametrize("game", VECTORS["games"], ids=lambda game: game["name"])
MASK = 2**64 - 1


def port_bits(state):
    z = (int(state["stream"]) + 0x9E3779B97F4A7C15) & MASK
    state["stream"] = str(z)
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK
    return z ^ (z >> 31)


def port_uniform(state):
    return (port_bits(state) // 2**11) / 2**53


def port_vote(model, recent):
    width = len(model["features"])
    case = [0.0] * len(model["centre"])
    for row, step in enumerate(recent):
        for column in range(width):
            case[column + (row * width if model["case"] == "joined" else 0)] += step[column]
    if model["case"] == "mean":
        case = [total / len(recent) for total in case]
    nearest, least = None, None
    for tier, centroid in enumerate(model["centroids"]):
        distance = 0.0
        for i, value in enumerate(case):
            distance += ((value - model["centre"][i]) / model["scale"][i] - centroid[i]) ** 2
        if least is None or distance < least:
            nearest, least = tier, distance
    return nearest


def port_majority(model, votes):
    counts = [votes.count(tier) for tier in range(len(model["tiers"]))]
    return model["tiers"][[vote for vote in votes if counts[vote] == max(counts)][-1]]


def port_weigh(model, state, features, ready):
    stake, shortfall = features
    row = model["tables"][sum(edge < stake for edge in model["stake_edges"])]
    for tier, gain in enumerate(row[sum(edge < shortfall for edge in model["shortfall_edges"])]):
        state["evidence"][tier] = state["evidence"][tier] * model["decay"] + gain
    state["seen"] += 1
    first, second = sorted(state["evidence"], reverse=True)[:2]
    clear = first - second >= model["lead"] or state["seen"] >= model["wait"]
    if state["tier"] is not None or (ready and clear):
        state["tier"] = model["tiers"][state["evidence"].index(first)]


def port_observe(model, state, features, ready):
    if state["tier"] is not None and state["reclassify"] is None:
        return
    state["seen"] += 1
    state["recent"].append(features)
    if len(state["recent"]) > model["steps"]:
        del state["recent"][0]
    past = state["seen"] - model["steps"]
    if past >= 0 and past % model["stride"] == 0:
        state["votes"].append(port_vote(model, state["recent"]))
        if state["tier"] is not None:
            del state["votes"][: -state["reclassify"]]
            state["tier"] = port_majority(model, state["votes"])
    if state["tier"] is None and ready and state["votes"]:
        state["tier"] = port_majority(model, state["votes"])


def port_should_help(model, state):
    draw = port_uniform(state)
    return state["tier"] is not None and draw < state["rates"][model["tiers"].index(state["tier"])]


def port_pick(state, merits):
    lots = [port_uniform(state) for _ in merits]
    place = int(port_uniform(state) * min(3, len(merits)))
    for option, (merit, lot) in enumerate(zip(merits, lots, strict=True)):
        pairs = zip(merits, lots, strict=True)
        if sum(m > merit or (m == merit and other < lot) for m, other in pairs) == place:
            return option
    raise AssertionError("two lots are equal")


def test_the_stream_is_splitmix64():
    """The first outputs of the reference implementation, for the seed 1234567."""
    stream = Stream(1234567)
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [stream.bits() for _ in expected] == expected


@pytest.mark.parametrize("vector", VECTORS["streams"], ids=lambda vector: vector["state"])
def test_both_streams_give_the_vectors(vector):
    for key, ours, ported in (
        ("bits", lambda stream: str(stream.bits()), lambda state: str(port_bits(state))),
        ("uniform", Stream.uniform, port_uniform),
    ):
        stream, state = Stream(int(vector["state"])), {"stream": vector["state"]}
        assert [ours(stream) for _ in vector[key]] == vector[key]
        assert [ported(state) for _ in vector[key]] == vector[key]


@GAMES
def test_the_port_gives_the_vectors(game):
    model, state = game["model"], json.loads(json.dumps(game["start"]))
    for step in game["steps"]:
        observe = port_weigh if "tables" in model else port_observe
        observe(model, state, step["features"], step["ready"])
        pick = port_pick(state, step["merits"]) if port_should_help(model, state) else None
        assert (state["tier"], pick) == (step["tier"], step["pick"])
    assert state == game["end"]


@GAMES
def test_levelcast_gives_the_vectors(game):
    helper = SkillHelp.from_json(game["start"], SkillModel.from_json(game["model"]))
    for step in game["steps"]:
        helper.observe(step["features"], ready=step["ready"])
        pick = helper.pick(step["merits"]) if helper.should_help() else None
        assert (helper.tier, pick) == (step["tier"], step["pick"])
    assert helper.to_json() == game["end"]
