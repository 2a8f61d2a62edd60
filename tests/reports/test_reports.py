import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from made_up_study import facts_of, hold_out_last, noisy_study, players_table, simulation_table

from levelcast.design.advice import outside
from levelcast.forecast.evaluation import evaluate_forecasts
from levelcast.forecast.first_players import FirstPlayers
from levelcast.forecast.params import CalibrationParams
from levelcast.pipeline.reruns import digest_code
from levelcast.reports.boards import board_key, tiles
from levelcast.reports.figures import forecast_figure
from levelcast.reports.metrics import Findings, policy_metrics
from levelcast.reports.rendering import write_report

MARKUP = '</script><script>alert(1)</script><a href="x">&amp;'
PLAYED = [*(f"level{number}" for number in range(28)), "007", MARKUP]
EPOCH = {"train_loss": 2.0, "validation_loss": 2.1, "validation_top1": 0.3, "validation_top3": 0.6}
NO_ADVICE = {"forecaster": "0123456789ab", "band": [0.1, 0.6], "levels": []}
CURVES = [{"epoch": 1, **EPOCH}, {"epoch": 2, **EPOCH}]


def accuracy(top1, moves):
    return {"top1": top1, "top3": 0.8, "random": 0.1, "moves": moves}


@pytest.fixture(scope="module")
def study():
    rates, simulation = noisy_study([*PLAYED, "draft"])
    rates = rates[:-1]
    simulations = {"bot": {"main": simulation}, "<i>": {"main": simulation.assign(won=False)}}
    facts, params = facts_of([*PLAYED, "draft"]), CalibrationParams()
    return Findings(
        synthetic=True,
        rates=rates,
        evaluation=evaluate_forecasts(rates, hold_out_last(PLAYED, 8), simulations, facts, params),
        pass_rate={"until_first_win": True, "first_day": None},
        accuracy={"net": {"main": {"test": accuracy(0.5, 10), "unseen": accuracy(0.4, 10)}}},
        curves={"net": CURVES},
        seconds={"bot": 2.0},
    )


def stored(study):
    """The metrics and the details, as `evaluate` writes them and `report` reads them."""
    metrics = study.metrics() | {"skipped": {"mcts": "the game cannot be copied"}}
    details = study.details() | {"name": "<u>study", "game": "countdown"}
    return json.loads(json.dumps([metrics, details], allow_nan=False))


class Page(HTMLParser):
    def __init__(self, study, folder, advice=NO_ADVICE, **rest):
        super().__init__()
        self.tags, self.texts, self.scripts = [], [], []
        write_report(folder / "report.html", *stored(study), advice, **rest)
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if data.strip():
            (self.scripts if self.cdata_elem == "script" else self.texts).append(data.strip())


@pytest.fixture(scope="module")
def page(study, tmp_path_factory):
    return Page(study, tmp_path_factory.mktemp("report"))


@pytest.mark.parametrize("helps", [True, False])
def test_the_headline_says_when_simulation_added_nothing(tmp_path, helps):
    rates, simulation = noisy_study(PLAYED)
    odds = list(rates["rate"] / (1 - rates["rate"]))
    facts = facts_of(PLAYED, size=[1] * 30 if helps else odds)
    params, splits = CalibrationParams(baseline_features=["size"]), hold_out_last(PLAYED, 15)
    evaluation = evaluate_forecasts(rates, splits, {"bot": {"main": simulation}}, facts, params)
    found = Findings(evaluation, rates, synthetic=True)
    assert found.metrics()["best_baseline"]["simulation_helps"] == helps
    text = " ".join(Page(found, tmp_path).texts)
    assert ("added nothing: the forecast is no better than the level’s size" in text) != helps


