"""Writing a forecaster's folder."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from levelcast.agents.params import network_of
from levelcast.calibration.model import Calibration
from levelcast.calibration.ranking import Ranking
from levelcast.core.documents import validate
from levelcast.core.files import atomic, write_json
from levelcast.forecast.manifest import (
    MANIFEST,
    NETWORKS,
    Cohort,
    Manifest,
    NamedAgent,
    checksum,
)
from levelcast.games.interface import Game


def save_forecaster(
    target: Path,
    game: Game,
    *,
    agents: Sequence[NamedAgent],
    networks: Mapping[str, Path],
    calibration: Calibration | None,
    batch: int,
    overtime: int,
    order: Sequence[str],
    synthetic: bool,
    pass_rate: Mapping[str, Any],
    trained_on: Mapping[str, Any],
    cohorts: Mapping[str, Cohort] | None = None,
    ranking: Ranking | None = None,
) -> None:
    """agents: the most telling first. networks: folders by name; those in use are copied in.

    pass_rate (its definition) and trained_on are kept as given, and must be plain JSON.
    """
    theirs = [agent for cohort in (cohorts or {}).values() for agent in cohort.agents]
    used = {network_of(agent.params) for agent in (*agents, *theirs)}
    files = {name: _visible_files(folder) for name, folder in networks.items() if name in used}
    document = {
        "game": game.name,
        "rules_version": game.rules_version,
        "layers": [layer.name for layer in game.layers],
        "agents": agents,
        "batch": batch,
        "overtime": overtime,
        "calibration": calibration,
        "ranking": ranking,
        "cohorts": dict(cohorts or {}),
        "order": order,
        "players": "none" if ranking else "synthetic" if synthetic else "real",
        "pass_rate": dict(pass_rate),
        "trained_on": dict(trained_on),
        "networks": {
            name: {path.name: checksum(path) for path in paths} for name, paths in files.items()
        },
    }
    manifest = validate(Manifest, document, file=target / MANIFEST)
    with atomic(target) as draft:
        for name, paths in files.items():
            (draft / NETWORKS / name).mkdir(parents=True)
            for path in paths:
                shutil.copyfile(path, draft / NETWORKS / name / path.name)
        write_json(draft / MANIFEST, manifest.model_dump(mode="json"))


def _visible_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.is_file())
