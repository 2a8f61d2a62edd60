# The sizes of Eisen's thesis, for `snakemake thesis` on a cluster with GPUs. It has never been run.
# The players are synthetic, unless `data` names your own.
study: paper
synthetic:
  levels: 2400
  unreleased: 0
  players: 2000
  tracked_share: 1.0
  patience: 100000  # or nobody would reach the last levels
  skip_after: 50
splits:
  first_held_out: level2151
  moves_per_level: {train: 4500, validation: 500, test: 500}
networks:
  eisen: {architecture: eisen, players: all, max_epochs: 20}
  eisen_best: {architecture: eisen, players: best, max_epochs: 20}
agents:
  mcts: {simulations: 200, attempts: 100}
  eisen: {kind: imitation, network: eisen, attempts: 1000}
  eisen_best: {kind: imitation, network: eisen_best, attempts: 1000}
simulation:
  shards: 100
thesis:
  search:
    agent: mcts  # the thesis does not say how many of its moves were learnt
    moves_per_level: {train: 4500, validation: 500, test: 500}
    epochs: 20  # our choice: the thesis trains until the network converges
    learning_rate: [0.00005, 0.0001, 0.0005]
    batch: [128, 512, 1024]
    dropout: [0.4, 0.5, 0.6]
  quartile:
    architecture: elu_pooling
    moves_per_level: {train: 4500, validation: 500, test: 500}
    epochs: 20
    seeds: 5
  agents: {mcts: mcts, all: eisen, best: eisen_best}
  attempts: [100, 1000]
players: null
