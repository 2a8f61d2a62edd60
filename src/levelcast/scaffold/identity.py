"""A file that stands for the installed levelcast and the game among a study's DVC dependencies."""

from importlib.metadata import version
from pathlib import Path

from levelcast.core.files import write_json
from levelcast.scaffold import contents
from levelcast.stages.jobs.digests import digest_source, digest_value
from levelcast.stages.study.own_game import game_params
from levelcast.stages.study.presets import PARAMS, read_params

IDENTITY = Path("levelcast.json")


def write_identity() -> list[str]:
    """Returns warnings. The source counts too, since commits between releases share a version."""
    # Left out so that a wheel and an editable install of one commit are the same.
    source = {k: v for k, v in digest_source().items() if not k.startswith("scaffold/")}
    game = game_params(read_params({}, PARAMS.name))  # which may lie outside game/
    write_json(IDENTITY, {"version": version("levelcast"), "source": digest_value(source), **game})
    if contents.read_origins(Path()) == contents.origins_of(contents.workflow_files()):
        return []
    return ["the study's workflow is of another levelcast. `levelcast init .` renews it"]
