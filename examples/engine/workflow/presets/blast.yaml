# The example engine, on the logs that it writes. docs/own-game.md walks through it.
study: blast
game: blast
games:
  blast:
    kind: engine
    command: [game/blast]
data:
  source: files
  bots: true
splits:
  held_out: 0.3
networks:
  fast_best: null
  deep: null
agents:
  mcts: null
  cnn: {attempts: 300}
  cnn_best: null
  deep_cnn: null
  cnn_sampled: {attempts: 300}
players: null  # twenty levels say too little about a player
