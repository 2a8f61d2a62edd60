"""Lora's experiment: fit skill classifiers, judge them, and measure what help does."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import stats
from sklearn.metrics import homogeneity_score

from levelcast.adapt.skill import RATES, TIERS, CaseKind, SkillHelp, SkillModel, elbow_curve
from levelcast.adapt.tetris import (
    GAMES,
    HELPED_GAMES,
    Tetris,
    TetrisRecord,
    columns_of,
    stack_is_high,
)
from levelcast.adapt.tetris_bot import (
    NET_TIMING,
    Player,
    draw_players,
    final_score,
    fit_to_games,
    play,
)
from levelcast.adapt.tetris_rules import FEATURES, PAPER_NUMBERS, PLACING_NUMBERS, TOP_CELLS
from levelcast.core.errors import LevelcastError
from levelcast.experiments.adaptive.plan import TetrisParams
from levelcast.forecast.scores import Estimate, mean_score, paired_ratio, ratio_terms

SHIPPED = "timing"
CLASSIFIERS: dict[str, tuple[Sequence[str], CaseKind]] = {
    SHIPPED: (NET_TIMING, "mean"),
    "placing": (PLACING_NUMBERS, "mean"),
    "paper": (PAPER_NUMBERS + TOP_CELLS, "joined"),
}
PHASES = ("early", "middle", "late")
UNCLASSIFIED = "never"
LONG_WAIT, CHANGE_AT = 100, 30  # pieces
FEWEST_HUMAN_GAMES = 10

_ROW, _ROTATION = FEATURES.index("row"), FEATURES.index("rotation")
_RATE_OF = dict(zip(TIERS, RATES, strict=True))
_WITH_HELP = np.isin(GAMES, HELPED_GAMES)
_OUTCOME = np.dtype([(name, float) for name in ("score", "pieces", "offered", "chosen", "rate")])

Games = Sequence[np.ndarray]  # as traces
Verdict = tuple[str, int]


def run_experiment(params: TetrisParams, *, seed: int, records_folder: Path) -> dict[str, Any]:
    """The findings, as JSON data. The folder of human records need not exist."""
    records, faults = TetrisRecord.read_folder(records_folder)
    if params.fit_to == "people":
        past = _human_traces(records, records_folder)
    else:
        fitting = draw_players(seed, "fitting", params.fitting_players)
        past = [player.play(game).trace() for player in fitting for game in range(params.games)]
    models = {name: fit_to_games(past, *cases, seed=seed) for name, cases in CLASSIFIERS.items()}

    players = draw_players(seed, "held-out", params.players)
    unhelped, judged = _play_unhelped(players, params.games, models)
    findings = {
        "params": params.model_dump(mode="json"),
        "model": models[SHIPPED].to_json(),
        "past_scores": sorted(map(final_score, past)),
        "classifiers": {
            name: {
                "elbow": _elbow(model, past, seed),
                "clusters": describe_clusters(model, past),
                **judged[name],
            }
            for name, model in models.items()
        },
        "crossed": judge_crossed(models[SHIPPED], params, seed),
        "arms": compare_arms({"none": unhelped, **_play_helped(players, models, params)}),
        "changes": follow_changes(models[SHIPPED], params, seed),
        "people": summarise_records(records, models[SHIPPED]) | {"faults": faults},
    }
    return {"metrics": _metrics(findings), **findings}


def _metrics(findings: dict[str, Any]) -> dict[str, float]:
    classifiers, arms = findings["classifiers"], findings["arms"]
    ours = classifiers[SHIPPED]
    estimates = {
        "tier_accuracy": ours["accuracy"],
        "gap_less_blind": arms["skill"]["less"]["blind"]["ratio"],
        "gap_less_blind_by_game": arms["skill"]["less"]["blind_by_game"]["ratio"],
    }
    ends = {"value": "", "low": "_low", "high": "_high"}
    return {
        **{name + ends[end]: each[end] for name, each in estimates.items() for end in ends},
        **{
            f"tier_accuracy_{name}": classifier["accuracy"]["value"]
            for name, classifier in classifiers.items()
            if name != SHIPPED
        },
        "never_classified": ours["never_classified"],
        "explained_by_tier": ours["explained"]["by_tier"],
        "explained_by_phase": ours["explained"]["by_phase"],
        **{f"gap_{name}": arm["gap"]["ratio"]["value"] for name, arm in arms.items()},
        **{
            f"{tier}_times_unhelped": arms["skill"]["tiers"][tier]["times_unhelped"]["value"]
            for tier in TIERS
        },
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
    if not game.verdicts:
        return game.score, game.pieces, 0, 0, 0
    classified_at, tier = game.verdicts[0]
    return game.score, game.pieces, game.pieces - classified_at, len(game.chosen), _RATE_OF[tier]


def _play_unhelped(
    players: Sequence[Player], games: int, models: Mapping[str, SkillModel]
) -> tuple[Arm, dict[str, dict[str, Any]]]:
    """Help starts only at the verdict, so one unhelped game shows every classifier's verdict."""
    outcomes, first_games = [], []
    verdicts: dict[str, list[list[Verdict]]] = {name: [] for name in models}
    for player in players:
        played = [player.play(number) for number in range(games)]
        traces = [game.trace() for game in played]
        outcomes.append([outcome_of(game) for game in played])
        first_games.append(traces[0])
        for name, model in models.items():
            verdicts[name].append([first_verdict(model, trace) for trace in traces])
    tiers = [player.tier for player in players]
    judged = {name: judge(tiers, found) for name, found in verdicts.items()}
    for name, model in models.items():
        judged[name]["explained"] = skill_or_phase(model, tiers, first_games)
    return Arm.of(players, outcomes), judged


