import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from typer.testing import CliRunner

from levelcast import LevelcastError
from levelcast.cli.app import app


@pytest.fixture
def tables(tmp_path):
    """A bot that is weaker than the players. Its last three levels have no players."""
    random = np.random.default_rng(0)
    ease = random.normal(-1, 1, 23)
    levels = pd.DataFrame({"level": [f"{number:03}" for number in range(23)], "attempts": 800})
    bot = levels.assign(wins=random.binomial(800, expit(1.5 * ease - 1)))
    players = levels.assign(wins=random.binomial(800, expit(ease)))[:20]

    def run(players=players, bot=bot, *options):
        players.to_csv(tmp_path / "players.csv", index=False)
        bot.to_csv(tmp_path / "bot.csv", index=False)
        files = ["--players", str(tmp_path / "players.csv"), "--agent", str(tmp_path / "bot.csv")]
        return CliRunner().invoke(app, ["calibrate", *files, *options], catch_exceptions=False)

    return run, players, bot, expit(ease)


def test_unplayed_and_provisional_levels_are_forecast(tables):
    run, players, bot, truth = tables
    players.loc[19, ["attempts", "wins"]] = 4
    found = json.loads(run(players, bot, "--json").stdout)
    assert [row["level"] for row in found["levels"]] == ["019", "020", "021", "022"]
    new = pd.DataFrame(found["levels"]).assign(truth=truth[19:])
    assert new["truth"].between(new["low"], new["high"]).all()
    assert (new["rate"] - new["truth"]).abs().mean() < 0.03
    assert "provisional" in found["levels"][0]["warnings"][-1]
    checked = pd.DataFrame(found["cross_validated"])
    assert found["mae"] == pytest.approx((checked["rate"] - checked["observed"]).abs().mean())
    assert found["mae"] < found["baseline_mae"] / 3


def test_a_bot_that_tells_nothing_is_said_to(tables):
    run, players, bot, _ = tables
    ever_harder = players.assign(wins=range(700, 100, -30))[:10]
    result = run(ever_harder, bot.assign(wins=0, attempts=[*range(990, 1012), 20]).drop(index=15))
    assert "do not show that the bot improves" in result.stdout
    forecasts = re.findall(r"(?m)^ *0\d\d +0.0% +([\d.]+)%", result.stdout)
    assert (len(forecasts), len(set(forecasts))) == (12, 1)
    assert "it made 20" in " ".join(result.stdout.split())


def test_too_few_levels_are_refused_with_the_cause(tables):
    run, players, bot, _ = tables
    with pytest.raises(LevelcastError, match="needs 10 that are in both tables, and there are 9"):
        run(players[:9])
    with pytest.raises(LevelcastError, match=r"spell them alike .*'000' and 'L000'"):
        run(players, bot.assign(level="L" + bot["level"]))
    with pytest.raises(LevelcastError, match="lower --fewest-players"):
        run(players, bot, "--fewest-players", "801")


def test_features_and_groups_forecast_without_a_bot(tables, tmp_path):
    _, players, bot, truth = tables
    players.to_csv(tmp_path / "players.csv", index=False)
    features = bot[["level"]].assign(pack=np.arange(23) % 4, size=-np.log(truth / (1 - truth)) / 4)
    features.round(4).to_csv(tmp_path / "features.csv", index=False)
    command = ["calibrate", "--players", str(tmp_path / "players.csv"), "--json"]
    with pytest.raises(LevelcastError, match="Give --agent, --features or both"):
        CliRunner().invoke(app, command, catch_exceptions=False)
    command += ["--features", str(tmp_path / "features.csv"), "--by-group"]
    found = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)
    assert [row["rate"] for row in found["levels"]] == pytest.approx(truth[20:], abs=0.04)
    assert found["mae"] < found["baseline_mae"] / 3
