"""What the Snakefile does before its rules: as the main workflow, as a module or in a job."""

import json
import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brainalign.core.bundle import ROOT
from brainalign.core.errors import InputError
from brainalign.io.disk import full_folder
from brainalign.io.yaml_file import as_typed
from brainalign.workflow.as_module import refuse_prefix
from brainalign.workflow.handlers import add_handlers, ending_on_faults
from brainalign.workflow.lock import join_run, start_run
from brainalign.workflow.output_lock import refuse_another_study
from brainalign.workflow.plan import plan_study
from brainalign.workflow.rules import Rules
from brainalign.workflow.stale import follow_ledger, keep_others_files

_ENTERED: dict[str, Rules] = {}


def default_config(workflow: Any) -> str:
    if os.path.exists("config.yaml"):
        return "config.yaml"
    if workflow.is_main_process:
        message = "there is no config.yaml here, so this is the demonstration, on simulated fMRI."
        print(f"brainalign: {message}", file=sys.stderr)
    return str(ROOT / "config.yaml")


def enter(workflow: Any, config: Mapping[str, Any]) -> Rules:
    """Check the config and start or join its run, or end the program with one message."""
    # The jobs that read a file repeat its warnings.
    logging.getLogger("brainalign").setLevel(logging.ERROR)
    with ending_on_faults():
        # This also refuses a key that is given twice, which Snakemake overlooks.
        files = sorted(
            workflow.configfiles, key=lambda file: file in workflow.overwrite_configfiles
        )
        config = as_typed(config, [Path(file) for file in files])
        # A module is read again for each `use rule`.
        if (name := json.dumps(config, default=str)) not in _ENTERED:
            _ENTERED[name] = rules = Rules(workflow, plan_study(config))
            refuse_prefix(workflow, rules.study)
            keep_others_files()
            if workflow.is_main_process:
                _start(workflow, rules)
            else:
                join_run()
                refuse_another_study(rules.study)
    return _ENTERED[name]


def _start(workflow: Any, rules: Rules) -> None:
    # Snakemake answers a full disk with a traceback for each line of its own log.
    logging.raiseExceptions = False
    if message := full_folder([".snakemake"]):
        raise InputError(message)
    start_run(rules.output, "--unlock" in sys.argv)
    follow_ledger(rules)
    add_handlers(workflow, rules)
