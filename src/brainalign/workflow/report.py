"""Writing report.html, and the index of what the present config has made."""

import csv
import datetime
import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from brainalign.core.spelling import counted, listed
from brainalign.io.provenance import provenance
from brainalign.models.networks.description import Description
from brainalign.report.bibtex import bibtex
from brainalign.report.tables import revision_table
from brainalign.study.task import Call
from brainalign.workflow.ledger import WARNINGS, Ledger, warnings_file
from brainalign.workflow.warning_kinds import Warned, is_note, once_a_kind

_FIRST_WARNINGS = 8  # Only notes are folded away beyond these.
_MOST_NAMED = 3  # models in the title
_PAPER = (
    "Toneva, M., & Wehbe, L. (2019). Interpreting and improving natural-language processing (in "
    "machines) with natural language-processing (in the brain). NeurIPS."
)

log = logging.getLogger(__name__)


def write_report(
    *,
    parts: Sequence[Call],
    config: dict[str, Any],
    credits: Sequence[str],
    descriptions: Mapping[str, Path],
    template: str,
    versions: Mapping[str, str],
    warnings: str,
    tasks: Sequence[str],
    page: Path,
    references: Path,
) -> None:
    """warnings: their folder. tasks: the first output of each that belongs to this config."""
    from brainalign.report.page import Page  # The index needs none of its libraries.
    from brainalign.report.wording import dataset_title

    content, dataset = Page(page.parent), config.get("dataset", {})
    content.describe(
        "data",
        "The analysis follows Toneva and Wehbe (2019), as implemented in brainalign.",
        cites=[_PAPER],
    )
    seeded = {
        f"models.{name}": keys for name, keys in config["models"].items() if keys.get("untrained")
    }
    seeded = {"dataset": dataset, **seeded}
    content.seeds += [
        f"{name}.seed {keys['seed']}" for name, keys in seeded.items() if "seed" in keys
    ]
    for part in parts:
        part(content)
    if credits:
        content.describe("credits", *credits)
    content.software.append(("Scores and figures", provenance()))
    warned = _warnings(Path(warnings), tasks)
    n_shown = max(_FIRST_WARNINGS, sum(not is_note(line) for line in warned))
    text = content.rendered(
        Path(template),
        title=_title(
            page.parent,
            list(config["models"]),
            dataset_title(dataset.get("kind", ""), content.sections.get("data", "")),
        ),
        warnings=warned[:n_shown],
        more_warnings=warned[n_shown:],
        is_simulated=dataset.get("kind", "").startswith("simulated"),
        date=datetime.date.today().isoformat(),
        versions=versions,
        revisions=revision_table(
            {name: Description.load(path) for name, path in descriptions.items()}
        ),
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None),
    )
    page.write_text(text, encoding="utf-8")
    references.write_text(bibtex(sorted(content.references)), encoding="utf-8")
    log.info("Main finding: %s", content.headlines[0])


def _title(output: Path, models: Sequence[str], data: str) -> str:
    """A study goes by the name of its folder."""
    output = output.absolute()
    folder = output.parent if output.name == "results" else output
    named = listed(models) if len(models) <= _MOST_NAMED else counted(len(models), "model")
    return f"{folder.name}: {named}" + f" on {data}" * bool(data)


def _warnings(folder: Path, tasks: Sequence[str]) -> list[str]:
    files = filter(Path.exists, (warnings_file(folder, made) for made in tasks))
    stored = (entry for file in files for entry in json.loads(file.read_text()))
    # Earlier releases stored the message alone.
    warnings = (Warned(entry) if isinstance(entry, str) else Warned(*entry) for entry in stored)
    return once_a_kind(warnings, f"cache/{WARNINGS}")


def write_index(*, results: Sequence[Path], index: Path) -> None:
    """Files of earlier configs stay in the output folder, and this tells them apart."""
    ledger = Ledger(index.parent, is_read_only=True)
    files = (path / name for path in results for name in ledger.written(path) or ledger.files(path))
    with index.open("w", encoding="utf-8", newline="") as table:
        rows = ([file.relative_to(index.parent).as_posix()] for file in files)
        csv.writer(table, delimiter="\t", lineterminator="\n").writerows([["file"], *rows])
