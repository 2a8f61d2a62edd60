import threading
import time

import pandas as pd
import pytest
from countdown import Countdown, Pile
from drawn import GAME, open_level

from levelcast import LevelcastError
from levelcast.agents.baselines import RandomAgent
from levelcast.agents.build import build_agent
from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.params import GreedyParams, MctsParams
from levelcast.agents.simulation import Series, simulate, simulate_all
from levelcast.core.workers import spread, usual_threads
from levelcast.networks.policy import load_policy, save_untrained

PATIENCE = 20  # seconds, which only a failing test waits


class Watched(RandomAgent):
    def __init__(self, each_turn=lambda: None):
        self.threads, self.each_turn = set(), each_turn

    def choose(self, batch, moves, seeds):
        self.threads.add(threading.current_thread())
        self.each_turn()
        return super().choose(batch, moves, seeds)


def test_threads_change_no_table(tmp_path):
    save_untrained(GAME, "fast", tmp_path / "net")
    agents = [
        RandomAgent(),
        build_agent(GAME, GreedyParams()),
        build_agent(GAME, MctsParams(simulations=3)),
        ImitationAgent(GAME, load_policy(tmp_path / "net", GAME), temperature=1),
    ]
    levels = [open_level(side, goals={"red": 12}, moves=5) for side in (6, 8)]
    wanted = [Series(level, agent, 22, seed=4) for level in levels for agent in agents]
    tables = simulate_all(GAME, wanted, batch=5, overtime=2, threads=3)
    for each, table in zip(wanted, tables, strict=True):
        alone = simulate(GAME, each.level, each.agent, attempts=22, seed=4, overtime=2)
        pd.testing.assert_frame_equal(table, alone, check_exact=True)


def test_an_own_game_stays_in_the_callers_thread_unless_it_says_that_it_is_safe():
    game, level, agent = Countdown(), Pile("p", 9, 1), Watched()
    simulate(game, level, agent, attempts=8, seed=0, batch=4, threads=2)
    assert agent.threads == {threading.current_thread()}

    game.thread_safe, agent = True, Watched(threading.Barrier(2, timeout=PATIENCE).wait)
    simulate(game, level, agent, attempts=8, seed=0, batch=4, threads=2)
    assert len(agent.threads) == 2


def test_a_failure_ends_the_other_threads_in_the_middle_of_their_batches():
    begun, turns = threading.Event(), []

    def fail():
        begun.wait(PATIENCE)
        raise LevelcastError("broken", remedy="Mend it")

    def dawdle():
        begun.set()
        turns.append(time.sleep(0.02))

    game, level = Countdown(), Pile("p", 3000, 500)
    game.thread_safe = True
    wanted = [Series(level, Watched(fail), 1, 0), Series(level, Watched(dawdle), 9, 0)]
    with pytest.raises(LevelcastError, match="broken"):
        simulate_all(game, wanted, batch=1, threads=2)
    assert 0 < len(turns) < 500


def test_the_error_is_the_first_items_even_if_a_later_one_fails_sooner():
    failed = threading.Event()

    def work(item):
        if item == "first":
            failed.wait(PATIENCE)
        failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match="first"):
        spread(work, ["first", "second"], 2)


@pytest.mark.parametrize(("outer", "inner"), [(1, 4), (2, 2), (5, 1)])
def test_nested_work_shares_the_threads(outer, inner):
    def count_threads(_):
        together = threading.Barrier(inner, timeout=PATIENCE)

        def meet(_):
            together.wait()
            return threading.current_thread()

        return len(set(spread(meet, range(8), 4)))

    assert spread(count_threads, range(outer), 4) == [inner] * outer


def test_the_user_may_set_the_threads(monkeypatch):
    monkeypatch.setenv("LEVELCAST_THREADS", " 37 ")
    assert usual_threads() == 37
    monkeypatch.setenv("LEVELCAST_THREADS", "")
    assert 1 <= usual_threads() <= 8
    for bad in ("0", "-1", "two", "1.5", "²", "9" * 5000):
        monkeypatch.setenv("LEVELCAST_THREADS", bad)
        with pytest.raises(LevelcastError, match="LEVELCAST_THREADS"):
            usual_threads()
