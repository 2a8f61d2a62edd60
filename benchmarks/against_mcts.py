"""Eisen's headline: the agents of a study against MCTS, in accuracy, error and time.

Accuracy is how often an agent's move is the player's, at the held-out levels. Error is that of
Eisen's regression there, and time that of the study's own simulations. Run it in a study that has
built the preset.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from levelcast.agents.build import load_agent
from levelcast.agents.params import network_of
from levelcast.core.seeds import streams
from levelcast.forecast.scores import gain, score
from levelcast.games.registry import load_game, load_levels
from levelcast.pipeline.job import read_receipt
from levelcast.pipeline.params import read_params
from levelcast.telemetry.replay import turns
from levelcast.telemetry.tables import read_arrow, read_table


def accuracy(game, agent, results):
    levels, hits = load_levels(game, results / "data/pinned/levels"), []
    for path in sorted(results.glob("data/examples/main/all/unseen/*.parquet")):
        table = read_arrow(path)
        is_example = table["is_example"].to_numpy()
        for number, turn in enumerate(turns(game, levels[path.stem], table)):
            seeds = streams(number, "accuracy", path.stem, np.arange(len(turn.moves.counts)))
            same = agent.choose(turn.batch, turn.moves, seeds) == turn.codes
            hits.extend(same[turn.members[is_example[turn.rows]]])
    return np.mean(hits)


def milliseconds_an_attempt(name, results):
    shards = list(results.glob(f"simulations/*/{name}/*.parquet"))
    seconds = sum(read_receipt(shard).seconds for shard in shards)
    return 1000 * seconds / sum(len(read_table(shard)) for shard in shards)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="compare")
    preset = Path(f"workflow/presets/{parser.parse_args().preset}.yaml")
    params = read_params(yaml.safe_load(preset.read_text()), preset.name)
    game, results = load_game(params.game), Path("results", params.study)
    forecasts = dict(list(pd.read_csv(results / "evaluation/forecasts.csv").groupby("model")))
    print("| Agent | Attempts | Accuracy | MAE | Gain over MCTS | ms an attempt |")
    print("| --- " * 6 + "|")
    for name, settings in params.agents.items():
        network = network_of(settings)
        agent = load_agent(game, settings, network and results / "networks/main" / network)
        own, lead = forecasts[name], gain(forecasts[name], forecasts["mcts"])
        cells = [
            f"`{name}`",
            str(settings.attempts),
            f"{accuracy(game, agent, results):.1%}",
            f"{100 * score(own, params.forecast.coverage).mae:.1f}",
            f"{100 * lead.points:.1f} ({100 * lead.low:.1f} to {100 * lead.high:.1f})",
            f"{milliseconds_an_attempt(name, results):.2f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
