# The demo's rules, and Eisen's network too, at a size that only shows that they run.
study: smoke
synthetic:
  levels: 10
  unreleased: 2
  players: 60
  tracked_share: 1.0
splits:
  held_out: 0.3
  moves_per_level: {train: 100, validation: 20, test: 20}
networks:
  fast: {max_epochs: 2}
  fast_best: null
  deep: null
  eisen: {architecture: eisen, players: best, max_epochs: 1}
agents:
  random: {attempts: 20}
  greedy: {attempts: 20}
  mcts: {simulations: 4, attempts: 4}
  cnn: {attempts: 40}
  cnn_best: null
  deep_cnn: null
  cnn_sampled: {attempts: 20}
  planner: {attempts: 10}
  novice: null
  typical: null
  expert: null
  eisen: {kind: imitation, network: eisen, attempts: 2}
simulation:
  shards: 1
players:
  fewest_levels: 3
  cohorts: {count: 2, fewest_members: 5, significance: 1}  # too few levels to pass the test
  strategies: {percentiles: [5, 95], count: 2}
  demands: {levels: 2, steps: 3, attempts: 10}
  network: {max_epochs: 2, batch: 64}
  moves_per_level: {train: 100, validation: 20, test: 20}
  attempts: 10
thesis:
  architectures:
    relu_dense: {architecture: eisen, activation: relu, head: dense}
    fast: {architecture: fast}
  search: {moves_per_level: {train: 10, validation: 5, test: 5}, epochs: 1, learning_rate: [0.004]}
  quartile: {moves_per_level: {train: 50, validation: 10, test: 10}, epochs: 2, seeds: 2}
  agents: {mcts: mcts, all: cnn, best: eisen}
  attempts: [20, 40]
dqn:
  setting: {side: 6, moves: 5}
  boards: 20
  baselines:
    first: {kind: first}
    monte_carlo: {kind: monte_carlo}
    mcts: {kind: mcts, simulations: 4}
  networks:
    dqn: {architecture: fast, moves: 2000}
adapt:
  tetris: {fitting_players: 4, players: 4, changing_players: 2, games: 1}
  shooter: {players: 4, minutes: 1, minutes_around_change: 0.5}
  match3: {levels: 3, fitting_players: 24, players: 30, most_attempts: 4, moves: 10}
