"""The script of every rule: it does the tasks that the rule's params hand it."""

import importlib.util
import os
import site
import sys

job = globals()["snakemake"]
payload = job.params.job

# Snakemake lends a conda environment its own libraries, which may be built for another Python.
if os.path.realpath(sys.prefix) != payload["python"]:
    prefixes = tuple(prefix + os.sep for prefix in (sys.prefix, sys.base_prefix))
    # Snakemake's may lie under this Python's prefix too, such as under /usr.
    lent = {folder for folder in sys.path if folder.endswith("site-packages")}
    lent -= set(site.getsitepackages())
    sys.path[:] = [
        folder for folder in sys.path if folder.startswith(prefixes) and folder not in lent
    ]

# By their places, since a rule's environment has them not installed, or has another copy.
for name, place in payload["packages"].items():
    spec = importlib.util.spec_from_file_location(name, place)
    assert spec is not None
    assert spec.loader is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])

sys.exit(importlib.import_module("brainalign.workflow.runner").run_job(job))
