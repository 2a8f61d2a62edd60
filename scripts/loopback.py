"""A one-node Slurm and an MLflow server that listen on loopback and live in one folder.

They have their own key, ports and configuration, so a Slurm that the machine already has is
neither read nor changed.
"""

import getpass
import ipaddress
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from levelcast import LevelcastError

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun", "squeue", "scancel", "sinfo")
_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin"])
_CONFIGURATION = """\
ClusterName=levelcast
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
# There is no accounting, so Snakemake asks squeue, which must remember finished jobs.
MinJobAge=43200
# Memory is promised and not measured, so that any machine can take any job.
NodeName={host} NodeAddr={address} CPUs={cpus} RealMemory=64000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""


@dataclass(frozen=True)
class SlurmJob:
    id: str
    state: str
    memory: str
    comment: str  # Snakemake's: rule_<name>_wildcards_<values>


@dataclass(frozen=True)
class Slurm:
    environment: dict[str, str]
    """The variables that lead Slurm's commands to this Slurm."""

    def ask(self, *command: str) -> str:
        environment = _own_environment() | self.environment
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def jobs(self) -> list[SlurmJob]:
        listing = self.ask("squeue", "--noheader", "--states=all", "--sort=i", "-o", "%i|%T|%m|%k")
        return [SlurmJob(*line.split("|")) for line in listing.splitlines()]


def why_no_slurm() -> LevelcastError | None:
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=_PATH)]:
        remedy = "On Debian: apt-get install slurmctld slurmd slurm-client munge"
        return LevelcastError(f"{missing[0]} is not installed", remedy=remedy)
    if _own_address() is None:
        # Slurm listens on the address of the machine's name, and on no other that it is given.
        problem = f"the name {socket.gethostname()!r} does not stand for a loopback address"
        return LevelcastError(problem, file="/etc/hosts", remedy="Give it one, such as 127.0.1.1")
    return None


@contextmanager
def one_node_slurm(folder: Path, cpus: int) -> Iterator[Slurm]:
    """`folder` is made here. Its path must be short and plain, as it holds sockets."""
    if lack := why_no_slurm():
        raise lack
    slurm = Slurm(_configure(folder, cpus))
    munge = {name: f"{folder}/munge.{name}" for name in ("key", "pid", "seed")}
    munged = [f"--{name}-file={path}" for name, path in munge.items()]
    # --force, because munged wants a folder open to all users, and this one serves only ours.
    munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munged]
    with ExitStack() as stack:

        def start(command: list[str], ready: Callable[[], object]) -> None:
            log = folder / f"{command[0]}.log"
            stack.enter_context(_serving(command, log, slurm.environment, ready))

        start(munged, (folder / "munge.socket").exists)
        start(["slurmctld", "-D"], lambda: slurm.ask("sinfo", "--noheader"))
        start(["slurmd", "-D"], lambda: slurm.ask("sinfo", "--noheader", "-o", "%t") == "idle\n")
        stack.callback(_cancel_jobs, slurm)
        yield slurm


@contextmanager
def mlflow_server(folder: Path) -> Iterator[str]:
    """Yields the server's address. `folder` is made here."""
    folder.mkdir()
    (port,) = _free_ports("127.0.0.1", 1)
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--workers", "1"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
    command += ["--artifacts-destination", f"{folder}/artifacts"]
    # Its runner of background jobs is several more processes, which tracking does not need.
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}

    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with _serving(command, folder / "server.log", quiet, listening):
        yield f"http://127.0.0.1:{port}"


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


@contextmanager
def running(
    command: list[str], log: Path, environment: dict[str, str], folder: Path | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """A process that is ended on leaving, along with those that it started."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            cwd=folder or log.parent,
            env=_own_environment() | environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl+C must not end Slurm before its jobs
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            _end(psutil.Process(process.pid))
        process.wait()


def last_lines(log: Path) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-30:])


@contextmanager
def _serving(
    command: list[str], log: Path, environment: dict[str, str], ready: Callable[[], object]
) -> Iterator[None]:
    with running(command, log, environment) as process:
        in_time = wait_until(lambda: process.poll() is not None or ready(), seconds=300)
        if not in_time or process.poll() is not None:
            raise LevelcastError(f"the server did not start:\n{last_lines(log)}", file=log)
        yield


def _configure(folder: Path, cpus: int) -> dict[str, str]:
    folder.mkdir(mode=0o700)
    for name in ("state", "spool", "bin"):
        (folder / name).mkdir()
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    address, file = str(_own_address()), folder / "slurm.conf"
    host, ports = socket.gethostname().split(".")[0], _free_ports(address, 2)
    file.write_text(
        _CONFIGURATION.format(
            folder=folder,
            host=host,
            address=address,
            ports=ports,
            user=getpass.getuser(),
            cpus=cpus,
        )
    )
    # Snakemake drops SLURM_CONF before it calls srun, so this srun puts it back.
    real, srun = str(shutil.which("srun", path=_PATH)), folder / "bin/srun"
    srun.write_text(
        f'#!/bin/sh\nSLURM_CONF={shlex.quote(str(file))} exec {shlex.quote(real)} "$@"\n'
    )
    srun.chmod(0o700)
    return {"SLURM_CONF": str(file), "PATH": f"{srun.parent}{os.pathsep}{_PATH}"}


def _own_environment() -> dict[str, str]:
    """Without what would lead to another cluster or tracking server."""
    foreign = (
        "SLURM",
        "SBATCH_",
        "SRUN_",
        "SQUEUE_",
        "SCANCEL_",
        "SINFO_",
        "SNAKEMAKE_",
        "MLFLOW_",
    )
    return {name: value for name, value in os.environ.items() if not name.startswith(foreign)}


def _own_address() -> str | None:
    with suppress(OSError):
        address = socket.gethostbyname(socket.gethostname())
        if ipaddress.ip_address(address).is_loopback:
            return address
    return None


def _free_ports(address: str, count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((address, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def _cancel_jobs(slurm: Slurm) -> None:
    slurm.ask("scancel", "--me")
    wait_until(lambda: not slurm.ask("squeue", "--noheader"), seconds=60)


def _end(process: psutil.Process) -> None:
    family = [process, *process.children(recursive=True)]
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for each in family:
            with suppress(psutil.NoSuchProcess):
                stop(each)
        _, family = psutil.wait_procs(family, timeout=10)
