import pytest
import studies

from levelcast import LevelcastError
from levelcast.core.documents import validate
from levelcast.experiments.eisen.plan import SearchParams, ThesisParams, ThesisPlan
from levelcast.experiments.eisen.steps import configured, grid_points
from levelcast.pipeline.params import Params
from levelcast.pipeline.study import Study
from levelcast.training.params import NetworkParams


def plan_with(**changes):
    agents = {"mcts": {"kind": "mcts"}, "cnn": {"kind": "imitation", "network": "fast"}}
    study = {"study": "s", "game": "match3", "networks": {"fast": {}}, "agents": agents}
    return ThesisPlan(Study(validate(Params, study | {"forecast": {}} | changes)))


def test_dropout_is_searched_only_where_it_applies():
    search = SearchParams(learning_rate=[0.1, 0.2, 0.1], batch=[8, 16], dropout=[0.4, 0.5, 0.6])
    networks = ThesisParams().architectures
    assert len(grid_points(networks["elu_pooling"], search)) == 4
    points = grid_points(networks["relu_dense"], search)
    assert len({configured(networks["relu_dense"], point, 2) for point in points}) == 12


def test_no_architecture_stops_before_the_others():
    network = configured(NetworkParams(max_minutes=1, patience=1, width=64), {"batch": 8}, 7)
    assert (network.max_epochs, network.patience, network.max_minutes) == (7, 7, None)
    assert network.epoch_moves is None
    assert (network.width, network.batch) == (64, 8)


def test_an_empty_axis_of_the_grid_is_refused():
    with pytest.raises(LevelcastError, match=r"search\.batch"):
        validate(ThesisParams, {"search": {"batch": []}})


def test_what_the_study_lacks_is_skipped_with_its_reason():
    plan = plan_with(thesis={"search": {"agent": "mtcs"}, "quartile": {"architecture": "slow"}})
    assert plan.samples == plan.searched == plan.players == []
    assert plan.agents == {"mcts": "mcts", "all": "cnn"}
    for text in ("Did you mean 'mcts'", "has no 'slow'", "no agent 'cnn_best'"):
        assert text in " ".join(plan.skipped.values())


def test_with_folds_only_the_networks_are_compared():
    plan = plan_with(splits={"folds": 3})
    assert plan.agents == {}
    assert len(plan.searched) == 6
    assert "splits.folds" in " ".join(plan.skipped.values())


@pytest.mark.acceptance
def test_the_jobs_of_the_paper_preset(tmp_path):
    study = studies.Study.create(tmp_path)
    study.use_preset("paper")
    study.set("simulation.shards", 1)
    planned = study.planned("thesis")
    assert {
        "thesis/thesis.html",
        "thesis/metrics.json",
        "thesis/steps/examples/search",
        "thesis/steps/search/residual.json",
        "thesis/steps/quartile/best.json",
        "simulations/any/mcts/0.parquet",
        "simulations/main/eisen_best/0.parquet",
    } <= planned
    assert not {"report.html", "simulations/any/random/0.parquet"} & planned
