"""The page's tables of provenance, as text."""

import json
from collections.abc import Iterable, Mapping

from brainalign.models.networks.description import Description


def software_table(records: Iterable[tuple[str, str]]) -> list[list[str]]:
    """From each job's stage and provenance. A stage that ran in several ways has a row for each."""
    rows = []
    for stage, text in dict.fromkeys(records):
        record = json.loads(text)
        versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
        rows.append([stage, record["device"], versions])
    return [["Stage", "Device", "Versions"], *rows]


def revision_table(descriptions: Mapping[str, Description]) -> list[list[str]]:
    rows = [
        [name, description.source, description.revision or "a local folder"]
        for name, description in descriptions.items()
    ]
    return [["Model", "Source", "Revision"], *rows]
