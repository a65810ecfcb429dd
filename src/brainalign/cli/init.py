"""Copying an example config."""

from pathlib import Path
from shlex import quote

from brainalign.core.bundle import ROOT
from brainalign.core.errors import InputError

DEMONSTRATION = "demo"


def examples() -> dict[str, Path]:
    others = {path.stem: path for path in sorted(ROOT.glob("examples/*.yaml"))}
    return {DEMONSTRATION: ROOT / "config.yaml", **others}


def write_config(example: str, file: str) -> None:
    path = Path(file)
    if path.suffix not in (".yaml", ".yml"):
        remedy = f"Write --example {file}" if file in examples() else "End it in .yaml"
        raise InputError(f"{file} is no name for a config. {remedy}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as config:
            config.write(examples()[example].read_bytes())
    except OSError as error:
        if path.exists() and isinstance(error, FileExistsError):
            raise InputError(f"{file} exists, and stays as it is. Name another file.") from error
        raise InputError(f"{file} cannot be written: {error.strerror}.") from error
    argument = "" if path == Path("config.yaml") else f" {quote(file)}"
    print(f"Wrote {file}. The pages that it names are in {ROOT / 'docs'}")
    print(f"Read and edit it. Next: brainalign check{argument}, then brainalign run{argument}")
