import json
import shutil
import subprocess
import sys
from pathlib import Path

import countdown
import numpy as np
import pandas as pd
import pytest
from countdown import Countdown, Pile

from levelcast.agents.build import build_agent
from levelcast.agents.params import ImitationParams, RandomParams
from levelcast.agents.simulation import simulate
from levelcast.core.errors import LevelcastError
from levelcast.forecast.forecaster import SYNTHETIC_WARNING, Forecaster
from levelcast.forecast.manifest import Cohort, NamedAgent, write_forecaster
from levelcast.forecast.predictors import LevelInfo, win_predictors
from levelcast.forecast.regression import fit_best
from levelcast.networks.policy import save_untrained

GAME = Countdown()
LEVEL, NAMELESS = Pile("pile", 8, 4), Pile("", 8, 4)
# The players' odds of a win are half the agent's.
WINS = pd.Series(range(20, 170, 5))
PLAYERS = pd.DataFrame({"wins": WINS * 100, "attempts": WINS * 100 + (200 - WINS) * 200})
CALIBRATION = fit_best(
    win_predictors("bot", WINS, 200).assign(position=0.0), PLAYERS, 0.9
).calibration


def save(target, **changes):
    contents = {
        "agents": {"bot": RandomParams(attempts=200)},
        "networks": {},
        "calibration": CALIBRATION,
        "overtime": 0,
        "order": [],
        "batch": 64,
        "synthetic": False,
        "pass_rate": {"until_first_win": True},
        "trained_on": {"levels": 3},
    }
    contents |= changes
    contents["agents"] = [NamedAgent(name=n, params=p) for n, p in contents["agents"].items()]
    write_forecaster(target, GAME, **contents)
    return target


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("forecaster")
    save_untrained(GAME, "fast", root / "trained")
    agents = {"bot": ImitationParams(network="net", attempts=20), "other": RandomParams()}
    networks = {"net": root / "trained", "unused": root / "absent"}
    save(root / "forecaster", agents=agents, networks=networks)
    shutil.rmtree(root / "trained")
    return root / "forecaster"


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "moved [1]")


def edit_manifest(folder, **changes):
    file = folder / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_forecast_is_the_calibrated_rate_of_the_agent(tmp_path):
    forecast = Forecaster.load(save(tmp_path / "f"), GAME).forecast(LEVEL, seed=3)
    played = simulate(GAME, NAMELESS, build_agent(GAME, RandomParams()), attempts=200, seed=3)
    agent_rate = played["won"].mean()
    assert forecast.rate == pytest.approx(agent_rate / (2 - agent_rate), abs=0.005)
    assert forecast.low <= forecast.rate <= forecast.high
    assert (forecast.level, forecast.attempts, forecast.warnings) == ("pile", 200, [])


def test_no_name_changes_a_forecast_but_the_studio_keeps_an_edit_in_its_place(tmp_path):
    known = {LEVEL.version: LevelInfo(name="pile", position=1)}
    forecaster = Forecaster.load(save(tmp_path / "f", known=known, order=["pile", "b"]), GAME)
    for counters in (8, 7):
        rates = {forecaster.forecast(Pile(name, counters, 4)).rate for name in ("pile", "b", "c")}
        assert len(rates) == 1
    in_study = simulate(GAME, LEVEL, forecaster.agent, attempts=200, seed=0)["won"].mean()
    assert forecaster.forecast(Pile("draft2", 8, 4)).agent_rate == in_study
    edit = Pile("pile", 7, 4)
    assert [it.info_of(edit).position for it in (forecaster, forecaster.editing(edit))] == [3, 1]


def test_fewer_attempts_are_shared_as_the_team_shares_them(tmp_path):
    team = {"bot": RandomParams(attempts=200), "other": RandomParams(attempts=100)}
    forecast = Forecaster.load(save(tmp_path / "f", agents=team), GAME).forecast(LEVEL, attempts=60)
    played = simulate(GAME, NAMELESS, build_agent(GAME, RandomParams()), attempts=40, seed=0)
    assert (forecast.attempts, forecast.agent_rate) == (60, played["won"].mean())


@pytest.fixture
def by_position(tmp_path):
    order = ["first", "pile", *(f"level{number}" for number in range(18))]
    places = np.arange(1, 21)
    players = pd.DataFrame({"wins": 10_000 * places / (places + 10), "attempts": 10_000})
    calibration = fit_best(pd.DataFrame({"position": np.log(places)}), players, 0.9).calibration
    known = {LEVEL.version: LevelInfo(position=2)}
    return save(tmp_path / "f", calibration=calibration, order=order, known=known)


def test_a_level_is_known_by_its_content_and_any_other_comes_last(by_position):
    forecaster, edited = Forecaster.load(by_position, GAME), Pile("pile", 9, 4)
    copy, edit = forecaster.forecast(Pile("draft2", 8, 4)), forecaster.forecast(edited)
    assert [copy.rate, edit.rate] == pytest.approx([2 / 12, 20 / 30], abs=0.002)
    assert "give --position 2" in edit.warnings[-1]
    for placed in (forecaster.given(position=2), forecaster.in_place_of(LEVEL)):
        found = placed.forecast(edited)
        assert (found.rate, found.warnings) == (copy.rate, edit.warnings[:-1])


