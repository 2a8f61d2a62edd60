# Adds a DQN and the stronger imitators to a study (docs/agents.md). It can follow another
# preset: `snakemake --configfile workflow/presets/{candy-crush,stronger}.yaml`.
networks:
  dqn: {method: dqn}
  fast_tuned: {method: fine_tune, start: fast, rarely_won: 0.25}
  fast_more: {method: fine_tune, start: fast, by: more_moves, rarely_won: 0.25}
agents:
  dqn: {kind: dqn, network: dqn, attempts: 200}
  guided: {kind: guided, network: fast, depth: 2, attempts: 50}
  cnn_tuned: {kind: imitation, network: fast_tuned, attempts: 200}
  cnn_more: {kind: imitation, network: fast_more, attempts: 200}
