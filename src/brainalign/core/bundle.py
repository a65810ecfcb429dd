"""Where the workflow's own files are: inside the installed package, or around it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).absolute().parents[1]

ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
SNAKEFILE = str(ROOT / "Snakefile")
"""The path of the Snakefile, for using brainalign as a module of your own workflow."""
