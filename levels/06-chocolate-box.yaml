# Chocolate (C) grows after each move that removes none, and its spawners (X) never stop.
format: 1
game: match3
moves: 17
colours: 5
goals: {jelly: all}
board: |
  # . . . . . . . #
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  C . . . . . . . C
  C C . . . . . C C
  X C C . . . C C X
jelly: |
  # . . . . . . . #
  . . . . . . . . .
  . . . . . . . . .
  . . . 1 1 1 . . .
  . . 1 1 2 1 1 . .
  . . 1 2 2 2 1 . .
  . 1 1 1 2 1 1 1 .
  . 1 1 1 1 1 1 1 .
  . . 1 1 1 1 1 . .
