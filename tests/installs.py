"""levelcast from a wheel, in an environment that borrows its other packages from this one."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from studies import Study


@dataclass(frozen=True)
class Install:
    folder: Path

    @classmethod
    def create(cls, folder, wheel):
        venv.create(folder, symlinks=True)
        install = cls(folder)
        pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
        command = [*pip, "install", "--quiet", "--no-index", "--no-deps", wheel]
        subprocess.run(command, check=True, env=install.environment)
        return install

    @property
    def packages(self):
        return Path(sysconfig.get_path("purelib", "venv", {"base": self.folder}))

    @property
    def environment(self):
        """With no way to the checkout, nor to the commands of the running environment."""
        ours = Path(sys.executable).parent
        others = [each for each in os.get_exec_path() if Path(each) != ours]
        path = os.pathsep.join([str(self.folder / "bin"), *others])
        names = {f"GIT_{role}_NAME": "t" for role in ("AUTHOR", "COMMITTER")}
        mails = {f"GIT_{role}_EMAIL": "t@t.invalid" for role in ("AUTHOR", "COMMITTER")}
        return os.environ | names | mails | {"PATH": path, "PYTHONPATH": ""}

    def borrow(self, *extras):
        """Make importable just what the wheel requires with these extras, and nothing else."""
        links = self.folder / "borrowed"
        shutil.rmtree(links, ignore_errors=True)
        links.mkdir()
        (self.packages / "borrowed.pth").write_text(f"{links}\n")
        (levelcast,) = metadata.distributions(name="levelcast", path=[str(self.packages)])
        for needed in _required_by(levelcast, extras, set()):
            for name in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
                if not (links / name).is_symlink():
                    (links / name).symlink_to(needed.locate_file(name))
            for script in needed.entry_points.select(group="console_scripts"):
                self._write_command(script)

    def _write_command(self, script):
        path = self.folder / "bin" / script.name
        path.write_text(
            f"#!{self.folder}/bin/python\nimport sys, {script.module}\n"
            f"sys.exit(sys.modules['{script.module}'].{script.attr}())\n"
        )
        path.chmod(0o755)


@dataclass(frozen=True, kw_only=True)
class InstalledStudy(Study):
    install: Install

    def environment(self):
        return self.install.environment


def _required_by(distribution, extras, seen):
    for requirement in map(Requirement, distribution.requires or []):
        marker, key = requirement.marker, (requirement.name, *sorted(requirement.extras))
        applies = not marker or any(marker.evaluate({"extra": each}) for each in ("", *extras))
        if key in seen or not applies:
            continue
        seen.add(key)
        needed = metadata.distribution(requirement.name)
        yield needed
        yield from _required_by(needed, requirement.extras, seen)
