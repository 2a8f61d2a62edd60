# Bring ingredients (I) down the trunk to the exits. The cannon at the top sends the next,
# and a coconut wheel (O) on each side rolls out stripes.
format: 1
game: match3
moves: 17
colours: 5
goals: {ingredients: 5}
supply:
  ingredient: {every: 5, most: 2}
board: |
  #   #   .   .   I   .   .   #   #
  #   .   .   .   .   .   .   .   #
  .   .   .   .   .   .   .   .   .
  .   O+M .   .   .   .   .   O+M .
  .   .   .   .   .   .   .   .   .
  #   .   .   .   .   .   .   .   #
  #   #   .   F1  F1  F1  .   #   #
  #   #   .   .   .   .   .   #   #
  #   .   .   .   .   .   .   .   #
spawners: |
  # # v v I v v # #
  # v . . . . . v #
  v . . . . . . . v
  . . . . . . . . .
  . . . . . . . . .
  # . . . . . . . #
  # # . . . . . # #
  # # . . . . . # #
  # . . . . . . . #
exits: |
  # # . . . . . # #
  # . . . . . . . #
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  # . . . . . . . #
  # # . . . . . # #
  # # . . . . . # #
  # v v v v v v v #
