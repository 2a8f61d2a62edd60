# Two rooms. What falls out of the upper one enters the lower one through portals, mirrored.
# Chameleons (~) change colour with every move.
format: 1
game: match3
moves: 35
colours: 5
goals: {jelly: all}
supply:
  chameleon: {every: 3}
board: |
  # . . . . . . . #
  . . ~ . . . ~ . .
  . . . . . . . . .
  . . . . . . . . .
  # # # # # # # # #
  . . . . . . . . .
  . . . . . . . . .
  . . ~ . . . ~ . .
  # . . . . . . . #
jelly: |
  # . . . . . . . #
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  # # # # # # # # #
  2 2 2 2 2 2 2 2 2
  2 2 2 2 2 2 2 2 2
  2 2 2 2 2 2 2 2 2
  # 2 2 2 2 2 2 2 #
spawners: |
  # v v v ~ v v v #
  v . . . . . . . v
  . . . . . . . . .
  . . . . . . . . .
  # # # # # # # # #
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  # . . . . . . . #
portals: {A4: I6, B4: H6, C4: G6, D4: F6, E4: E6, F4: D6, G4: C6, H4: B6, I4: A6}
