"""The files of a new study. Nearly all are the repository's own, which is itself a study."""

import json
from pathlib import Path

from levelcast.stages.jobs.digests import digest_value

ORIGINS = "workflow/.origins.json"
"""The digest of each workflow file as levelcast wrote it, which tells an old from an edited one."""

_WORKFLOW = ("Snakefile", "dvc.yaml", "workflow/*/*", "profiles/*/*")
_SETTINGS = ("params.yaml", ".gitignore", ".dvcignore", "data/.gitignore")
_STARTERS = ("data/README.md", "game/README.md", "levels/*.yaml")

# Not the repository's, to which its user may have added a remote.
_DVC_SETUP = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
}
_IDENTIFY = """stages:
  # DVC cannot watch an installed package, so this stage always runs and notes which it is.
  identify:
    cmd: levelcast identify
    always_changed: true
    outs:
      - levelcast.json: {cache: false}

"""


def workflow_files() -> dict[str, str]:
    """By path in the study. These must match the installed levelcast, so upgrades renew them."""
    files = _shipped(_WORKFLOW)
    stages = files["dvc.yaml"].replace("- src/levelcast\n", "- levelcast.json\n")
    return files | {"dvc.yaml": stages.replace("stages:\n", _IDENTIFY, 1)}


def setting_files() -> dict[str, str]:
    """These are the user's once written."""
    # DVC needs data/raw to exist in a clone too.
    return _shipped(_SETTINGS) | _DVC_SETUP | {"data/raw/.gitkeep": ""}


def starter_files() -> dict[str, str]:
    """A study can do without these."""
    readme = Path(__file__).with_name("README.md")
    return _shipped(_STARTERS) | {"README.md": readme.read_text(encoding="utf-8")}


def shipped_study() -> Path:
    """The wheel's copy, or the checkout where the install is editable."""
    in_wheel = Path(__file__).with_name("study")
    return in_wheel if in_wheel.is_dir() else Path(__file__).parents[3]


def origins_of(files: dict[str, str]) -> dict[str, str]:
    return {name: digest_value(text) for name, text in files.items()}


def read_origins(study: Path) -> dict[str, str] | None:
    """None where `levelcast init` has not been. A damaged record makes every file the user's."""
    if not (study / ORIGINS).is_file():
        return None
    try:
        return dict(json.loads((study / ORIGINS).read_bytes()))
    except (ValueError, TypeError, RecursionError):
        return {}


def _shipped(patterns: tuple[str, ...]) -> dict[str, str]:
    root = shipped_study()
    return {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for pattern in patterns
        for path in sorted(root.glob(pattern))
        if path.is_file() and (path.name in pattern or not path.name.startswith("."))
    }
