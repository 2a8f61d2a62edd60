# Real players at Rush Hour, cross-validated by level. docs/levels.md describes the data.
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
  # It sees only the moves' features, of which there are too many for the usual width.
  fast: {reach: null, width: 128, hidden: 64, learning_rate: 0.002}
  fast_best: null
  deep: null
agents:
  mcts: null
  cnn: {temperature: 1, gives_up: true}
  cnn_best: null
  deep_cnn: null
  cnn_sampled: null
players:
  fewest_levels: 5  # the median player met 20 of the 70
  cohorts: {played_share: 0.07}
  network: {reach: null}
  attempts: 100
forecast:
  baseline_features: [optimal]
