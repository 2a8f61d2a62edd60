"""`levelcast init`."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path

from levelcast.cli.extras import INSTALL_WORKFLOW, is_installed
from levelcast.cli.output import complain, printable, writing
from levelcast.scaffold.creating import init_study


def init_folder(folder: Path, preset: str | None, *, as_json: bool) -> None:
    with writing(folder):
        changes = init_study(folder, preset)
    if not all(map(is_installed, ("snakemake", "dvc"))):
        changes.warnings.append(f"running a study needs the `workflow` extra. {INSTALL_WORKFLOW}")
    if as_json:
        print(json.dumps({"study": str(folder.resolve()), **asdict(changes)}, indent=2))
        return

    if "Snakefile" in changes.created:
        print(f"Made a study in {printable(str(folder))}. Its README.md says how to go on:\n")
        print(f"  cd {printable(shlex.quote(str(folder)))}")
        print("  snakemake --cores all    # or: dvc repro")
    elif changes.created or changes.updated:
        print(f"Wrote {', '.join([*changes.created, *changes.updated])}.")
    else:
        print("The study is up to date.")
    if changes.kept:
        print(f"Kept your own {', '.join(changes.kept)}.")
    for warning in changes.warnings:
        complain("warning", warning)
