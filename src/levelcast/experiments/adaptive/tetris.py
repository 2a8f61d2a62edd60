"""Lora's experiment: fit skill classifiers, judge them, and measure what help does."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import stats

from levelcast.adapt.skill import TIERS, CaseKind, ClusterModel, SkillModel, fit_skill_model
from levelcast.adapt.skill_help import SkillHelp
from levelcast.adapt.tetris import GAMES, HELPED_GAMES, Tetris, TetrisRecord, columns_of, judged
from levelcast.adapt.tetris_bot import Player, draw_players, final_score, fit_to_games, play
from levelcast.adapt.tetris_rules import PAPER_NUMBERS, PLACING_NUMBERS, TOP_CELLS
from levelcast.core.errors import LevelcastError
from levelcast.experiments.adaptive.plan import TetrisParams
from levelcast.forecast.scores import Estimate, mean_score, paired_ratio, ratio_terms

BASELINES: dict[str, tuple[Sequence[str], CaseKind]] = {
    "paper": (PAPER_NUMBERS + TOP_CELLS, "joined"),
    "placing": (PLACING_NUMBERS, "mean"),
    "speed": (("first_key", "last_key"), "mean"),
}
UNCLASSIFIED = "never"
JUDGED_AT, CHANGE_AT = 40, 30  # pieces
FEWEST_HUMAN_GAMES = 10

_WITH_HELP = np.isin(GAMES, HELPED_GAMES)
_OUTCOME = np.dtype([(name, float) for name in ("score", "pieces", "offered", "chosen")])

Verdict = tuple[str, int]


def run_experiment(params: TetrisParams, *, seed: int, records_folder: Path) -> dict[str, Any]:
    """The findings, as JSON data. The folder of human records need not exist."""
    records, faults = TetrisRecord.read_folder(records_folder)
    if params.fit_to == "people":
        past = _human_traces(records, records_folder)
    else:
        fitting = draw_players(seed, "fitting", params.fitting_players)
        past = [player.play(game).trace() for player in fitting for game in range(params.games)]
    past = list(map(judged, past))
    model, scores = fit_to_games(past), list(map(final_score, past))
    baselines = {}
    for name, (features, case) in BASELINES.items():
        traces = [game[:, columns_of(features)] for game in past]
        baselines[name] = fit_skill_model(traces, scores, features=features, case=case, seed=seed)
    models, paper = {"shortfall": model, **baselines}, baselines["paper"]

    players = draw_players(seed, "held-out", params.players)
    quickness = [-np.log(player.traits.reaction * player.traits.key_gap) for player in players]
    tiers = [TIERS.index(player.tier) for player in players]
    findings = {
        "params": params.model_dump(mode="json"),
        "model": model.to_json(),
        "past_scores": sorted(scores),
        "speed_correlation": float(np.corrcoef(quickness, tiers)[0, 1]),
        "classifiers": judge_models(models, players, params.games),
        "swapped": judge_models(models, swap_speeds(players), params.games),
        "arms": compare_arms(_play_arms(players, model, paper, params.games)),
        "changes": follow_changes({"shortfall": model, "placing": models["placing"]}, params, seed),
        "people": summarise_records(records, model) | {"faults": faults},
    }
    return {"metrics": _metrics(findings), **findings}


def _metrics(findings: dict[str, Any]) -> dict[str, float]:
    classifiers, arms = findings["classifiers"], findings["arms"]
    estimates = {
        "tier_accuracy": classifiers["shortfall"]["accuracy"],
        "tier_accuracy_swapped": findings["swapped"]["shortfall"]["accuracy"],
        "gap_less_blind": arms["skill"]["less_blind"]["ratio"],
    }
    ends = {"value": "", "low": "_low", "high": "_high"}
    gains = {tier: each["times_unhelped"] for tier, each in arms["skill"]["tiers"].items()}
    return {
        **{name + ends[end]: each[end] for name, each in estimates.items() for end in ends},
        **{f"tier_accuracy_{name}": classifiers[name]["accuracy"]["value"] for name in BASELINES},
        "never_classified": classifiers["shortfall"]["never_classified"],
        "speed_correlation": findings["speed_correlation"],
        **{f"gap_{name}": arm["gap"]["ratio"]["value"] for name, arm in arms.items()},
        **{f"{tier}_times_unhelped": gain["value"] for tier, gain in gains.items()},
        "people": findings["people"]["people"],
    }


# The same players on the same seeds, under each kind of help.


@dataclass(frozen=True)
class Arm:
    tiers: np.ndarray  # (players,) their true ones, of which each has as many
    outcomes: np.ndarray  # (players, games)

    @classmethod
    def of(cls, players: Sequence[Player], outcomes: Sequence[Sequence[tuple]]) -> Self:
        return cls(np.array([player.tier for player in players]), np.array(outcomes, _OUTCOME))

    def means(self, tier: str, measure: str = "score") -> np.ndarray:
        """One for each player of the tier."""
        return self.outcomes[measure][self.tiers == tier].mean(axis=1)

    def share_chosen(self, tier: str | None = None) -> float:
        """Of the pieces dealt after a verdict."""
        games = self.outcomes if tier is None else self.outcomes[self.tiers == tier]
        return float(games["chosen"].sum() / max(games["offered"].sum(), 1))

    def gaps(self) -> dict[str, np.ndarray]:
        """For each measure of the gap, values whose mean is that gap and errs as it does.

        Experts and newbies are independent, so any may be paired with any. The ratio is
        linearised, which lets two arms' ratios be subtracted player by player.
        """
        newbies, experts = self.means(TIERS[0]), self.means(TIERS[-1])
        return {"ratio": ratio_terms(experts, newbies), "difference": experts - newbies}


def outcome_of(game: Tetris) -> tuple[float, ...]:
    offered = game.pieces - game.verdicts[0][0] if game.verdicts else 0
    return game.score, game.pieces, offered, len(game.chosen)


def _play_arms(
    players: Sequence[Player], ours: SkillModel, paper: SkillModel, games: int
) -> dict[str, Arm]:
    def arm(model: SkillModel | None, **options: Any) -> Arm:
        played = ((each.play(n, model, **options) for n in range(games)) for each in players)
        return Arm.of(players, [list(map(outcome_of, own)) for own in played])

    skill = arm(ours)
    return {
        "none": arm(None),
        # Blind help starts at the verdict too, and ignores what the verdict is.
        "blind": arm(ours, rates=[skill.share_chosen()] * len(TIERS)),
        "skill": skill,
        "current_board": arm(ours, look_ahead=False),
        "paper": arm(paper, look_ahead=False),
    }


def compare_arms(arms: Mapping[str, Arm]) -> dict[str, Any]:
    """Each arm beside `none`, and its gap less that of `blind`."""
    blind = arms["blind"].gaps()
    return {
        name: {
            "chosen": arm.share_chosen(),
            "tiers": {tier: _effect(arm, arms["none"], tier) for tier in TIERS},
            "gap": {measure: mean_score(gap) for measure, gap in arm.gaps().items()},
            "less_blind": {key: mean_score(gap - blind[key]) for key, gap in arm.gaps().items()},
        }
        for name, arm in arms.items()
    }


def _effect(arm: Arm, unhelped: Arm, tier: str) -> dict[str, Any]:
    return {
        "score": mean_score(arm.means(tier)),
        "times_unhelped": paired_ratio(arm.means(tier), unhelped.means(tier)),
        "pieces": mean_score(arm.means(tier, "pieces")),
        "chosen": arm.share_chosen(tier),
    }


# How well a classifier names players' tiers.


def verdict_on(model: SkillModel, game: np.ndarray) -> Verdict:
    """The tier named after JUDGED_AT pieces, and the pieces that were placed before any verdict."""
    follower, columns, wait = SkillHelp(model), columns_of(model.features), 0
    for placed, step in enumerate(steps := game[:JUDGED_AT, columns].tolist(), 1):
        wait += follower.tier is None
        # Lora's vote is final, so it waits until it has seen as much as the others.
        follower.observe(step, ready=placed == len(steps) or not isinstance(model, ClusterModel))
    return follower.tier or UNCLASSIFIED, wait


def judge_models(
    models: Mapping[str, SkillModel], players: Sequence[Player], games: int
) -> dict[str, Any]:
    """On unhelped games, so that all see the same moves."""
    played = [[judged(each.play(n).trace()[:JUDGED_AT]) for n in range(games)] for each in players]
    tiers = [player.tier for player in players]
    return {
        name: judge(tiers, [[verdict_on(model, game) for game in own] for own in played])
        for name, model in models.items()
    }


def judge(tiers: Sequence[str], verdicts: Sequence[Sequence[Verdict]]) -> dict[str, Any]:
    """Each player has a true tier and a verdict for each game. To have none counts as wrong."""
    named = np.array([[tier for tier, _ in own] for own in verdicts])
    waits = np.array([[pieces for _, pieces in own] for own in verdicts])
    truth = np.array(tiers)
    return {
        "accuracy": share_of((named == truth[:, None]).mean(axis=1)),
        "never_classified": float(np.mean(named == UNCLASSIFIED)),
        "tiers": {
            tier: {
                "named": _shares(named[truth == tier], (*TIERS, UNCLASSIFIED)),
                "median_wait": float(np.median(waits[truth == tier])),
            }
            for tier in dict.fromkeys(tiers)
        },
    }


def share_of(shares: Sequence[float] | np.ndarray) -> Estimate:
    """The mean of the players' own shares, with an interval that stays between 0 and 1."""
    mean = mean_score(shares)
    if mean["value"] in (0, 1):  # no spread, which is not certainty
        count = len(shares)
        ends = stats.binomtest(int(mean["value"]) * count, count).proportion_ci(method="wilson")
        mean["low"], mean["high"] = map(float, ends)
    return Estimate(value=mean["value"], low=max(mean["low"], 0.0), high=min(mean["high"], 1.0))


