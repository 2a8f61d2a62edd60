# Snakemake owns the graph of jobs. These stages call its targets, so that DVC can version,
# share and compare what they make. `persist` leaves old outputs for Snakemake to reuse.
# ledger/ is neither a dependency nor an output: it outlives every run, and Git keeps it.
# `LEVELCAST_CORES=4 dvc repro` limits the cores.
stages:
  prepare:
    cmd: snakemake data
    deps:
      - ${data.folder}
      - data  # for data/studio, which may not exist
      - Snakefile
      - workflow/rules
      - src/levelcast
      - game
    params:
      [study, seed, game, games, data, synthetic, tables, quality, telemetry, splits, networks, forecast]
    outs:
      - results/${study}/data: {persist: true}

  train:
    cmd:
      - snakemake networks
      - mkdir -p results/${study}/networks  # a study may have none
    deps:
      - results/${study}/data
      - Snakefile
      - workflow/rules
      - src/levelcast
      - game
    params: [study, seed, game, games, data, telemetry, splits, networks]
    outs:
      - results/${study}/networks: {persist: true}

  simulate:
    cmd: snakemake simulations
    deps:
      - results/${study}/data
      - results/${study}/networks
      - Snakefile
      - workflow/rules
      - src/levelcast
      - game
    params: [seed, game, games, data, splits, agents, simulation]
    outs:
      - results/${study}/simulations: {persist: true}

  model_players:
    cmd:
      - snakemake players
      - mkdir -p results/${study}/players  # it may be turned off
    deps:
      - results/${study}/data
      - Snakefile
      - workflow/rules
      - src/levelcast
      - game
    params: [study, seed, game, games, data, telemetry, splits, simulation, players, forecast]
    outs:
      - results/${study}/players: {persist: true}

  evaluate:
    cmd:
      - snakemake all
      - mkdir -p results/${study}/review  # a study without players has none
    deps:
      - results/${study}/data
      - results/${study}/players
      - results/${study}/networks
      - results/${study}/simulations
      - Snakefile
      - workflow/rules
      - src/levelcast
      - game
    params:
      - params.yaml:  # all of it, since `band` may be absent
    outs:
      - results/${study}/evaluation: {persist: true}
      - results/${study}/forecaster: {persist: true}
      - results/${study}/review: {persist: true}
      - results/${study}/advice: {persist: true}
      - results/${study}/report.html: {persist: true}
      - results/${study}/.report.html.receipt.json: {persist: true}
      - results/${study}/metrics.json: {persist: true}
      - results/${study}/.metrics.json.receipt.json: {persist: true}
      - results/${study}/summary: {persist: true}

  # Optional targets, each with a folder and a page of its own. params.yaml lists those wanted.
  extra:
    foreach: ${extras}
    do:
      cmd:
        - snakemake ${item} results/${study}/${item}/headline.json
        # Every step may be skipped, and only adapt makes models.
        - mkdir -p results/${study}/${item}/steps results/${study}/${item}/models
      deps:
        - data  # for data/arcade, which may not exist
        - results/${study}/data
        - results/${study}/networks
        - results/${study}/simulations
        - Snakefile
        - workflow/rules
        - src/levelcast
        - game
      params:
        - params.yaml:  # all of it, since the experiment's own section may be absent
      outs:
        - results/${study}/${item}/steps: {persist: true}
        - results/${study}/${item}/models: {persist: true}
        - results/${study}/${item}/${item}.html: {persist: true}
        - results/${study}/${item}/.${item}.html.receipt.json: {persist: true}
        - results/${study}/${item}/.metrics.json.receipt.json: {persist: true}
        - results/${study}/${item}/metrics.json: {persist: true}
        - results/${study}/${item}/.headline.json.receipt.json: {persist: true}
      metrics:
        - results/${study}/${item}/headline.json: {persist: true}

metrics:
  - results/${study}/summary/headline.json

plots:
  - results/${study}/summary/forecasts.csv:
      template: workflow/plots/forecasts.json
      x: rate
      y: observed
      title: The forecaster on held-out levels
  - results/${study}/summary/curves.csv:
      template: workflow/plots/curves.json
      x: step
      y: loss
      title: Training curves
