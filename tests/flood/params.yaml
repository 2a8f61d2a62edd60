# The first two keys are all that a designer needs. The whole file is also a preset for a study.
game: flood
games:
  flood:
    kind: class
    source: game/flood.py:Flood

study: flood
data: {source: files, bots: true}
players: null
networks: {fast_best: null, deep: null}
agents: {greedy: null, mcts: null, cnn_best: null, deep_cnn: null, cnn: {attempts: 200}, cnn_sampled: {attempts: 200}}
forecast: {attempts: 400}
