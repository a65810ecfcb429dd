"""What a rule's params hand to its script."""

import io
import os
import pickle
import sys
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

from brainalign.core.spelling import counted
from brainalign.study.task import Needs, as_path, leaves
from brainalign.workflow.code import software_of
from brainalign.workflow.jobs import Job
from brainalign.workflow.reachable import package_place


class JobPayload:
    """Snakemake pickles the params before the script can import brainalign. So this becomes a dict
    of plain values, with the tasks pickled apart. As no plain value, it triggers no rerun either.
    """

    def __init__(
        self, job: Job, output: Path, uses_conda: bool = False, is_cluster: bool = False
    ) -> None:
        self.job, self.output = job, output
        self._uses_conda, self._is_cluster = uses_conda, is_cluster

    def __repr__(self) -> str:
        return counted(len(self.job.tasks), "task")

    def __reduce__(self) -> tuple[Any, ...]:
        orders = [
            (replace(task, needs=Needs()), software_of(task, self._uses_conda))
            for task in self.job.tasks
        ]
        pickler = pickle.Pickler(buffer := io.BytesIO(), protocol=4)
        # Python 3.13 keeps the class in a module that earlier ones lack.
        pickler.dispatch_table = {type(Path()): lambda path: (as_path, (str(path),))}
        pickler.dump((self.output, orders))
        kinds = (
            leaf for task in self.job.tasks for leaf in leaves(task.work) if is_dataclass(leaf)
        )
        names = ["brainalign", *(type(kind).__module__.partition(".")[0] for kind in kinds)]
        packages = {name: package_place(name) for name in dict.fromkeys(names)}
        content = {"python": os.path.realpath(sys.prefix), "packages": packages}
        return dict, (content | {"orders": buffer.getvalue(), "is_cluster": self._is_cluster},)
