# Enough unseen levels to tell forecasters apart, and to measure their intervals' coverage.
study: large
synthetic:
  levels: 840
  unreleased: 0
  tracked_share: 0.3
splits:
  first_held_out: level321
networks:
  fast_best: null
  deep: null
agents:
  random: {attempts: 100}
  greedy: {attempts: 50}
  mcts: null
  cnn_best: null
  deep_cnn: null
  cnn_cool: {kind: imitation, network: fast, temperature: 0.7, attempts: 500}
players: null