def _shares(found: np.ndarray, names: Sequence[str]) -> dict[str, float]:
    return {name: int(np.sum(found == name)) / max(found.size, 1) for name in names}


# Newbies and experts who take over from each other in mid-game, or swap their speeds.


def follow_changes(
    models: Mapping[str, SkillModel], params: TetrisParams, seed: int
) -> list[dict[str, Any]]:
    """How far each model's verdict keeps up, when the second of a pair takes over."""
    everyone, findings = draw_players(seed, "changing", count := params.changing_players), []
    newbies, experts = everyone[:count], everyone[-count:]
    for firsts, seconds in ((newbies, experts), (experts, newbies)):
        found: dict[str, Any] = {"before": firsts[0].tier, "after": seconds[0].tier}
        for name, model in models.items():
            right = np.empty((len(firsts), params.games))
            for pair, number in np.ndindex(right.shape):
                game = Tetris(firsts[pair].game_seed(number), model, reclassify=params.reclassify)
                play(game, firsts[pair].traits, until=CHANGE_AT)
                play(game, seconds[pair].traits)
                right[pair, number] = share_under(game, found["after"], CHANGE_AT)
            found[name] = share_of(right.mean(axis=1))
        findings.append(found)
    return findings


def share_under(game: Tetris, tier: str, start: int) -> float:
    """The share of the pieces from `start` on that were played while the verdict was `tier`."""
    right = np.zeros(game.pieces, bool)
    for placed, named in game.verdicts:
        right[placed:] = named == tier
    return float(right[start:].mean()) if game.pieces > start else 0.0


