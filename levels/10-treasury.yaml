# Each key (K) that is matched takes a layer off every chest (+C1 to +C5).
# Lucky candies (*) turn into what the order still needs.
format: 1
game: match3
moves: 27
colours: 5
goals: {wrapped: 16, colour_bomb: 6}
supply:
  key: {keep: 2}
  lucky: {every: 5}
board: |
  .    #    .    #    .    #    .    #    .
  .    .    K    .    .    .    K    .    .
  .    .    .    .    .    .    .    .    .
  .    *    .    .    .    .    .    *    .
  .    .    .    .    .    .    .    .    .
  .    .    .    .    .    .    .    .    .
  .    .    .    .    .    .    .    .    .
  .    .    .    W+C1 .    W+C1 .    .    .
  #    .    W+C2 W+C3 @+C4 W+C3 W+C2 .    #
spawners: |
  * # v # K # v # *
  . v . v . v . v .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  # . . . . . . . #
