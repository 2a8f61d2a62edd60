import copy
import pickle

import numpy as np
import pytest
from own_games import example_game, example_levels
from pegs import Coins, Problem, Stack, Tower, distances_from, problem, successors

from levelcast import Ending
from levelcast.agents.planner import Planner, usual_weights
from levelcast.agents.simulation import simulate
from levelcast.games import capabilities
from levelcast.games.look_ahead import look, rules_of, with_kinds, with_look_ahead
from levelcast.games.outlook import FEATURES
from levelcast.games.registry import load_game
from levelcast.games.state_graph import DEAD, UNKNOWN

SEEDS = np.arange(20, dtype=np.uint64)


def wander(game, level, steps):
    batch, random = game.reset(level, SEEDS), np.random.default_rng(0)
    for _ in range(steps):
        yield batch, (moves := game.legal_moves(batch))
        game.step(batch, moves.pick(random.random(len(SEEDS))))


def test_distances_and_choices_are_those_of_a_plain_search():
    game, level = with_look_ahead(Tower()), problem("123//", "3/21/")
    truth = distances_from(level.target)
    for batch, moves in wander(game, level, 12):
        seen, _ = look(game, batch, moves)
        after = [
            successors(batch.own[r].pegs)[c] for r, c in zip(moves.owners, moves.codes, strict=True)
        ]
        assert seen.distance_after.tolist() == [truth[pegs] for pegs in after]
        assert seen.choices_after.tolist() == [
            len(successors(it)) * (truth[it] > 0) for it in after
        ]
    # The moves made are no part of a state, or there would be no end to them.
    assert len(game.searches.of(level).graph.keys) == len(truth) == 36


def test_it_remembers_where_an_attempt_has_been():
    game = with_look_ahead(Tower())
    batch = game.reset(problem("123//", "3/21/"), SEEDS[:1])
    for code in (1, 5):  # the top ball goes to the second peg, and then to the third
        game.step(batch, np.array([code], np.int32))
    moves = game.legal_moves(batch)
    _, recalled = look(game, batch, moves)
    assert moves.codes.tolist() == [1, 6, 7]
    assert recalled.revisits.tolist() == [0, 2, 1]
    assert recalled.piece_moved.tolist() == [0, 1, 1]


def test_progress_is_likeness_to_a_win_where_the_game_tells_none():
    game = with_look_ahead(Tower())
    batch = game.reset(problem("123//", "1/3/2"), SEEDS[:1])
    moves = game.legal_moves(batch)
    progress = dict(zip(moves.codes.tolist(), look(game, batch, moves)[0].progress, strict=True))
    assert progress[1] > progress[2]  # onto its own peg, rather than another ball's


def test_a_win_beyond_the_move_limit_is_no_win():
    searches = with_look_ahead(Tower()).searches
    found = [searches.of(problem("123//", "1/3/2", limit)).graph.distances[0] for limit in (1, 2)]
    assert found == [DEAD, 2]


def test_past_the_search_limit_each_move_is_still_tried():
    small, level = Tower(), problem("123//", "3/21/", 30)
    small.search_limit = 4
    cut, whole = with_look_ahead(small), with_look_ahead(Tower())
    assert cut.searches.of(level).graph.distances[0] == UNKNOWN
    for one, other in zip(wander(cut, level, 10), wander(whole, level, 10), strict=True):
        (ours, _), (truth, _) = look(cut, *one), look(whole, *other)
        assert ours.changed.tolist() == truth.changed.tolist()
        assert (ours.distance_after == 0).tolist() == (truth.distance_after == 0).tolist()


def test_it_never_sees_an_attempts_luck():
    game, level = with_look_ahead(Coins()), Problem("coins", (), (), 2)
    batch = game.reset(level, SEEDS)
    features = game.describe_moves(batch, game.legal_moves(batch)).reshape(len(SEEDS), -1)
    assert len({tuple(attempt.coins) for attempt in batch.own}) == 4
    assert (features == features[0]).all()
    played = simulate(game, level, Planner(game, usual_weights(game)), attempts=2000, seed=0)
    assert played["won"].mean() == pytest.approx(0.25, abs=0.03)


