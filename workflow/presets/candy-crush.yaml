# Real Candy Crush Saga levels with synthetic players, split as in Eisen's thesis.
# Put the level files in data/raw/candy_crush/levels/. docs/levels.md describes them.
study: candy-crush
data:
  source: levels
  folder: data/raw/candy_crush
  last_level: episode161level10  # level 2400
synthetic:
  players: 40
  tracked_share: 1.0
  patience: 100000  # or nobody would last a thousand levels
  skip_after: 12  # on some real levels, these players never win
splits:
  first_held_out: episode145level1  # level 2151
  moves_per_level: {train: 400, validation: 40, test: 40}
networks:
  fast_best: null
  deep: null
agents:
  random: {attempts: 50}
  greedy: {attempts: 20}
  mcts: null
  cnn: {attempts: 200}
  cnn_best: null
  deep_cnn: null
  cnn_sampled: {attempts: 200}
  novice: {kind: novice, attempts: 50}
  typical: {kind: typical, attempts: 100}
  expert: {kind: expert, attempts: 50}
players: null