def test_a_forecaster_that_stored_no_contents_knows_a_level_by_name(by_position):
    edit_manifest(by_position, known=None)
    forecast = Forecaster.load(by_position, GAME).forecast(Pile("pile", 9, 4))
    assert forecast.rate == pytest.approx(2 / 12, abs=0.002)


def test_each_cohort_is_forecast_from_its_own_agents_and_calibration(tmp_path):
    theirs = fit_best(
        win_predictors("own", WINS, 200), PLAYERS.assign(wins=WINS * 50), 0.9
    ).calibration
    cohorts = {
        "plain": Cohort(share=0.7, agents=[], calibration=CALIBRATION),
        "weak": Cohort(
            share=0.3,
            agents=[NamedAgent(name="own", params=RandomParams(attempts=200))],
            calibration=theirs,
        ),
    }
    found = Forecaster.load(save(tmp_path / "f", cohorts=cohorts), GAME).forecast(LEVEL)
    assert (found.attempts, found.cohorts["plain"].rate) == (200, found.rate)
    assert found.cohorts["weak"].rate == pytest.approx(found.rate / 2, abs=0.01)


def test_warnings(tmp_path):
    forecaster = Forecaster.load(save(tmp_path / "f", synthetic=True), GAME)
    assert forecaster.forecast(LEVEL).warnings == [SYNTHETIC_WARNING]
    assert "no agent ever won" in forecaster.forecast(Pile("hopeless", 12, 1)).warnings[0]
    assert "easier than any training level" in forecaster.forecast(Pile("sure", 1, 1)).warnings[0]
    assert "assumes 200 attempts" in forecaster.forecast(LEVEL, attempts=50).warnings[0]


def test_without_a_calibration_it_loads_but_does_not_forecast(tmp_path):
    forecaster = Forecaster.load(save(tmp_path / "f", calibration=None), GAME)
    with pytest.raises(LevelcastError, match="has no calibration"):
        forecaster.forecast(LEVEL)


def test_a_moved_folder_forecasts_without_torch_or_statsmodels(folder):
    script = (
        "import sys; from countdown import Countdown, Pile\n"
        "from levelcast.forecast.forecaster import Forecaster\n"
        "print(Forecaster.load(sys.argv[1], Countdown()).forecast(Pile('pile', 8, 4)))\n"
        "assert not {'torch', 'statsmodels', 'plotly', 'sklearn', 'scipy.stats'} & set(sys.modules)"
    )
    tests = Path(countdown.__file__).parent
    run = subprocess.run(
        [sys.executable, "-c", script, folder], cwd=tests, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.strip() == str(Forecaster.load(folder, GAME).forecast(LEVEL))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 99, "novelty": 1}, "has format 99"),
        ({"game": "match3"}, "was made for match3, not countdown"),
        ({"layers": ["counter", "ice"]}, r"other layers .*\(ice\)"),
        ({"agents": []}, "agents"),
        ({"networks": {}}, "lacks its network 'net'"),
        ({"networks": {"net": {"../../manifest.json": "0"}}}, "text that matches"),
        ({"calibration": {"terms": []}}, "calibration.coefficients"),
    ],
)
def test_a_mismatch_is_refused(folder, changes, message):
    edit_manifest(folder, **changes)
    with pytest.raises(LevelcastError, match=message) as refusal:
        Forecaster.load(folder, GAME)
    assert refusal.value.file == folder / "manifest.json"


def test_one_made_under_other_rules_forecasts_and_asks_to_be_rebuilt(folder):
    before = Forecaster.load(folder, GAME).forecast(LEVEL)
    edit_manifest(folder, rules_version=0)
    after = Forecaster.load(folder, GAME).forecast(LEVEL)
    (warning,) = set(after.warnings) - set(before.warnings)
    assert "should be rebuilt: it was made under version 0 of the rules" in warning
    assert after.rate == before.rate


def test_a_game_is_found_only_by_its_registered_name(folder):
    edit_manifest(folder, game="countdown.Countdown")
    with pytest.raises(LevelcastError, match="there is no game"):
        Forecaster.load(folder)


@pytest.mark.parametrize("damage", [Path.unlink, lambda f: f.write_bytes(f.read_bytes()[:-4])])
def test_damage_to_any_file_is_refused(folder, damage):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert len(files) > 1
    for file in files:
        intact = file.read_bytes()
        damage(file)
        with pytest.raises(LevelcastError, match=file.name):
            Forecaster.load(folder, GAME)
        file.write_bytes(intact)


def test_a_failed_save_leaves_the_last_forecaster(folder, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    before = Forecaster.load(folder, GAME).manifest
    monkeypatch.setattr(shutil, "copyfile", full_disk)
    agents = {"bot": ImitationParams(network="new")}
    with pytest.raises(OSError, match="No space"):
        save(folder, agents=agents, networks={"new": folder / "networks" / "net"})
    assert Forecaster.load(folder, GAME).manifest == before
    assert list(folder.parent.iterdir()) == [folder]