def test_a_sampled_step_is_the_same_whatever_the_attempts_luck():
    game = load_game("match3")
    level = game.score_attack(side=6, colours=4, moves=3, specials=False)
    twins = game.copy(game.reset(level, SEEDS[:1]), np.zeros(2, np.int64), SEEDS[1:3])
    seen, _ = look(game, twins, game.legal_moves(twins))
    first, second = np.split(seen.changed, 2)
    assert first.tolist() == second.tolist()
    assert first.min() >= 2


def test_the_game_of_24_has_one_way_through_3_3_8_8():
    game = example_game("python_class")
    graph = game.searches.of(game.load_level(example_levels("python_class")[1])).graph
    # 8 ÷ (3 − 8 ÷ 3)
    assert sorted(graph.distances[graph.distances >= 0]) == [0, 1, 2, 3]


def test_a_game_keeps_its_capabilities_and_gains_only_move_features():
    protocols = {each for needed in capabilities.USES.values() for each in needed}
    for game in (with_look_ahead(Tower()), load_game("rush_hour"), load_game("sokoban")):
        differ = {it for it in protocols if isinstance(game, it) != isinstance(rules_of(game), it)}
        assert differ <= {capabilities.MoveFeatures}


def test_a_network_may_take_either_kind_of_feature():
    game = load_game("rush_hour")
    assert with_kinds(game, "look_ahead").move_features == FEATURES
    assert with_kinds(game, "own").move_features == rules_of(game).move_features
    assert with_kinds(game, "all").move_features == game.move_features


def test_a_stored_search_serves_another_process(tmp_path):
    level, first, second = problem("123//", "3/21/"), *map(with_look_ahead, (Tower(), Tower()))
    first.searches.folder = second.searches.folder = tmp_path
    second.rules.search_limit = 0
    for ours, theirs in zip(*(it.searches.of(level).graph for it in (first, second)), strict=True):
        np.testing.assert_array_equal(ours, theirs)


class Timed(Stack):
    """The tower falls after the fourth move."""

    @property
    def ending(self):
        return Ending.HAZARD if self.made == 4 else super().ending


class Lucky(Stack):
    """The last move of a win fails in half of the attempts."""

    fails = False

    @property
    def ending(self):
        return Ending.HAZARD if self.fails and self.pegs == self.level.target else super().ending


def tower_of(kind):
    def reset(level, seeds):
        batch = [kind(level, level.start) for _ in seeds]
        for attempt, seed in zip(batch, seeds.tolist(), strict=True):
            attempt.fails = seed % 2
        return batch

    (game := Tower()).reset = reset
    return with_look_ahead(game)


def test_a_count_of_moves_that_the_rules_read_is_part_of_the_state():
    game, level = tower_of(Timed), problem("123//", "321//", 30)
    played = simulate(game, level, Planner(game, usual_weights(game)), attempts=50, seed=0)
    assert distances_from(level.start)[level.target] > 4
    assert (played["moves"].max(), played["won"].sum(), played["measure_winnable"][0]) == (4, 0, 0)


def test_luck_that_random_play_rarely_meets_is_still_found():
    game, level = tower_of(Lucky), problem("123//", "321//", 12)
    sure = usual_weights(game).model_copy(update={"patience": 1.0})
    sure.weights["closer"] = 20
    assert game.searches.of(level).probe.has_luck
    endings = simulate(game, level, Planner(game, sure), attempts=400, seed=0)["ending"]
    assert (endings == "won").sum() == pytest.approx((endings == "hazard").sum(), abs=60)


def test_a_copy_that_keeps_hidden_cards_is_not_used():
    class Copied(Coins):
        def copy(self, batch, rows, seeds):
            return [copy.deepcopy(batch[row]) for row in rows]

    Copied.playout = Copied.copy
    game, level = with_look_ahead(Copied()), Problem("coins", (), (), 6)
    played = simulate(game, level, Planner(game, usual_weights(game)), attempts=500, seed=0)
    assert played["won"].mean() < 3 / 2**6


def test_a_layer_may_be_left_out_and_a_property_may_raise():
    class Sparse(Tower):
        unfinished = property(lambda self: 1 / 0)

        def observe(self, batch):
            seen = super().observe(batch)
            seen.layers["target"][:] = 0
            if len(batch) % 2:
                del seen.layers["target"]
            return seen

    assert len(with_look_ahead(Sparse()).searches.of(problem("123//", "3/21/")).graph.keys) == 36


def test_a_game_can_go_to_another_process():
    view = with_kinds(load_game("rush_hour"), "own")
    assert pickle.loads(pickle.dumps(view)).move_features == view.move_features