def _play_helped(
    players: Sequence[Player], models: Mapping[str, SkillModel], params: TetrisParams
) -> dict[str, Arm]:
    def arm(model: SkillModel = models[SHIPPED], **options: Any) -> Arm:
        played = [
            [outcome_of(player.play(number, model, **options)) for number in range(params.games)]
            for player in players
        ]
        return Arm.of(players, played)

    skill = arm()
    return {
        # Blind help starts at the verdict too, and ignores what the verdict is.
        "blind": arm(rates=[skill.share_chosen()] * len(TIERS)),
        "blind_by_game": arm(rates=[float(skill.outcomes["rate"].mean())] * len(TIERS)),
        "skill": skill,
        "reclassify": arm(reclassify=params.reclassify),
        "current_board": arm(look_ahead=False),
        "paper": arm(models["paper"], look_ahead=False),
    }


def compare_arms(arms: Mapping[str, Arm]) -> dict[str, Any]:
    """Each arm beside `none`, and its gap less that of each blind arm."""
    gaps = {name: arm.gaps() for name, arm in arms.items()}
    return {
        name: {
            "chosen": arm.share_chosen(),
            "tiers": {tier: _effect(arm, arms["none"], tier) for tier in TIERS},
            "gap": {measure: mean_score(values) for measure, values in gaps[name].items()},
            "less": {
                blind: {
                    measure: mean_score(values - gaps[blind][measure])
                    for measure, values in gaps[name].items()
                }
                for blind in ("blind", "blind_by_game")
            },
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


# How well a classifier names players' tiers, and whether it sees skill or the game's phase.


def first_verdict(model: SkillModel, trace: np.ndarray) -> Verdict:
    """The tier that help would have named in this game, and after how many pieces."""
    follower, columns = SkillHelp(model), columns_of(model.features)
    for placed, step in enumerate(trace[:-1], 1):  # nothing is dealt after the last piece
        follower.observe(step[columns].tolist(), ready=stack_is_high(step))
        if follower.tier:
            return follower.tier, placed
    return UNCLASSIFIED, len(trace)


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
                "long_waits": float(np.mean(waits[truth == tier] > LONG_WAIT)),
            }
            for tier in TIERS
        },
    }


def skill_or_phase(model: SkillModel, tiers: Sequence[str], games: Games) -> dict[str, Any]:
    """How much of a case's cluster the player's tier explains, and how much the phase does.

    Each game gives the case at the middle of each of its thirds. Tier and phase are then
    independent, though experts' games are the longest.
    """
    columns, cases = columns_of(model.features), []
    for tier, trace in zip(tiers, games, strict=True):
        for third, phase in enumerate(PHASES if len(trace) >= model.steps else ()):
            start = (len(trace) - model.steps) * (2 * third + 1) // (2 * len(PHASES))
            [vote] = model.votes(trace[start : start + model.steps, columns].tolist())
            cases.append((model.tiers[vote], tier, phase))
    cluster, of_tier, of_phase = np.array(cases).T
    varies = len(set(cluster)) > 1  # or scikit-learn would call it wholly explained
    return {
        "by_tier": float(homogeneity_score(cluster, of_tier)) * varies,
        "by_phase": float(homogeneity_score(cluster, of_phase)) * varies,
        "clusters": {
            tier: {
                phase: _shares(cluster[(of_tier == tier) & (of_phase == phase)], TIERS)
                for phase in PHASES
            }
            for tier in TIERS
        },
    }


