"""What a job asks of the machine or the cluster. None of it reruns a job."""

import math
import os
import shutil
import subprocess
from typing import Any

from brainalign.workflow.jobs import Job

_LIBRARIES_MB, _CUDA_MB = 600, 2500
_MARGIN = 1.25  # on the arrays, for the copies that libraries make
_START_MINUTES = 10
_SLOWNESS = 4  # how much longer than the guess a job may take


class Resources:
    def __init__(self, workflow: Any, device: str) -> None:
        self._workflow, self._device = workflow, device
        self._has_gpu = device != "cpu" and workflow.is_main_process and _sees_gpu()
        # Snakemake limits only the resources that it is given a total of.
        if self._has_gpu and "gpu" not in workflow.resource_settings.resources:
            workflow.register_resource("gpu", 1)

    @property
    def is_cluster(self) -> bool:
        return bool(self._workflow.non_local_exec or self._workflow.remote_exec)

    def memory_mb(self, job: Job, threads: int, attempt: int) -> int:
        """That of its largest task. It doubles with each retry, as does the time."""
        amounts = (task.needs.memory_mb for task in job.tasks)
        arrays = max(amount(threads) if callable(amount) else amount for amount in amounts)
        libraries = _LIBRARIES_MB + _CUDA_MB * bool(self.cards(job))
        return math.ceil(libraries + _MARGIN * arrays) << (attempt - 1)

    def minutes(self, job: Job, attempt: int) -> int:
        needs = [task.needs for task in job.tasks]
        seconds = sum(
            need.measured_seconds() if need.measured_seconds else need.seconds for need in needs
        )
        return (_START_MINUTES + math.ceil(_SLOWNESS * seconds / 60)) << (attempt - 1)

    def cards(self, job: Job) -> int | None:
        """None leaves the choice to the job, or on a cluster to the user's own resources."""
        if not any(task.needs.can_use_gpu for task in job.tasks):
            return None
        # Slurm's plugin takes this for the number of a `gpu_model`, and 1 if there is none.
        if self.is_cluster:
            return {"cuda": 1, "cpu": 0}.get(self._device)
        return 1 if self._has_gpu else None


def _sees_gpu() -> bool:
    """Asks the driver's tool, since the environment of Snakemake has no PyTorch."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30)
    except subprocess.TimeoutExpired:
        return True  # Taking turns is the safe mistake.
    return listing.returncode == 0 and listing.stdout.startswith("GPU ")
