# Real players' solve rates on 1,362 puzzles, with no moves. docs/results.md credits the data.
# The game is a class of the kind that a studio writes (docs/own-game.md).
study: game-of-24
game: twenty_four
games:
  twenty_four:
    kind: class
    source: examples/python_class/game/published.py:PublishedTwentyFour
data:
  source: import
  folder: data/raw/game-of-24
  download:
    url: https://raw.githubusercontent.com/princeton-nlp/tree-of-thought-llm/ab400345c5ea39d28ea6d7d3be0e417b11113c87/src/tot/data/24/24.csv
    sha256: b9f12b3e36d987a3c714c4cef17d89a137d7c59da26532fcfb93b4821d8111b5
splits:
  folds: 10
  cross_fit: false  # the planner's few weights cannot memorise so many levels