def describe_clusters(model: SkillModel, games: Games) -> dict[str, Any]:
    """The paper's table 1 and figure 4. A case's score is the final score of its game."""
    columns, found = columns_of(model.features), []
    for trace in games:
        for number, vote in enumerate(model.votes(trace[:, columns].tolist())):
            steps = trace[number * model.stride :][: model.steps]
            turned = np.mean(steps[:, _ROTATION] != 0)
            found.append((vote, final_score(trace), steps[:, _ROW].mean(), turned))
    votes, scores, rows, turns = np.array(found).T
    members = {tier: votes == index for index, tier in enumerate(model.tiers)}
    return {
        tier: {
            "cases": float(own.mean()),
            "score_quantiles": np.quantile(scores[own], [0, 0.25, 0.5, 0.75, 1]).tolist(),
            "row": float(rows[own].mean()),
            "rotated": float(turns[own].mean()),
        }
        for tier, own in members.items()
        if own.any()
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


def _elbow(model: SkillModel, games: Games, seed: int) -> list[list[float]]:
    curve = elbow_curve(model, [trace[:, columns_of(model.features)] for trace in games], seed)
    return list(map(list, curve.items()))


# Newbies and experts who take over from each other in mid-game, or swap their speeds.


def follow_changes(model: SkillModel, params: TetrisParams, seed: int) -> list[dict[str, Any]]:
    """Classifying once against classifying again, when the second of a pair takes over."""
    findings = []
    for firsts, seconds in _opposites(seed, "changing", params.changing_players):
        found: dict[str, Any] = {"before": firsts[0].tier, "after": seconds[0].tier}
        for way, reclassify in (("once", None), ("again", params.reclassify)):
            right, scores = np.empty((2, len(firsts), params.games))
            for pair, number in np.ndindex(right.shape):
                game = Tetris(firsts[pair].game_seed(number), model, reclassify=reclassify)
                play(game, firsts[pair].traits, until=CHANGE_AT)
                play(game, seconds[pair].traits)
                right[pair, number] = share_under(game, found["after"], CHANGE_AT)
                scores[pair, number] = game.score
            found[way] = {"right": share_of(right.mean(1)), "score": mean_score(scores.mean(1))}
        findings.append(found)
    return findings


def share_under(game: Tetris, tier: str, start: int) -> float:
    """The share of the pieces from `start` on that were played while the verdict was `tier`."""
    right = np.zeros(game.pieces, bool)
    for placed, named in game.verdicts:
        right[placed:] = named == tier
    return float(right[start:].mean()) if game.pieces > start else 0.0


def judge_crossed(model: SkillModel, params: TetrisParams, seed: int) -> list[dict[str, Any]]:
    """The verdicts on players whose speed belies their skill. Each plays one game."""
    findings = []
    for players, others in _opposites(seed, "crossed", params.changing_players):
        games = [player.play(0) for player in map(_at_speed_of, players, others)]
        verdicts = np.array([first_verdict(model, game.trace())[0] for game in games])
        score = float(np.mean([game.score for game in games]))
        tiers = {"skill": players[0].tier, "speed": others[0].tier}
        findings.append({**tiers, "score": score, "named": _shares(verdicts, TIERS)})
    return findings


def _at_speed_of(player: Player, other: Player) -> Player:
    traits = player.traits._replace(reaction=other.traits.reaction, key_gap=other.traits.key_gap)
    return replace(player, traits=traits)


def _opposites(seed: int, group: str, count: int) -> list[tuple[list[Player], list[Player]]]:
    """Newbies with experts, and then the same players the other way round."""
    everyone = draw_players(seed, group, count)
    newbies, experts = everyone[:count], everyone[-count:]
    return [(newbies, experts), (experts, newbies)]


# What human records and their ratings say: the paper's figures 5 to 7.


def summarise_records(records: Sequence[TetrisRecord], model: SkillModel) -> dict[str, Any]:
    """Nobody is named, so that the findings can be shared."""
    verdicts = Counter(first_verdict(model, record.trace())[0] for record in records)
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
