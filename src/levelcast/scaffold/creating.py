"""Making a study, or renewing its workflow. A file that the user wrote or edited is never lost."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from levelcast.core.documents import read_yaml, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_text
from levelcast.scaffold import contents
from levelcast.scaffold.git import set_up_git
from levelcast.stages.jobs.digests import digest_value
from levelcast.stages.study.gitignore import ignore_data
from levelcast.stages.study.params import DataParams

_PARAMS = "params.yaml"


@dataclass
class Changes:
    """Paths in the study. `kept` are the user's files that stand in the place of ours."""

    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def init_study(study: Path, preset: str | None = None) -> Changes:
    origins = contents.read_origins(study)
    workflow = contents.workflow_files()
    files = workflow | contents.setting_files()
    if origins is None:  # starters that a user has since deleted do not come back
        files |= contents.starter_files()
    else:
        files["game/README.md"] = contents.starter_files()["game/README.md"]  # DVC needs game/
    if preset is not None:
        files[_PARAMS] = _preset_params(study, preset)

    changes = _compare(study, files, origins or {})
    edited = [name for name in changes.kept if name in workflow]
    if origins is None and edited:
        raise LevelcastError(
            "is in the way of the study's own, so nothing was written",
            file=study / edited[0],
            remedy="Move it, or choose another folder",
        )

    for name in [*changes.created, *changes.updated]:
        write_text(study / name, files[name])
    (study / "data/raw/levels").mkdir(exist_ok=True)
    extended = ignore_data(study, _data_folder(study))
    changes.updated += [name for name in extended if name not in changes.created]
    changes.warnings += _about_kept(study, files, changes.kept, origins)
    ours = [name for name in files if name not in changes.kept]
    changes.kept = [name for name in changes.kept if name not in extended]
    # Last, so that a run that was cut short is finished by the next.
    record = json.dumps(contents.origins_of(workflow), indent=2) + "\n"
    write_text(study / contents.ORIGINS, record)
    changes.warnings += set_up_git(study, [*ours, contents.ORIGINS])
    return changes


def _preset_params(study: Path, preset: str) -> str:
    from levelcast.stages.study.presets import params_with_preset

    text = params_with_preset(preset, contents.shipped_study())
    if _text_of(study / _PARAMS) not in (None, text):
        raise LevelcastError(
            "is already there, so nothing was written",
            file=study / _PARAMS,
            remedy=f"Leave out --preset, then run `levelcast preset {preset}` in the study",
        )
    return text


def _data_folder(study: Path) -> Path:
    """A params.yaml that cannot be read is for the workflow to report."""
    try:
        data = validate(DataParams, read_yaml(study / _PARAMS).get("data", {}))
    except LevelcastError:
        data = DataParams()
    return Path(data.folder)


def _compare(study: Path, files: dict[str, str], origins: dict[str, str]) -> Changes:
    changes = Changes()
    for name, text in files.items():
        for folder in (study / name).parents:
            if folder.is_file():
                problem = "is a file where the study needs a folder, so nothing was written"
                raise LevelcastError(problem, file=folder, remedy="Move it, or choose another")
        present = _text_of(study / name)
        if present is None:
            changes.created.append(name)
        elif present != text:
            untouched = digest_value(present) == origins.get(name)
            (changes.updated if untouched else changes.kept).append(name)
    return changes


def _about_kept(
    study: Path, files: dict[str, str], kept: list[str], origins: dict[str, str] | None
) -> list[str]:
    """What the user must now do by hand. A renewal speaks only of what the upgrade changed."""
    if origins is not None:
        return [
            f"{name} has your edits, and has also changed in levelcast. "
            "Merge in the one that `levelcast init` writes to an empty folder"
            for name, digest in contents.origins_of(contents.workflow_files()).items()
            if name in kept and digest != origins.get(name)
        ]
    warnings = []
    for name in kept:
        if name == _PARAMS:
            warnings.append(
                f"your {name} was kept. DVC needs every section of the one that "
                "`levelcast init` writes to an empty folder"
            )
        elif name.endswith(("ignore", "config")):
            theirs = {line.strip() for line in (_text_of(study / name) or "").splitlines()}
            ours = (line.strip() for line in files[name].splitlines() if not line.startswith("#"))
            if lacking := [line for line in ours if line not in theirs]:
                warnings.append(f"your {name} was kept. Add these lines: {', '.join(lacking)}")
    return warnings


def _text_of(path: Path) -> str | None:
    """None where the name is free. Line ends do not count, as Git may have changed them."""
    if path.is_file():
        return path.read_text(encoding="utf-8", errors="replace")
    return "\0" if path.is_symlink() or path.exists() else None  # which equals no file of ours
