"""Words from a Praat TextGrid."""

from pathlib import Path

from praatio import textgrid
from praatio.utilities.errors import PraatioException

from brainalign.errors import InputError

_PAUSES = ("", "sp", "sil", "<sil>", "<eps>")


def read_textgrid(path: Path) -> tuple[list[str], list[float]]:
    """Read the only tier, or else the one named `word` or `words`."""
    try:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
    except (PraatioException, ValueError, IndexError) as error:
        raise InputError(f"{path} cannot be read ({error}). Save it again from Praat.") from error
    tiers = [tier for tier in grid.tiers if tier.name.lower() in ("word", "words")] or grid.tiers
    if len(tiers) != 1:
        raise InputError(
            f"{path} has the tiers {', '.join(grid.tierNames)}. Name the one with the words 'word'."
        )
    entries = [entry for entry in tiers[0].entries if entry.label.strip() not in _PAUSES]
    return [entry.label.strip() for entry in entries], [entry[0] for entry in entries]
