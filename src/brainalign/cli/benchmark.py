"""The command `benchmark`: a study for each public data set, and one table and page of them all."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import run
from typing import Any

import yaml

from brainalign.cli.fitted import as_input_errors
from brainalign.core.errors import InputError
from brainalign.core.spelling import listed
from brainalign.io.disk import write_whole
from brainalign.study.families import short_names

PROTOCOL = yaml.safe_load(Path(__file__).with_name("protocol.yaml").read_text())

_Networks = Mapping[str, tuple[str, dict[str, Any]]]  # by name: causal or masked, and its keys


def add_command(commands: Any) -> None:
    purpose = "Score networks against five public data sets of brains and of reading."
    command = commands.add_parser(
        "benchmark",
        help=purpose,
        description=purpose,
        epilog="Further arguments, after the models, go to Snakemake.",
        allow_abbrev=False,
    )
    command.add_argument(
        "models",
        nargs="+",
        metavar="MODEL",
        help="a name on Hugging Face, optionally as NAME@REVISION, or a folder of a model or of "
        "its adapters",
    )
    command.add_argument("--output", default="results", help="default: %(default)s")
    command.add_argument(
        "--set",
        action="append",
        choices=list(PROTOCOL["sets"]),
        help="run only this data set; it may be given several times",
    )
    command.add_argument("--cores", help="default: all")
    command.add_argument("--profile", help="such as slurm")
    command.add_argument("--dry-run", "-n", action="store_true", help="only say what would run")
    command.add_argument(
        "--trust-remote-code", action="store_true", help="let the networks run their own code"
    )


@as_input_errors()
def benchmark(given: Namespace, further: Sequence[str]) -> None:
    try:
        from brainalign.cli.benchmark_page import write_results

        names = short_names([model.replace("@", "-") for model in given.models])
        if len(set(names)) < len(names):
            raise InputError("a model is named twice. Name each once.")
        networks = {
            name: _network(model, given.trust_remote_code)
            for name, model in zip(names, given.models, strict=True)
        }
        options = {"--cores": given.cores, "--profile": given.profile}
        arguments = [part for option in options.items() if option[1] for part in option]
        arguments += [*["--dry-run"] * given.dry_run, *further]
        output = Path(os.path.normpath(os.path.expanduser(given.output)))
        folders = {name: output / "benchmark" / name for name in given.set or PROTOCOL["sets"]}
        failed = [name for name in folders if not _run(name, folders[name], networks, arguments)]
        if not given.dry_run:
            write_results(PROTOCOL, folders, failed, output)
    except KeyboardInterrupt:
        raise InputError("stopped. Repeat the command, which keeps finished work.") from None
    if failed:
        raise InputError(
            f"there are no scores for {listed(failed)}, for the reasons above. Repeat the command "
            "once those are mended."
        )


def study_config(name: str, folder: Path, networks: _Networks) -> dict[str, Any]:
    of_set, models = PROTOCOL["sets"][name], {}
    for model, (kind, keys) in networks.items():
        models[model] = keys | PROTOCOL["networks"][kind] | of_set.get("networks", {}).get(kind, {})
    dataset = {"kind": name, **of_set["config"].get("dataset", {})}
    ours = {"output": str(folder), "dataset": dataset, "models": models, "scorecard": True}
    # A copy, since YAML would write the lists that models share as anchors.
    return dict(json.loads(json.dumps(ours | of_set["config"] | {"dataset": dataset})))


def _run(name: str, folder: Path, networks: _Networks, arguments: Sequence[str]) -> bool:
    print(f"brainalign: {name}, {PROTOCOL['sets'][name]['about']}.", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    config = folder.with_suffix(".yaml")
    write_whole(config, yaml.safe_dump(study_config(name, folder, networks), sort_keys=False))
    command = [sys.executable, "-m", "brainalign", "run", config, folder / "tables/scorecard.tsv"]
    return run([*map(str, command), *arguments]).returncode == 0


def _network(model: str, is_trusted: bool) -> tuple[str, dict[str, Any]]:
    from brainalign.models.networks.checkpoint import Checkpoint, causal_loader

    folder = Path(model).expanduser()
    source, _, revision = (str(folder), "", "") if folder.is_dir() else model.partition("@")
    keys: dict[str, Any] = {}
    if (file := folder / "adapter_config.json").is_file() and not (folder / "config.json").exists():
        try:
            adapters = json.loads(file.read_bytes())
            source, revision = adapters["base_model_name_or_path"] or "", adapters.get("revision")
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} does not name its network ({error!r}).") from error
        keys["adapters"] = str(folder)
    config = Checkpoint(source, revision or None, is_trusted).config()
    keys |= {"revision": revision} if revision else {}
    keys |= {"trust_remote_code": True} if is_trusted else {}
    return "causal" if causal_loader(config) else "masked", {"source": source, **keys}