def test_the_report_shows_every_unseen_level(study, page):
    sections = [attributes["id"] for tag, attributes in page.tags if tag == "section"]
    assert sections == ["advice", "trust", "agents", "data"]
    forecasts = study.evaluation.forecaster.forecasts
    assert set(forecasts["level"]) == {*PLAYED[-8:], "draft"}
    for row in forecasts.itertuples():
        assert page.texts[page.texts.index(row.level) + 1] == f"{row.rate:.1%}"


def test_the_report_gives_speeds_and_skipped_agents(page):
    assert "62,000" in page.texts  # 31 levels × 200 attempts × 20 moves in 2 seconds
    assert ": the game cannot be copied" in page.texts
    assert not {"nan", "nan%", "None", "<NA>"} & set(" ".join(page.texts).split())


def test_the_report_needs_no_network(page):
    links = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert set(links) <= {f"#{a['id']}" for _, a in page.tags if "id" in a}
    assert sum("plotly.js v" in script for script in page.scripts) == 1


def test_an_extra_comes_with_its_command_and_is_linked_once_built(study, tmp_path):
    (tmp_path / "adapt").mkdir()
    (tmp_path / "adapt/adapt.html").touch()
    page = Page(study, tmp_path, results=tmp_path)
    assert "snakemake --cores all dqn" in page.texts
    assert [a["href"] for _, a in page.tags if "/" in a.get("href", "")] == ["adapt/adapt.html"]


def test_a_page_says_when_and_from_what_it_was_built(page):
    stamp = r"\d{4}-\d\d-\d\d · levelcast \d\S+( · commit \w+)? · forecaster 0123456789ab"
    assert re.search(stamp, " ".join(page.texts))


def test_the_report_opens_on_the_levels_to_fix_and_how_far_to_trust_that(study, tmp_path):
    row = {"level": MARKUP, "rate": 0.0002, "low": 0.0001, "high": 0.12, "warnings": []}
    (row,) = outside([row], (0.1, 0.6))
    row |= {
        "board": {"board": [["<i>", "7"], ["."]], "layers": {"pile": [[3]]}, "labels": None},
        "losses": {"jelly_goal": 0.9, "bomb": 0.1},
        "moves": 20,
        "suggestion": {"moves": 26, "rate": 0.22, "low": 0.18, "high": 0.27},
    }
    page = Page(study, tmp_path, NO_ADVICE | {"levels": [row]})
    first = " ".join(" ".join(page.texts).split()).partition("Every unreleased level")[0]
    for words in (
        "1 of 1 unreleased level is outside the target pass rate of 10–60%",
        f"{100 * study.evaluation.forecaster.scores.mae:.1f} points on average",
        f"<i> 7 {MARKUP} Probably too hard: <0.1% pass Range <0.1% – 12%, partly in the target",
        "90% of losses: out of moves, short of the jelly goal",
        "Try 26 moves, not 20: 22% pass (18% – 27%)",
    ):
        assert words in first


def test_an_easy_level_shows_no_losses_and_is_not_rounded_into_the_band(study, tmp_path):
    row = {"level": "a", "rate": 0.66, "low": 0.603, "high": 0.71, "warnings": []}
    (row,) = outside([row], (0.1, 0.6))
    row |= {"board": None, "losses": {"bomb": 1.0}, "moves": None, "suggestion": None}
    text = " ".join(" ".join(Page(study, tmp_path, NO_ADVICE | {"levels": [row]}).texts).split())
    assert "Too easy: 66% pass Range 60.3% – 71%, all outside the target Edit the level" in text


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"warnings": ["cannot be won: no exit"]}, "It cannot be won: no exit."),
        (
            {"warnings": [FirstPlayers(1, 90, 9).note], "provisional": True},
            "Provisional: updated by 9 players so far.",
        ),
        (
            {"warnings": [], "rate_without_players": 0.3},
            "Only its first players show this. Without them the forecast is 30%",
        ),
    ],
)
def test_a_proof_or_first_players_are_not_called_doubts(study, tmp_path, more, words):
    (row,) = outside([{"level": "a", "rate": 0.0, "low": 0.0, "high": 0.0, **more}], (0.1, 0.6))
    row |= {"board": None, "losses": {}, "moves": 20, "suggestion": None}
    text = " ".join(Page(study, tmp_path, NO_ADVICE | {"levels": [row]}).texts)
    assert words in text
    assert "Less certain" not in text


