# Swirls (S) stop striped beams, and the cannons keep sending more. Match beside them.
format: 1
game: match3
moves: 24
colours: 5
goals: {swirl: 45, striped: 5}
supply:
  swirl: {keep: 10}
board: |
  .   .   S   .   .   .   S   .   .
  .   .   S   .   .   .   S   .   .
  .   .   .   .   .   .   .   .   .
  .   .   .   .   .   .   .   .   .
  #   .   .   .   S   .   .   .   #
  .   .   .   .   .   .   .   .   .
  .   S   .   .   .   .   .   S   .
  S   S   S   .   .   .   S   S   S
  #   S   .+L .+L .+L .+L .+L S   #
spawners: |
  v v S v v v S v v
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  # . . . . . . . #
  . . . . . . . . .
  . . . . . . . . .
  . . . . . . . . .
  # . . . . . . . #
