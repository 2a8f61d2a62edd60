"""The game, the levels and the splits that a job is given."""

from pathlib import Path

from levelcast.core.documents import read_json, validate
from levelcast.core.files import natural_order
from levelcast.forecast.predictors import LevelFacts, LevelInfo, infos_in
from levelcast.games.interface import Game, Level
from levelcast.games.own import GameDefinition
from levelcast.games.registry import load_game, load_levels
from levelcast.pipeline.job import STATE, Job
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import FEATURES, read_table
from levelcast.telemetry.versions import Catalogue

ANY_SPLIT = "any"  # where an agent without a network plays, once for all splits
CATALOGUE = "CATALOGUE"  # the levels' order and versions; no suffix, like LEFT_OUT
CHOICE = "choice.json"  # the forecaster's team, and its calibration or ranking
DETAILS = "details.json"  # what the report shows besides the metrics
LEFT_OUT = "LEFT_OUT"  # among the levels, so it has no suffix that a game could claim
METRICS = "metrics.json"
PINNED_NAMES = "names.json"  # the study's id of each pinned level
PINNED_PARTS = {"levels": "levels", "tables": "tables", "splits": "splits.json"}


def game_of(job: Job) -> Game:
    name = job.param("game", str)
    # `game_digest` stands for the definition, less what cannot change a result.
    game = load_game(name, job.setting(f"games.{name}", GameDefinition | None))
    if searches := getattr(game, "searches", None):
        folder = searches_folder(job.setting("study", str | None))
        searches.folder = folder if folder.is_dir() else None
    return game


def searches_folder(study: str) -> Path:
    return STATE / f"searches-{study}"


def levels_of(job: Job) -> dict[str, Level]:
    return load_levels(game_of(job), job.input("levels"))


def has_synthetic_players(job: Job) -> bool:
    generated = job.param("data.source", str) in ("synthetic", "levels")
    return generated or job.param("data.bots", bool)


def catalogue_of(job: Job) -> Catalogue:
    return read_catalogue(job.input("levels"))


def read_catalogue(folder: Path) -> Catalogue:
    """`check_levels` stores one only where there are old versions or a table of levels."""
    if (stored := folder / CATALOGUE).exists():
        return validate(Catalogue, read_json(stored), file=stored)
    ids = (path.stem for path in folder.glob("[!.]*") if path.name != LEFT_OUT)
    return Catalogue.plain(sorted(ids, key=natural_order))


def splits_of(job: Job) -> dict[str, Split]:
    path = job.input("splits")
    return validate(dict[str, Split], read_json(path), file=path)


def facts_of(job: Job) -> dict[str, LevelFacts]:
    """Today's levels in the order of play, then the old versions."""
    game, levels = game_of(job), levels_of(job)
    # A new level comes last, so only a study that holds out its last levels can check positions.
    infos = infos_of(job, ordered=len(splits_of(job)) == 1)
    return {name: LevelFacts.of(game, levels[name], info) for name, info in infos.items()}


def infos_of(job: Job, *, ordered: bool) -> dict[str, LevelInfo]:
    """An old version has its level's position and group, but not today's features."""
    catalogue, stored = catalogue_of(job), job.input("tables") / FEATURES
    given = infos_in(read_table(stored).set_index("level")) if stored.exists() else {}
    infos, current, reached = {}, set(catalogue.current), 0
    for level, versions in catalogue.levels.items():
        info, position = given.get(level, LevelInfo()), reached + 1 if ordered else None
        for version in versions:
            own = info.features if version.id == level else {}
            infos[version.id] = LevelInfo(position=position, group=info.group, features=own)
        reached += level in current
    return {name: infos[name] for name in [*catalogue.current, *catalogue.old]}
