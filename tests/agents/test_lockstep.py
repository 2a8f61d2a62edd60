from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from drawn import GAME, open_level

from levelcast import LevelcastError
from levelcast.agents.baselines import RandomAgent
from levelcast.agents.imitation import ImitationAgent, Quitting, QuittingImitationAgent, input_sizes
from levelcast.agents.params import SimulationParams
from levelcast.agents.simulation import Series, groups_of, simulate, simulate_all
from levelcast.networks.policy import load_policy, save_untrained

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    for architecture in ("edge", "eisen"):
        save_untrained(GAME, architecture, folder / architecture)
    return folder


def levels_of(*sides):
    return [
        replace(open_level(side, goals={"red": 4 * limit}, moves=limit), id=f"level{limit}")
        for limit, side in enumerate(sides, 2)
    ]


def quitter(policy):
    sizes = tuple(input_sizes(GAME).values())
    quitting = Quitting(sizes, np.zeros(sum(sizes)), intercept=-1.5)
    return QuittingImitationAgent(GAME, policy, 1.0, quitting=quitting)


def sampler(policy):
    return ImitationAgent(GAME, policy, 1.0)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize(
    ("architecture", "agent_of", "sides"),
    [("edge", sampler, (5, 8, 6)), ("edge", quitter, (7, 5, 6)), ("eisen", sampler, (9, 9, 9))],
)
def test_levels_played_together_give_the_tables_of_each_alone(
    networks, device, architecture, agent_of, sides
):
    policy, calls = load_policy(networks / architecture, GAME, device), []
    joint = policy.joint_logits
    policy.joint_logits = lambda parts: calls.append(len(parts)) or joint(parts)
    levels, agent = levels_of(*sides), agent_of(policy)
    wanted = [Series(level, agent, 5, seed=0) for level in levels]
    tables = simulate_all(GAME, wanted, batch=3, overtime=1, network_batch=15)
    assert calls[0] == 6
    assert len(calls) <= levels[-1].move_limit + 1

    on_cpu = agent_of(load_policy(networks / architecture, GAME))
    for level, table in zip(levels, tables, strict=True):
        alone = simulate(GAME, level, on_cpu, attempts=5, seed=0, overtime=1)
        pd.testing.assert_frame_equal(table, alone)
    assert pd.concat(tables)["ending"].eq("gave_up").any() == (agent_of is quitter)


def test_threads_change_no_table_of_a_torch_network(networks):
    agent = ImitationAgent(GAME, load_policy(networks / "edge", GAME))
    wanted = [Series(level, agent, 6, seed=0) for level in levels_of(5, 6, 7)]
    one, several = (
        pd.concat(simulate_all(GAME, wanted, batch=3, network_batch=9, threads=threads))
        for threads in (1, 3)
    )
    pd.testing.assert_frame_equal(one, several, check_exact=True)


def test_a_call_holds_one_networks_batches_up_to_the_limit(networks):
    first, second = (sampler(load_policy(networks / "edge", GAME)) for _ in range(2))
    (level,) = levels_of(5)
    asked = [(first, 10), (first, 5), (second, 4), (RandomAgent(), 6)]
    parts = [part for agent, count in asked for part in Series(level, agent, count, 0).batches(4)]

    def sizes(most):
        return [[len(part.numbers) for part in group] for group in groups_of(parts, most)]

    assert sizes(9) == [[4, 4], [2, 4, 1], [4], [4], [2]]
    assert sizes(1) == [[len(part.numbers)] for part in parts]


@pytest.mark.parametrize(
    ("given", "gpus", "expected"),
    [
        ({}, 0, ("cpu", None)),
        ({}, 1, ("cuda", 8000)),
        ({"device": "cpu"}, 1, ("cpu", None)),
        ({"device": "cuda", "network_batch": 500}, 0, ("cuda", 500)),
        ({"network_batch": 500}, 0, ("cpu", 500)),
    ],
)
def test_a_job_uses_the_gpu_that_it_is_granted(given, gpus, expected):
    params = SimulationParams(**given)
    assert (params.device_for(gpus), params.network_batch_for(gpus)) == expected


def test_a_missing_gpu_is_one_clear_error(networks, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(LevelcastError, match=r"simulation\.device.*no GPU"):
        load_policy(networks / "edge", GAME, "cuda")


def test_play_turns_off_tf32(networks):
    backends = torch.backends.cudnn, torch.backends.cuda.matmul
    for backend in backends:
        backend.allow_tf32 = True
    load_policy(networks / "edge", GAME)
    assert not any(backend.allow_tf32 for backend in backends)
