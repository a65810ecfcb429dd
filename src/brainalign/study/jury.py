"""The recordings by which `components: auto` chooses."""

import numpy as np

from brainalign.core.errors import InputError
from brainalign.encoding.components import Jury, judging_channels
from brainalign.io.stored import load_recording, load_without_data
from brainalign.study.arguments import Judges


def load_jury(judges: Judges | None, threads: int) -> Jury | None:
    if judges is None:
        return None
    paths = judges.recordings
    runs = load_without_data(paths[0]).runs
    for path in paths:
        if not np.array_equal(load_without_data(path).runs, runs):
            raise InputError(
                f"The runs of {path.stem} and {paths[0].stem} differ in their lengths."
            )
    channels = [judging_channels(load_recording(path), len(paths)) for path in paths]
    return Jury(channels, runs, judges.penalties, threads)
