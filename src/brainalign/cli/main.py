"""The command line: `init`, `check`, `run`, `benchmark`, `clean`, `export` and `predict`."""

import argparse
import sys

from brainalign import __version__
from brainalign.cli.benchmark import add_command, benchmark
from brainalign.cli.fitted import add_commands, export, predict
from brainalign.cli.init import DEMONSTRATION, examples, write_config
from brainalign.core.bundle import ROOT
from brainalign.core.errors import InputError

_STUDY_COMMANDS = {
    "check": "Check the config and read the data, without fitting anything.",
    "run": "Compute whatever is missing or out of date.",
}


def main() -> None:
    parser = _parser()
    arguments, for_snakemake = parser.parse_known_args()
    try:
        if arguments.command == "init":
            write_config(parser.parse_args().example, arguments.file)
            return
        if arguments.command in ("export", "predict"):
            (export if arguments.command == "export" else predict)(parser.parse_args())
            return
        if arguments.command == "benchmark":
            benchmark(arguments, for_snakemake)
            return
        if arguments.command == "clean":
            from brainalign.cli.clean import clean

            file = parser.parse_args().config
            clean(file, is_agreed=arguments.yes, is_dry=arguments.dry_run, takes_all=arguments.all)
            return
        from brainalign.cli.run import run_snakemake  # Importing Snakemake takes a second.

        targets = ["check"] if arguments.command == "check" else []
        run_snakemake([*targets, *for_snakemake], not arguments.no_conda, arguments.verbose)
    except InputError as error:
        sys.exit(f"error: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="brainalign",
        description="How well do a language model's layers predict brain recordings?",
        epilog=f"The manual starts at {ROOT / 'README.md'}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"brainalign {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    purpose = "Write a commented config to start from."
    init = commands.add_parser("init", help=purpose, description=purpose)
    init.add_argument("file", nargs="?", default="config.yaml", help="default: %(default)s")
    init.add_argument(
        "--example",
        choices=examples(),
        default=DEMONSTRATION,
        help="`own` is a template for your data. Default: %(default)s, on simulated fMRI",
    )

    for name, purpose in _STUDY_COMMANDS.items():
        command = commands.add_parser(
            name,
            help=purpose,
            usage="%(prog)s [CONFIG] [--no-conda] [--verbose] [Snakemake's arguments]",
            description=f"{purpose} CONFIG is config.yaml unless you name another.",
            epilog="Further arguments go to Snakemake, such as --dry-run, --cores 4, --keep-going "
            "or --profile slurm. `snakemake --help` lists them all.",
            allow_abbrev=False,
        )
        command.add_argument(
            "--no-conda",
            action="store_true",
            help="run every rule in the current environment, even if conda is at hand",
        )
        command.add_argument(
            "--verbose",
            action="count",
            default=0,
            help="show Snakemake's own output in place of the progress bar",
        )

    add_command(commands)

    purpose = "Free the stored arrays that a run can compute again."
    clean = commands.add_parser("clean", help=purpose, description=purpose, allow_abbrev=False)
    clean.add_argument("config", nargs="?", metavar="CONFIG", help="default: config.yaml")
    clean.add_argument("--yes", "-y", action="store_true", help="do not ask first")
    clean.add_argument(
        "--dry-run", "-n", action="store_true", help="only say how much it would free"
    )
    clean.add_argument(
        "--all",
        action="store_true",
        help="also free the scores of each channel, and the copies of inputs that are gone",
    )
    add_commands(commands)
    return parser
