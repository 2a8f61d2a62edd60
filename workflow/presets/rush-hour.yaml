# Real players at Rush Hour, cross-validated by level. docs/levels.md describes the data.
# Each fold chooses for itself among the networks, the temperatures, and giving up or not.
study: rush-hour
game: rush_hour
data:
  source: import
  folder: data/raw/rush_hour
telemetry:
  until_first_win: false  # the study set some puzzles again after a win
splits:
  folds: 5
networks:
  fast: {reach: null}  # sees only the moves' features
  near: {architecture: fast, reach: 1}  # also sees the cells around a move
  fast_best: null
agents:
  mcts: null
  cnn: {temperature: 1}
  cnn_best: null
  cnn_sampled: null
  cnn_quits: {kind: imitation, network: fast, temperature: 1, gives_up: true}
  cnn_cool: {kind: imitation, network: fast, temperature: 0.8, gives_up: true}
  near_quits: {kind: imitation, network: near, temperature: 1, gives_up: true}
simulation:
  shards: 1
players:
  fewest_levels: 5  # the median player met 20 of the 70
  cohorts: {played_share: 0.07}
  network: {reach: null, max_epochs: 10}
  attempts: 500
forecast:
  baseline_features: [optimal]
