# Cake bombs (Q) clear the board once all eight slices are gone.
# Only blasts hurt popcorn (P), which leaves a colour bomb; the cannons send specials for it.
format: 1
game: match3
moves: 22
colours: 5
goals: {popcorn: 3}
supply:
  striped: {every: 6}
  wrapped: {every: 9}
board: |
  # . # . . . # . #
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . Q Q . . . Q Q .
  . Q Q . . . Q Q .
  . . . . . . . . .
  P . . . P . . . P
spawners: |
  # - # v W v # - #
  v . v . . . v . v
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
