# The demo's data, with Eisen's two agents at full strength beside the default one.
study: compare
synthetic: {}  # as in the demo, and so wanted even beside real players' files
networks:
  eisen: {architecture: eisen, players: all, max_minutes: 30}
agents:
  mcts: {simulations: 200, attempts: 50}
  eisen: {kind: imitation, network: eisen, attempts: 100}
simulation:
  shards: 8
players: null
