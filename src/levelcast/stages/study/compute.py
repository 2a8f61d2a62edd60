"""What a job asks of the machine or the cluster. None of it enters a receipt."""

import os
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt

from levelcast.core.documents import Model
from levelcast.networks.params import ArchitectureParams

_OVERHEAD_MB = 500  # on a node, two Snakemake processes share the job's memory


class ComputeParams(Model):
    """For each job of the kind."""

    simulation_threads: Annotated[int, Field(gt=0, le=999)] = 1
    simulation_gpus: Literal[0, 1] = 0
    training_gpus: NonNegativeInt = 0

    @property
    def training_threads(self) -> int:
        """One for each device. More would make a network's sums vary with their number."""
        return max(self.training_gpus, 1)

    def gpus_to_play(self, network: ArchitectureParams, device: str) -> int:
        """The fast network is compiled for the CPU, and would leave a GPU idle."""
        if network.architecture == "fast":
            return 0
        return self.simulation_gpus if device == "auto" else int(device == "cuda")


def needs(*, mem_mb: int, runtime: int, gpu: Any = 0) -> dict[str, Any]:
    """A rule's resources. A retry gets more memory and minutes, the usual causes of a kill."""
    return {
        "mem_mb": lambda wildcards, attempt: mem_mb * attempt + _OVERHEAD_MB,
        "runtime": lambda wildcards, attempt: runtime * attempt,
        "gpu": gpu,
    }


def threads_of(wanted: int, workflow: Any) -> int:
    """On a node, no more than were submitted, which `--cores` may have cut down."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK") if workflow.remote_exec else None
    return min(wanted, int(granted)) if granted else wanted


def lift_default_job_rate(workflow: Any) -> None:
    """Snakemake's limit of 100 jobs a second never binds here, and no option turns it off.

    Under any limit, each finished job leaves a timer that plans the waiting jobs again every
    second, so a long study loses up to a core. A limit that the user chose stays.
    """
    limiter = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