def swap_speeds(players: Sequence[Player]) -> list[Player]:
    """The same speeds, dealt so that the worse a player judges, the faster they play."""
    speeds = sorted(((each.traits.reaction, each.traits.key_gap) for each in players), key=np.prod)
    worst_first = sorted(players, key=lambda player: -player.traits.misjudgement)
    return [
        replace(player, traits=player.traits._replace(reaction=reaction, key_gap=key_gap))
        for player, (reaction, key_gap) in zip(worst_first, speeds, strict=True)
    ]


# What human records and their ratings say: the paper's figures 5 to 7.


def summarise_records(records: Sequence[TetrisRecord], model: SkillModel) -> dict[str, Any]:
    """Nobody is named, so that the findings can be shared."""
    verdicts = Counter(verdict_on(model, judged(record.trace()))[0] for record in records)
    return {
        "people": len({record.participant for record in records}),
        "games": len(records),
        "verdicts": {tier: verdicts[tier] for tier in (*TIERS, UNCLASSIFIED)},
        "study": _blind_study(records),
    }


def _blind_study(records: Sequence[TetrisRecord]) -> dict[str, Any] | None:
    """Of those who rated all four games. A person who played it twice counts once.

    A game that was ended early counts with the score that it had, since leaving is an outcome too.
    """
    rated: dict[str, dict[int, list[tuple[int, ...]]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if record.number and record.rating and record.helped == (record.number in HELPED_GAMES):
            chosen = any(step.chosen for step in record.steps)
            rated[record.participant][record.number].append((record.score, record.rating, chosen))
    complete = [games for _, games in sorted(rated.items()) if len(games) == len(GAMES)]
    if not complete:
        return None
    table = np.array([[np.mean(games[number], axis=0) for number in GAMES] for games in complete])
    plain_score, plain_rating, _ = table[:, ~_WITH_HELP].mean(axis=1).T
    helped_score, helped_rating, really_helped = table[:, _WITH_HELP].mean(axis=1).T
    gains = (helped_rating - plain_rating).round(9)
    return {
        "people": len(complete),
        "scores": table[:, :, 0].mean(axis=0).tolist(),
        "ratings": {"plain": plain_rating.tolist(), "helped": helped_rating.tolist()},
        "better": int(np.sum(gains > 0)),
        "same": int(np.sum(gains == 0)),
        "worse": int(np.sum(gains < 0)),
        "really_helped": float(really_helped.mean()),  # a game can end before its verdict
        # A few equal ratings are likely, and their interval would have no width.
        "rating_gain": mean_score(gains) if np.ptp(gains) else None,
        "score_ratio": paired_ratio(helped_score, plain_score) if len(complete) > 1 else None,
    }


def _human_traces(records: Sequence[TetrisRecord], folder: Path) -> list[np.ndarray]:
    """Scores name the clusters, so a game that was helped or cut short would mislead."""
    usable = [each for each in records if each.finished and each.steps and not each.helped]
    if len(usable) < FEWEST_HUMAN_GAMES:
        raise LevelcastError(
            f"fitting needs {FEWEST_HUMAN_GAMES} games that were finished without help, "
            f"and there are {len(usable)}",
            file=folder,
            remedy="Add more records, or set `adapt.tetris.fit_to: simulated`",
        )
    return [record.trace() for record in usable]
