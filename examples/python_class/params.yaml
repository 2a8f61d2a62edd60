# All that a designer needs. The preset game-of-24 builds a study of this game.
game: twenty_four
games:
  twenty_four:
    kind: class
    source: game/twenty_four.py:TwentyFour
