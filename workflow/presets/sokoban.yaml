# Real players' pass rates on 442 Sokoban levels, with no moves. docs/results.md credits the data.
study: sokoban
game: sokoban
data:
  source: import
  folder: data/raw/sokoban
  download:
    url: https://raw.githubusercontent.com/cogtoolslab/fun-puzzles_cogsci25/00fb6e0d511f6dae6fb07dcb70fed1ddb6304710/data/study1/full_sokobanonline_df.csv
    sha256: c253647c1ce1df98dde566a71d176a76d0f79f5e06acce00ea25327f568d7372
splits:
  folds: 10
  cross_fit: false  # the planner's few weights cannot memorise so many levels
agents:
  greedy: null  # these two go round in circles, and take long about it
  mcts: null
