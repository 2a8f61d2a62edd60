# Bombs (B) count down each move and end the attempt at zero. A UFO (U) is the way out of
# a tight spot.
format: 1
game: match3
moves: 18
colours: 5
goals: {blue: 60, red: 60}
supply:
  bomb: {every: 3, most: 3}
fuse: 10
board: |
  #   #   .   .   .   .   .   #   #
  #   .   .   .   .   .   .   .   #
  .   .   B12 .   .   .   B12 .   .
  .   .   .   .   .   .   .   .   .
  .   .   .   .   U+M .   .   .   .
  .   .   .   .   .   .   .   .   .
  .   .   .   .   .   .   .   .   .
  #   .   .   .   .   .   .   .   #
  #   #   .   .   .   .   .   #   #
spawners: |
  # # v v B v v # #
  # v . . . . . v #
  v . . . . . . . v
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  # . . . . . . . #
  # # . . . . . # #
