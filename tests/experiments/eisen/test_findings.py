import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from levelcast.experiments.eisen.analysis import (
    Findings,
    Levels,
    Simulation,
    ranked_differences,
    trials_of,
)
from levelcast.experiments.eisen.page import write_thesis
from levelcast.experiments.eisen.plan import ThesisParams
from levelcast.telemetry.splits import Split

MARKUP = "<a href=x>"
NAMES = [f"{MARKUP}{number}" for number in range(24)]
WINS = np.tile([0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10], 2)
LEVELS = Levels(
    rates=pd.DataFrame({"level": NAMES, "wins": 10 + 40 * WINS + np.arange(24), "attempts": 1000}),
    split=Split(NAMES[:12], NAMES[12:]),
    elements={name: {MARKUP} for name, wins in zip(NAMES, WINS, strict=True) if not wins},
)


def simulation(agent, attempts, wins=WINS):
    """An agent that wins its first `wins` attempts at each level, and loses the rest."""
    rows = [
        (level, attempt, attempt < won, 5)
        for level, won in zip(NAMES, wins, strict=True)
        for attempt in range(attempts)
    ]
    return Simulation(agent, pd.DataFrame(rows, columns=["level", "attempt", "won", "moves"]), 80)


@pytest.fixture(scope="module")
def trials():
    agents = {"mcts": simulation("search", 10, WINS + 1), "all": simulation("cnn", 40)}
    return trials_of(agents, LEVELS, [20, 1000], cutoff=0.01)


def test_agents_meet_at_equal_attempts_and_never_exceed_those_played(trials):
    assert [(trial.agent, trial.attempts) for trial in trials] == [
        ("search", 10),
        ("cnn", 10),
        ("cnn", 20),
        ("cnn", 40),
    ]
    assert trials[2].same["agent_rate"].tolist() == pytest.approx(WINS[12:] / 20)
    assert trials[2].seconds == pytest.approx(80 / 4)  # half of the attempts on half of the levels
    assert trials[2].summary()["levels"] == {"linear": 9, "mean": 3, "zero": 3, "total": 12}
    assert ranked_differences(trials)["search − cnn"].tolist() == pytest.approx([0] + [0.1] * 11)


def test_only_eisens_protocol_sees_the_outcomes_that_it_is_scored_on(trials):
    rates = LEVELS.rates.copy()
    rates.loc[12:22, "wins"] += 30  # the range, and so the scale, stays as it was
    (after,) = trials_of({"all": simulation("cnn", 10)}, replace(LEVELS, rates=rates), [10], 0.01)
    assert after.held_out["predicted"].tolist() == pytest.approx(
        trials[1].held_out["predicted"].tolist()
    )
    assert (after.same["predicted"] > trials[1].same["predicted"]).all()


def page_of(tmp_path, **parts):
    nothing = {"search": {}, "quartile": {}, "agents": {}, "trials": [], "skipped": {}}
    findings = Findings(True, **nothing | parts)
    json.dumps(findings.metrics(), allow_nan=False)
    write_thesis("study", ThesisParams(), findings, tmp_path / "thesis.html")
    return (tmp_path / "thesis.html").read_text().split("</main>")[0]


def test_the_page_has_every_table_and_names_stay_text(trials, tmp_path):
    scores = {"top1": 0.375, "random": 0.1, "moves": 50}
    curves = [{"epoch": 1, "train_loss": 2.0, "validation_top1": 0.375}]
    trained = {"settings": {"batch": 8}, "curves": curves, "train_moves": 100, "seconds": 1.0}
    trained["accuracy"] = {"validation": scores, "test": scores}
    diverged = trained | {"accuracy": {}, "curves": []}
    page = page_of(
        tmp_path,
        search={MARKUP: [trained], "wild": [diverged]},
        quartile={"all": [trained], "best": [trained]},
        agents={"search": {"simulations": 20}},
        trials=trials,
    )
    for text in ("Table 4.2", "Table 4.3", "4.4 and 4.5", "Table 4.6", "Table 4.7", "Figures A.1"):
        assert text in page
    for text in ("37.5%", "diverged", "has &lt;a href=x&gt;", "Eisen: UDS-CNN", "are synthetic"):
        assert text in page
    assert "simulations: 20" in page
    assert MARKUP not in page
    assert "\\u003ca href" not in page  # Plotly would draw a link


def test_a_page_with_an_agent_that_never_wins_and_parts_left_out(tmp_path):
    trials = trials_of({"all": simulation("cnn", 3, 0 * WINS)}, LEVELS, [100], 0.01)
    page = page_of(tmp_path, trials=trials, skipped={"The architecture study": "no moves"})
    assert "Too few levels differ" in page
    assert "no moves" in page
    assert "Table 4.2" not in page