def test_a_board_comes_with_a_key_to_its_marks():
    layers = {"kind": [[8, 8, 12, 0]], "jelly": [[0, 0, 0, 1]]}
    board = {"board": [["F1", "F3", "@", "."]], "layers": layers, "labels": None}
    assert board_key(tiles("match3", board)) == "1, 3 = frosting; @ = swirl; pink = jelly"


def test_a_network_comes_with_its_agents_and_whose_moves_it_was_scored_on(study, tmp_path):
    agents = {"bot": {"network": "net"}, "<i>": {"kind": "random"}}
    params = {"networks": {"net": {"players": "best"}}, "agents": agents}
    assert "net|bot|the best quarter" in "|".join(Page(study, tmp_path, params=params).texts)


def test_an_agent_that_is_also_a_baseline_is_shown_once(tmp_path):
    rates, simulation = noisy_study(PLAYED)
    arguments = hold_out_last(PLAYED, 8), {"greedy": {"main": simulation}}, facts_of(PLAYED)
    found = evaluate_forecasts(rates, *arguments, CalibrationParams(), baseline_agents=["greedy"])
    assert "baseline-greedy" in found.results
    texts = Page(Findings(found, rates, synthetic=False), tmp_path).texts
    assert {"greedy", "baseline-mean", "baseline-greedy"} - set(texts) == {"baseline-greedy"}


def test_a_plot_has_room_for_the_name_of_each_of_many_levels():
    names = [f"level{number}" for number in range(499)] + ["a" * 200 + "-last"]
    rates = {"rate": 0.3, "low": 0.2, "high": 0.4, "observed": 0.3}
    layout = forecast_figure([{"level": name, **rates} for name in names]).layout
    assert list(layout.xaxis.ticktext) == [*names[:-1], "aaaaaaaaaaaa…aaaaaa-last"]
    assert layout.meta["least_width"] > 500 * layout.xaxis.tickfont.size


def test_names_stay_text(page):
    assert MARKUP in page.texts
    assert not {"i", "u"} & {tag for tag, _ in page.tags}
    plots = [json.loads(script) for script in page.scripts[:-2]]
    assert '&lt;a href=\\"x\\"&gt;&amp;amp;' in json.dumps(plots[0]["data"])
    assert not any(tag in json.dumps(plots) for tag in ("<a ", "<script", "<i>"))


def test_only_synthetic_players_are_called_so(study, page, tmp_path):
    assert "The players in this study are synthetic." in page.texts
    real = Page(replace(study, synthetic=False), tmp_path)
    assert "synthetic" not in " ".join(real.texts).lower()


def review_of(level):
    scores = {"mae": 0.042, "mae_low": 0.03, "mae_high": 0.05, "levels": 2, "coverage": 0.5}
    scores |= {"interval_width": 0.2, "interval_score": 0.3, "bias": -0.011}
    run, estimate = {"entry": "0001-ab", "made": "2025-03-03"}, {"rate": 0.4, "low": 0, "high": 0.5}
    row = {"level": level, "version": "v", "observed": 0.777, "attempts": 9, "covered": False}
    return {
        "recorded": True,
        "ledger": {
            "counts": {"waiting": 3, "withdrawn": 0},
            "scores": scores,
            "too_narrow": False,
            "entries": [run | scores],
            "forecasts": [run | estimate | row | {"redefined": False}],
        },
        "comparison": run
        | {"lack": None, "new": scores, "previous": scores | {"mae": 0.012}, "notes": []}
        | {"gain": {"points": -0.03, "low": -0.05, "high": -0.01}}
        | {"forecasts": [row | {"new": estimate, "previous": estimate}]},
    }


