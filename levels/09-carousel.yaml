# A conveyor turns clockwise round the hub, carrying mystery candies (?) over the jelly.
format: 1
game: match3
moves: 10
colours: 6
goals: {jelly: all}
supply:
  mystery: {every: 4}
board: |
  # . . . . . . . #
  . . . . . . . . .
  . . ? . . . ? . .
  . . . . . . . . .
  . . . . # . . . .
  . . . . . . . . .
  . . ? . . . ? . .
  . . . . . . . . .
  # . . . . . . . #
jelly: |
  # . . . . . . . #
  . . . . . . . . .
  . . 2 2 2 2 2 . .
  . . 2 1 1 1 2 . .
  . . 2 1 # 1 2 . .
  . . 2 1 1 1 2 . .
  . . 2 2 2 2 2 . .
  . . . . . . . . .
  # . . . . . . . #
spawners: |
  # v v v ? v v v #
  v . . . . . . . v
  . . . . . . . . .
  . . . . . . . . .
  . . . . # . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  # . . . . . . . #
conveyors:
  - C3 D3 E3 F3 G3 G4 G5 G6 G7 F7 E7 D7 C7 C6 C5 C4
