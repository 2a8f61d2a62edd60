# Real players at Rush Hour, cross-validated by level. docs/rush-hour.md describes the data.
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
  fast: {reach: null}  # the moves' features say enough, and there are few moves to learn from
  fast_best: null
agents:
  cnn: {temperature: 1}
  cnn_best: null
  cnn_sampled: null
simulation:
  shards: 1
forecast:
  baseline_features: [optimal]