def test_the_report_shows_the_review_and_the_faults_as_text(study, tmp_path):
    level = "<u>new</u>"
    fault = {"kind": "k", "title": "<i>Repeats</i>", "count": 1234, "of": 5000, "share": 0.2468}
    page = Page(study, tmp_path, review=review_of(level), faults=[fault])
    assert page.texts.count(level) == 2
    assert {"4.2 points", "−1.1 points", "77.7%", "1.2"} <= set(page.texts)
    assert any("worse than the previous one" in text for text in page.texts)
    start = page.texts.index(fault["title"])
    assert page.texts[start + 1 : start + 4] == ["1,234", "5,000", "24.68%"]
    assert ("a", {"href": "data/tables/quality.html"}) in page.tags
    assert not {"i", "u"} & {tag for tag, _ in page.tags}


def test_an_old_version_without_players_is_not_shown_as_coming(study, page, tmp_path):
    assert "draft" in page.texts
    assert "draft" not in Page(replace(study, retired=["draft"]), tmp_path).texts


def test_the_metrics_hold_no_timings(study):
    assert replace(study, seconds={"bot": 3.0}).metrics() == study.metrics()


def test_only_the_report_depends_on_a_template_and_it_fits_nothing():
    for function in ("calibrate:evaluate", "calibrate:save_forecaster", "report:review"):
        assert not any(
            "templates" in file for file in digest_code(f"levelcast.pipeline.{function}")
        )
    files = digest_code("levelcast.pipeline.report:report")
    assert "reports/templates/report.css" in files
    assert not {"forecast/regression.py", "forecast/scores.py"} & set(files)


def test_metrics_agree_with_the_table_of_forecasts(study):
    metrics, _ = stored(study)
    assert (metrics["players"], metrics["default"]) == ("synthetic", "forecaster")
    assert metrics["policy"]["net"]["top1"] == 0.4
    table = study.forecasts()
    errors = (table["rate"] - table["observed"]).abs().groupby(table["model"]).mean()
    maes = {name: scores["mae"] for name, scores in metrics["forecast"].items()}
    assert maes == pytest.approx(errors.to_dict(), abs=1e-5)
    assert len(table) == 8 * 5


def test_accuracy_is_pooled_over_the_moves_of_all_folds():
    folds = {"fold0": {"unseen": accuracy(0.2, 300)}, "fold1": {"unseen": accuracy(0.6, 100)}}
    main = {"main": {"test": accuracy(0.7, 50)}}
    pooled = policy_metrics(folds | main)
    assert (pooled["top1"], pooled["test_top1"]) == pytest.approx((0.3, 0.7))
    alone = policy_metrics(main)
    assert (alone["top1"], alone["measured_on"]) == (pytest.approx(0.7), "test")


def test_the_plot_shows_the_intervals(study):
    forecasts = study.evaluation.forecaster.forecasts.dropna().sort_values("rate")
    predicted, _, observed = forecast_figure(study.evaluation.forecaster.forecasts).data
    assert list(observed.y) == list(forecasts["observed"])
    tops = [rate + above for rate, above in zip(predicted.y, predicted.error_y.array, strict=True)]
    assert tops == pytest.approx(list(forecasts["high"]))


def test_the_smallest_study_has_a_report_and_no_nan(tmp_path):
    nothing = dict.fromkeys("abc", 0)
    rates, simulations = players_table(nothing), {"bot": {"main": simulation_table(nothing)}}
    splits = hold_out_last(list("abc"), 1)
    evaluation = evaluate_forecasts(
        rates, splits, simulations, facts_of("abc"), CalibrationParams()
    )
    study = Findings(evaluation, rates, synthetic=False)
    assert stored(study)[0]["forecast"]["bot"]["r2"] is None
    texts = Page(study, tmp_path).texts
    assert any("no better than guessing" in text for text in texts)
    assert not {"nan", "nan%", "None", "<NA>"} & set(" ".join(texts).split())
