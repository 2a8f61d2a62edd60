"""What holds without the `workflow` extra and without POSIX. test_wheel.py runs the commands."""

import ast
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from studies import REPOSITORY

from levelcast.cli.output import WORKFLOW_MODULES

PACKAGE = REPOSITORY / "src/levelcast"
WITHOUT_THE_EXTRA = f"import sys; sys.modules.update(dict.fromkeys({WORKFLOW_MODULES}))\n"
POSIX_MODULES = {"curses", "fcntl", "grp", "posix", "pty", "pwd", "resource", "termios", "tty"}
POSIX_NAMES = {
    "os": "fork killpg setsid getpgid getuid geteuid mkfifo nice uname sched_getaffinity "
    "set_blocking pread pwrite chown symlink lockf wait O_NONBLOCK O_NOFOLLOW O_DIRECTORY",
    "signal": "alarm setitimer pause SIGALRM SIGHUP SIGKILL SIGPIPE",
    "select": "select poll epoll",
    "socket": "AF_UNIX SO_REUSEPORT",
}


def run_without_the_extra(program, *arguments, **options):
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA + program, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def levelcast(*arguments, **options):
    program = "from levelcast.cli.app import main; main()"
    return run_without_the_extra(program, *arguments, **options)


def posix_uses(source):
    banned = {f"{module}.{name}" for module, names in POSIX_NAMES.items() for name in names.split()}
    names, guarded = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.add(f"{node.value.id}.{node.attr}")
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "hasattr":
            guarded.add(".".join(ast.unparse(each).strip("'") for each in node.args))
    return (names - guarded) & (banned | POSIX_MODULES)


def test_no_module_uses_what_only_posix_has():
    example = "import fcntl, os\nfrom signal import SIGKILL\nos.fork(), os.getpid()"
    assert posix_uses(example) == {"fcntl", "signal.SIGKILL", "os.fork"}
    assert posix_uses("hasattr(os, 'nice') and os.nice(1) and os.fork()") == {"os.fork"}
    uses = {path: posix_uses(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
    # The workflow's jobs, which run under Bash, log their peak memory.
    allowed = {PACKAGE / "pipeline/job.py": {"resource"}}
    assert {path: names for path, names in uses.items() if names} == allowed


def test_the_modules_that_messages_blame_on_the_extra_are_the_extras():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    extra = project["optional-dependencies"]["workflow"]
    names = {Requirement(each).name.split(".")[0] for each in extra}
    # Only Snakemake imports its plugin.
    assert names - {"snakemake-executor-plugin-slurm"} == set(WORKFLOW_MODULES)


def test_the_designers_packages_import_without_the_extra():
    modules = [
        f"levelcast.{package}.{path.stem}"
        for package in ("design", "studio")
        for path in (PACKAGE / package).glob("[!_]*.py")
    ]
    result = run_without_the_extra(f"import {', '.join(modules)}")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("command", ["mlflow", "preset smoke", "init new --preset smoke"])
def test_a_command_that_needs_the_extra_names_it(tmp_path, command):
    (tmp_path / "workflow/presets").mkdir(parents=True)
    for name in ("params.yaml", "workflow/presets/smoke.yaml"):
        (tmp_path / name).write_bytes((REPOSITORY / name).read_bytes())
    result = levelcast(*command.split(), cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, len(list(tmp_path.iterdir()))) == (2, 2)
    assert 'pip install "levelcast[workflow]"' in line


def test_init_makes_the_study_and_says_what_running_it_needs(tmp_path):
    result = levelcast("init", "new", cwd=tmp_path)
    assert (result.returncode, (tmp_path / "new/Snakefile").is_file()) == (0, True)
    assert "needs the `workflow` extra" in result.stderr


def test_a_name_outside_the_code_page_of_windows_is_printed(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    (tmp_path / "a.csv").write_text("level,attempts,wins\n雪,10,1\n", encoding="utf-8")
    result = levelcast("rates", tmp_path / "a.csv", encoding="cp1252")
    assert (result.returncode, "\\u96ea" in result.stdout) == (0, True), result.stderr
