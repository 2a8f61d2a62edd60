# Frosting (F1 to F5) that thickens with depth. The order counts every layer.
# Locked (+L) stripes wait in the drift.
format: 1
game: match3
moves: 32
colours: 5
goals: {frosting: 60}
board: |
  #   .   .   .   .   .   .   .   #
  .   .   .   .   .   .   .   .   .
  .   .   .   .   .   .   .   .   .
  .   .   .   .   .   .   .   .   .
  F1  .   .   .   .   .   .   .   F1
  F2  F1  .   .   .   .   .   F1  F2
  F3  F2  F1  .   .   .   F1  F2  F3
  F4  -+L F2  F1  .   F1  F2  -+L F4
  F5  F4  F3  F2  F1  F2  F3  F4  F5
