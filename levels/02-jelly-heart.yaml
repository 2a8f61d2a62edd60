# Jelly, doubled at the heart's centre. Fish (>) in marmalade (+M) swim to it once freed.
format: 1
game: match3
moves: 15
colours: 6
goals: {jelly: all}
board: |
  #   .   .   #   #   #   .   .   #
  .   .   .   .   #   .   .   .   .
  .   >+M .   .   .   .   .   >+M .
  .   .   .   .   .   .   .   .   .
  .   .   .   .   .   .   .   .   .
  #   .   .   .   .   .   .   .   #
  #   #   .   .   .   .   .   #   #
  #   #   #   .   .   .   #   #   #
  #   #   #   #   .   #   #   #   #
jelly: |
  # . . # # # . . #
  . . . . # . . . .
  . . 1 1 . 1 1 . .
  . 1 1 2 1 2 1 1 .
  . 1 1 2 2 2 1 1 .
  # . 1 1 2 1 1 . #
  # # . 1 1 1 . # #
  # # # . 1 . # # #
  # # # # . # # # #
