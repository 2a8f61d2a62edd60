# A score level on a diamond. Every move is played, so set up big ones:
# stripes (- and |), a wrapped candy (W) and a colour bomb (@) are there to try.
format: 1
game: match3
moves: 25
colours: 5
goals: {score: 24000}
stars: [24000, 32000, 45000]
board: |
  # # # . . . # # #
  # # . . . . . # #
  # . . . W . . . #
  . . . . . . . . .
  . . - . @ . - . .
  . . . . . . . . .
  # . . . | . . . #
  # # . . . . . # #
  # # # . . . # # #
