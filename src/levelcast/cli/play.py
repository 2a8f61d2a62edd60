"""Playing levels for `levelcast simulate`, and finding the forecaster for the other commands."""

from pathlib import Path

from levelcast.cli.levels import for_each_level
from levelcast.cli.output import Row
from levelcast.core.documents import read_yaml
from levelcast.core.errors import LevelcastError
from levelcast.design.named_agents import agent_builder, game_of_agent, require_game
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.interface import Game, Level
from levelcast.games.registry import game_of
from levelcast.simulation.attempts import simulate
from levelcast.simulation.threads import usual_threads


def simulate_levels(
    paths: list[Path], agent: str, *, attempts: int, seed: int, boosters: dict[str, int]
) -> list[Row]:
    build, threads = agent_builder(agent), usual_threads()

    def play(game: Game, level: Level, _: Path) -> Row:
        table = simulate(game, level, build(game), attempts=attempts, seed=seed, threads=threads)
        wins, moves = int(table["won"].sum()), int(table["moves"].sum())
        return {
            "attempts": attempts,
            "wins": wins,
            "rate": wins / attempts,
            "moves": moves,
            "mean_legal_moves": float(table["legal_moves"].sum() / max(moves, 1)),
            "shuffles": int(table["shuffles"].sum()),
            "endings": table["ending"].value_counts().to_dict(),
        }

    return for_each_level(paths, play, boosters, game_of_agent(agent), threads=threads)


def forecasters_level(path: Path, forecaster: Forecaster) -> Level:
    if path.is_dir():
        raise LevelcastError("is a folder", file=path, remedy="Name one level file")
    try:
        game = game_of(path, forecaster.game)
        require_game(forecaster, game)
        return game.load_level(path)
    except LevelcastError as error:
        raise error.in_file(path) from None


def open_forecaster(folder: Path | None) -> Forecaster:
    return Forecaster.load(folder or study_forecaster(), threads=usual_threads())


def study_forecaster() -> Path:
    params = Path("params.yaml")
    study = read_yaml(params).get("study", "demo") if params.is_file() else "demo"
    folder = Path("results", str(study), "forecaster")
    if not folder.is_dir():
        raise LevelcastError(
            "there is no forecaster here",
            file=folder,
            remedy="Build the study with `snakemake`, or name one with --forecaster",
        )
    return folder
