# A mixed level. The mixer (M) makes blockers unless it is hit, and bobbers (Y) release fish.
format: 1
game: match3
moves: 27
colours: 5
goals: {jelly: all, ingredients: 4}
mixers: {makes: [swirl, frosting1, lock, marmalade], amount: 2, every: 3}
board: |
  #  .  .  I  .  I  .  .  #
  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .
  Y  .  .  .  M  .  .  .  Y
  .  .  .  .  .  .  .  .  .
  .  .  .  .  .  .  .  .  .
  .  F1 .  .  .  .  .  F1 .
  #  F2 F1 .  .  .  F1 F2 #
jelly: |
  # . . . . . . . #
  . . . . . . . . .
  . . . . . . . . .
  . . . 1 1 1 . . .
  . . . 1 . 1 . . .
  . . . 1 1 1 . . .
  . . . . . . . . .
  . 1 . . . . . 1 .
  # 1 1 . . . 1 1 #
exits: |
  # . . . . . . . #
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  v . . . . . . . v
  # v v v v v v v #
