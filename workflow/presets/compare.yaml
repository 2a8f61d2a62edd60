# The demo's data, with Eisen's two agents at full strength beside the default one.
study: compare
synthetic: {}  # as in the demo, and so wanted even beside real players' files
splits:
  moves_per_level: {train: 3000}
networks:
  fast: {epoch_moves: null}  # every move in each epoch, as for his network
  # He trained for a day on a GPU. Small batches and a falling rate suit two hours on a CPU.
  eisen:
    architecture: eisen
    players: all
    batch: 64
    learning_rate: 0.001
    learning_rate_decay: 0.65
    max_epochs: 7
agents:
  mcts: {simulations: 200, attempts: 100}
  eisen: {kind: imitation, network: eisen, temperature: 0, attempts: 100}
  eisen_sampled: {kind: imitation, network: eisen, temperature: 1, attempts: 100}
forecast:
  equal_attempts: 100
simulation:
  shards: 8
players: null
