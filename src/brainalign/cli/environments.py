"""Whether the rules get their conda environments, or run in the current one.

envs/activate.sh says where environments live and which tool builds them, since ./run must know
both before there is a Python.
"""

import hashlib
import os
import re
import shlex
import shutil
import site
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import snakemake

from brainalign.core.bundle import ROOT
from brainalign.core.errors import InputError
from brainalign.workflow.machine import _sees_gpu

_OLDEST_CONDA = (24, 7, 1)  # that Snakemake accepts
_CUDA = "CONDA_OVERRIDE_CUDA"


def deployment_arguments(may_use_conda: bool) -> list[str]:
    if not (may_use_conda and _ask_launcher('echo "$conda_tool"')):
        print("brainalign: every rule runs in the current environment.", file=sys.stderr)
        return ["--workflow-profile", str(ROOT / "profiles" / "no-conda")]
    prefix = _place_of_rules(_store())
    print(f"brainalign: the rules run in conda environments under {prefix}.", file=sys.stderr)
    if _conda_version() < _OLDEST_CONDA:
        # Snakemake needs conda itself. Any conda tool can build the environment that holds it.
        condabin = _ask_launcher('activate snakemake; echo "$environment/condabin"')
        os.environ["PATH"] = f"{condabin}{os.pathsep}{os.environ['PATH']}"
    os.environ["CONDA_CHANNEL_PRIORITY"] = "strict"
    # pip would leave out of an environment what it finds in ~/.local. A cluster job may need that.
    if not Path(snakemake.__file__).is_relative_to(site.getusersitepackages()):
        os.environ["PYTHONNOUSERSITE"] = "1"
    return ["--workflow-profile", str(ROOT / "profiles" / "default"), "--conda-prefix", str(prefix)]


def python_without_spaces() -> str:
    """Snakemake does not quote its interpreter, so such an environment is reached by a link."""
    unaccented = re.sub(r"[^\x00-\x7f]", "x", sys.executable)
    if shlex.quote(unaccented) == unaccented:
        return sys.executable
    environment = Path(sys.executable).parents[1]
    link = _store() / f"link-{hashlib.sha256(bytes(environment)).hexdigest()[:16]}"
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(environment)
    return str(link / Path(sys.executable).relative_to(environment))


def _place_of_rules(store: Path) -> Path:
    """conda picks PyTorch's build by the machine, and Snakemake never replaces an environment."""
    for_cpu, for_cuda = store / "rules", store / "rules-cuda"
    # Remembered, so that a login node's later runs use the build that its prefetch made.
    remembered = for_cuda / "cuda-version"
    if os.environ.get(_CUDA):
        with suppress(OSError):
            for_cuda.mkdir(parents=True, exist_ok=True)
            remembered.write_text(os.environ[_CUDA])
    elif _CUDA in os.environ:  # To conda, an empty one means that there is no GPU.
        return for_cpu
    elif not _sees_gpu():
        if not remembered.is_file():
            return for_cpu
        os.environ[_CUDA] = remembered.read_text()
    return for_cuda


def _store() -> Path:
    return Path(_ask_launcher('check_store; echo "$store"'))


def _ask_launcher(commands: str) -> str:
    script = f'set -e; source "$0"; {commands}'
    command = [shutil.which("bash") or "/bin/bash", "-c", script, str(ROOT / "envs/activate.sh")]
    answer = subprocess.run(command, stdout=subprocess.PIPE)
    if answer.returncode:
        raise InputError("the rules' environments cannot be set up, for the reason above.")
    return os.fsdecode(answer.stdout).strip()


def _conda_version() -> tuple[int, ...]:
    if not shutil.which("conda"):
        return ()
    printed = subprocess.run(["conda", "--version"], capture_output=True, text=True).stdout
    found = re.match(r"conda (\d+)\.(\d+)\.(\d+)", printed)
    return tuple(map(int, found.groups())) if found else ()
