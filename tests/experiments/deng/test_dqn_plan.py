from pathlib import Path

import pytest

from levelcast import LevelcastError
from levelcast.core.documents import validate
from levelcast.experiments.deng.plan import DqnPlan, DqnStudyParams
from levelcast.experiments.deng.steps import setting_of
from levelcast.games.registry import load_game
from levelcast.pipeline.job import Job
from levelcast.pipeline.params import Params
from levelcast.pipeline.study import Plan


def plan_with(**changes):
    study = {"study": "s", "game": "match3", "agents": {"random": {"kind": "random"}}}
    return DqnPlan(Plan(validate(Params, study | changes)))


def contenders(plan):
    return [Path(path).stem for path in plan.all_plays()]


def test_by_default_four_baselines_meet_five_dqns():
    plan = plan_with()
    assert set(contenders(plan)[:4]) == {"first", "random", "monte_carlo", "mcts"}
    assert len(plan.all_networks()) == len(contenders(plan)[4:]) == 5
    assert plan.network_of("mcts") == []
    assert plan.network_of("dqn_deng") == ["results/s/dqn/steps/networks/dqn_deng"]


def test_null_drops_any_contender_but_random():
    dropped = {"baselines": {"random": None, "mcts": None}, "networks": {"a": None, "b": {}}}
    assert contenders(plan_with(dqn=dropped)) == ["random", "b"]


def test_a_game_without_score_attack_is_skipped_with_the_reason(tmp_path):
    (tmp_path / "levels").mkdir()
    plan = plan_with(game="rush_hour", data={"source": "levels", "folder": str(tmp_path)})
    assert plan.all_plays() == plan.all_networks() == []
    assert "ScoreAttack capability, which rush_hour lacks" in plan.skipped["The comparison"]


def test_networks_suit_the_setting_and_reach_a_job_unchanged():
    params = validate(DqnStudyParams, {"setting": {"side": 12}})
    assert {network.objective for network in params.networks.values()} == {"score"}
    assert params.networks["dqn_deng"].side == 12
    assert validate(DqnStudyParams, params.model_dump(mode="json")) == params


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"boards": 1}, "boards"),
        ({"setting": {"colours": 0}}, "setting.colours"),
        ({"networks": ["dqn"]}, "networks"),
        ({"networks": {"mcts": {}}}, "both a baseline and a network"),
        ({"networks": {"a": {"objective": "goals"}}}, "the setting has none"),
        ({"baselines": {"random": {"kind": "first"}}}, "another kind"),
        ({"baselines": {"a": {"kind": "imitation", "network": "b"}}}, "needs a network"),
        ({"baselines": {"a": {"kind": "mcts", "attempts": 9}}}, "Set boards"),
    ],
)
def test_a_slip_is_refused_by_name(section, message):
    with pytest.raises(LevelcastError, match=message):
        validate(DqnStudyParams, section)


def test_a_setting_that_the_game_refuses_is_traced_to_its_key(tmp_path):
    order = {"wildcards": {}, "inputs": {}, "params": {"dqn": {"setting": {"side": 99}}}}
    with pytest.raises(LevelcastError, match=r"^params\.yaml, dqn\.setting\.side: found 99"):
        setting_of(Job(order, tmp_path), load_game("match3"))
