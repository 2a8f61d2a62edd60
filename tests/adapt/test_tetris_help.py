import numpy as np
import pytest

from levelcast.adapt.skill import TIERS
from levelcast.adapt.tetris import Tetris, judged
from levelcast.adapt.tetris_bot import default_model, draw_player, draw_players, play
from levelcast.adapt.tetris_rules import FEATURES, Key
from levelcast.core.errors import LevelcastError
from levelcast.experiments.adaptive.tetris import verdict_on

pytestmark = pytest.mark.xdist_group("tetris")

NEWBIE, EXPERT = draw_player("one", "newbie"), draw_player("another", "expert")


def column(game, name):
    return game.trace()[:, FEATURES.index(name)]


@pytest.mark.parametrize("player", draw_players(7, "test", 3), ids=lambda player: player.name)
def test_the_verdict_in_play_is_that_on_the_trace(player):
    helped, plain = player.play(0, default_model()), player.play(0)
    due, tier = helped.verdicts[0]
    assert verdict_on(default_model(), judged(plain.trace())[:due]) == (tier, due)
    assert np.array_equal(helped.trace()[:due], plain.trace()[:due])
    assert all(row > due for row in helped.chosen)


def test_help_changes_only_the_pieces_that_it_chose():
    helped, plain = EXPERT.play(0, default_model(), rates=[0.5] * 3), EXPERT.play(0)
    both = min(helped.pieces, plain.pieces)
    changed = np.flatnonzero(column(helped, "piece")[:both] != column(plain, "piece")[:both])
    assert len(changed)
    assert set(changed) <= set(helped.chosen)


@pytest.mark.parametrize("look_ahead", [True, False])
def test_a_chosen_piece_is_one_of_the_three_best(look_ahead):
    game = Tetris(1, default_model(), rates=[1] * 3, look_ahead=look_ahead)
    better = []
    while not game.over:
        if game.tier:
            merits = game.piece_merits(look_ahead=look_ahead)
            chosen = merits["IOTSZJL".index(game.frame()["next"])]
            better.append(sum(merit > chosen for merit in merits))
        play(game, NEWBIE.traits, until=game.pieces + 1)
    assert set(better) == {0, 1, 2}


def test_the_frame_does_not_show_that_help_is_on():
    helped, plain = NEWBIE.play(0, default_model(), rates=[0] * 3), NEWBIE.play(0)
    assert helped.tier
    assert helped.frame() == plain.frame()


def test_the_verdict_follows_a_new_player():
    game = Tetris(2, default_model())
    play(game, NEWBIE.traits, until=30)
    first = game.tier
    play(game, EXPERT.traits, until=130)
    assert (first, game.tier) == ("newbie", "expert")


@pytest.mark.parametrize("player", [NEWBIE, EXPERT], ids=["newbie", "expert"])
def test_the_same_placements_get_the_same_verdicts_at_any_speed(player):
    fast, slow = Tetris(3, default_model()), Tetris(3, default_model())
    play(fast, player.traits._replace(reaction=5, key_gap=3), until=30)
    play(slow, player.traits._replace(reaction=60, key_gap=15), until=30)
    assert fast.frame()["board"] == slow.frame()["board"]
    assert column(slow, "last_key").sum() > 4 * column(fast, "last_key").sum()
    assert fast.verdicts == slow.verdicts != []


def test_dropping_every_piece_at_once_does_not_pass_for_skill():
    games = [Tetris(seed, default_model()) for seed in range(10)]
    for game in games:
        game.advance(([0] * 8 + [Key.HARD_DROP]) * 20)
    tiers = [game.tier for game in games]
    assert "expert" not in tiers
    assert tiers.count("newbie") >= 5


def test_a_model_of_another_game_is_refused():
    other = default_model().model_copy(update={"features": ("first_key", "swaps")})
    with pytest.raises(LevelcastError, match="no feature 'swaps'"):
        Tetris(0, other)


def test_each_tier_outscores_the_one_below():
    players = draw_players(7, "test", 10)
    newbies, average, experts = (
        np.mean([player.play(0).score for player in players if player.tier == tier])
        for tier in TIERS
    )
    assert 1.5 * newbies < average < experts / 1.5


def test_held_out_players_share_no_traits_or_pieces_with_those_fitted_to():
    players = draw_players(0, "fitting", 5) + draw_players(0, "held-out", 5)
    assert len({player.traits for player in players}) == 30
    assert len({player.game_seed(game) for player in players for game in (0, 1)}) == 60
