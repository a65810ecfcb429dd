"""`brainalign benchmark` of distilgpt2 from nothing: its time, and the memory of all its processes.

The data come from $BRAINALIGN_MIRROR if that is set. Give a folder to keep the results.
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from timing import THREADS


def resident_gigabytes(process: psutil.Process) -> float:
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total / 1e9


def measure(folder: str) -> None:
    command = [sys.executable, "-m", "brainalign", "benchmark", "distilbert/distilgpt2"]
    run = subprocess.Popen([*command, "--cores", str(THREADS), "--no-conda"], cwd=folder)
    started, peak = time.perf_counter(), 0.0
    while run.poll() is None:
        peak = max(peak, resident_gigabytes(psutil.Process(run.pid)))
        time.sleep(0.5)
    if run.returncode:
        sys.exit(run.returncode)
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(
        f"{time.perf_counter() - started:.0f} s on {THREADS} cores, {processor:.0f} s of processor "
        f"time, {peak:.1f} GB at most"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.argv[1] if sys.argv[1:] else scratch)
