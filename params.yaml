# The study's parameters. To use your own data, change these three and run `snakemake`:
study: demo  # everything is written under results/<study>/
game: match3  # or rush_hour, sokoban, or one of `games`
data:
  # files: read levels/, attempts and moves from the folder (docs/data.md).
  # levels: read levels/ from the folder, and generate their players.
  # synthetic: generate the levels and their players.
  # import: the folder holds a data set in the game's own form.
  source: synthetic
  folder: data/raw
  ignore_files: false  # generate levels or players although the folder holds some
  last_level: null  # levels after this one, in natural order, are left out
  bots: false  # the logs are of scripted players, so results say "synthetic"
  studio: false  # also train on the attempts played in `levelcast studio`

# The rest can stay as it is. A misspelt key is an error, and docs/parameters.md lists every key.
# The presets in workflow/presets/ override parts of this file.
seed: 0
games: {}  # games of your own (docs/own-game.md)

# How your tables are written, where they cannot say so themselves (docs/tables.md).
tables:
  columns: {}  # our name: yours, such as {level: stage_no} or {level: world+stage}
  events: {}  # name: start, win, loss, quit, end or ignore
  unfinished: loss  # or censored: what a start with no end is
  second_end: null  # same_attempt or new_attempt: an end after a loss, with no start between
  rows: null  # oldest_first or newest_first, where no time decides
  dates: null  # day_first or month_first: what 01/02/2024 means
  decimal: null  # point or comma: what 1.200 means
  encoding: null  # such as cp1251
  sheet: null  # where several sheets could be the table
  query: null  # SQL that makes attempts from the table `export`

# How much faulty data is too much (docs/data.md).
quality: {}

# What counts towards a level's pass rate.
telemetry:
  until_first_win: true  # leave out a player's attempts after their first win
  extra_moves_lose: true  # a win that needed extra moves is a loss
  count_designers: false
  count_testers: false
  count_assisted: false
  first_day: null  # a window of dates, quoted: "2025-01-31"
  last_day: null

splits:
  held_out: 0.2  # this share of the levels, the latest, is kept from networks and calibration
  first_held_out: null  # or name the level at which they start
  folds: null  # or, with few levels, cross-validate by level
  by_group: false  # with folds: hold out whole groups of the table of features
  cross_fit: true  # with folds: calibrate on play by networks that never saw the level
  learn_until: null  # such as "2025-03-31": later telemetry only recalibrates (docs/weekly.md)
  moves_per_level:
    train: 1500
    validation: 200
    test: 200

# Networks that imitate players (docs/agents.md), or by another `method` learn without them
# or are fine-tuned. In a preset, null drops one.
networks:
  fast:
    architecture: fast  # one convolution around each move
    players: all
  fast_best:
    architecture: fast
    players: best  # the best quarter of the players
  deep:
    architecture: edge  # a CNN over the whole board; eisen is another
    depth: 3
    filters: 16
    train_share: 0.25  # of the moves, since it learns ten times as slowly
    max_epochs: 2
    batch: 128
  planner:
    method: planner  # a few weights on what each move leads to

# Each agent plays every level `attempts` times. In a preset, null drops one.
agents:
  random:
    kind: random
    attempts: 200
  greedy:
    kind: greedy
    attempts: 100
  mcts:
    kind: mcts
    simulations: 20  # for each move
    attempts: 50
  cnn:
    kind: imitation
    network: fast
    temperature: 0  # 0 plays the likeliest move; 1 samples as the network predicts
    attempts: 1000
  cnn_best:
    kind: imitation
    network: fast_best
    attempts: 500
  cnn_sampled:
    kind: imitation
    network: fast
    temperature: 1
    attempts: 1000
  deep_cnn:
    kind: imitation
    network: deep
    temperature: 1
    attempts: 50
  planner:
    kind: planner
    network: planner
    attempts: 100
  # The reference players, which ship for match-3. A study of another game leaves them out.
  novice:
    kind: novice
    attempts: 100
  typical:
    kind: typical
    attempts: 200
  expert:
    kind: expert
    attempts: 100

simulation:
  shards: 2  # jobs for each agent: raise it to use more cores
  batch: 1000  # attempts played at once
  device: auto  # or cpu, cuda: where torch networks play
  network_batch: null  # the most states in one call of such a network; null is 8000 on a GPU
  overtime: 5  # moves that an agent may play past the limit

# For each job; changing it reruns nothing (docs/cluster.md).
compute:
  simulation_threads: 1
  simulation_gpus: 0
  training_gpus: 0
  find_gpu: true  # a CNN trains on this machine's GPU, if it has one
  gpu_partition: null  # on Slurm
  cpu_partition: null

# Kinds of player, and a forecast for each (docs/players.md). null turns all of it off.
players:
  fewest_levels: 50  # that a player must have played to have traits
  cohorts:
    count: elbow  # or a number
    played_share: 0.25  # of the training levels, to be clustered
    most_change: 0.5  # a level whose rate changed more between versions is left out
  strategies:
    percentiles: [5, 50, 95]  # of each trait: every combination is a candidate agent
    count: 4
  demands: {levels: 20, attempts: 200}
  network: {architecture: fast, max_epochs: 5}
  moves_per_level: {train: 1000, validation: 100, test: 100}
  temperature: 1
  attempts: 200  # by each agent at each level

# The forecaster chooses its agents and its features on the training levels (docs/forecast.md).
forecast:
  candidates: null  # the agents that it may choose from; null is all of them
  most_agents: 2
  attempts: 1000  # at each level, shared among the chosen agents
  coverage: 0.9  # of the prediction intervals
  fewest_players: 10  # a level with fewer is provisional: neither learnt from nor scored
  cutoff: 0.01  # Eisen's regression predicts a constant below this agent rate
  equal_attempts: 50  # agents are also compared on their first so many attempts
  baseline_features: []  # level features, each of which also forecasts alone

# The report lists the unreleased levels whose forecast is outside these pass rates.
band:
  low: 10%
  high: 60%

# The demo's generated levels and players.
synthetic:
  levels: 250
  unreleased: 12  # more levels, which nobody plays
  players: 400
  tracked_share: 0.75  # of the players, whose moves are logged
  patience: 4000  # the losses that a typical player bears before quitting
  skip_after: null  # losses on one level, after which a player moves on

# The papers' experiments that `dvc repro` builds too: thesis, dqn, adapt. Each has its own defaults,
# which a section of its name here overrides (docs/experiments.md).
extras: []
