"""Giving a new study a repository, and the first commit that DVC's comparisons need."""

import shutil
import subprocess
from pathlib import Path


def set_up_git(study: Path, files: list[str]) -> list[str]:
    """Returns what is left for the user to do. A repository that is already there is theirs."""
    if shutil.which("git") is None:
        return ["Git is not installed, and DVC needs it. Install it, then run this again"]
    # 0 if a repository around the study ignores it, 1 if one does not, and 128 if there is none.
    if _git(study, "check-ignore", "--quiet", "--no-index", "Snakefile").returncode == 1:
        return []
    if (study / ".git").exists():
        return []
    steps = (("init",), ("add", "--", *files), ("commit", "--message", "Start a levelcast study"))
    for step in steps:
        done = _git(study, *step)
        if done.returncode:
            reason = (done.stderr.strip() or "no reason given").splitlines()[-1]
            return [
                f"`git {step[0]}` failed ({reason}). Commit the study yourself: "
                "`dvc metrics diff` and `dvc exp run` start from a commit"
            ]
    return []


def _git(study: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", *arguments], cwd=study, capture_output=True, encoding="utf-8", errors="replace"
    )
