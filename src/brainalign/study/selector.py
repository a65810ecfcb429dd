"""The recordings by which `components: auto` chooses."""

import numpy as np

from brainalign.core.errors import InputError
from brainalign.encoding.components import ComponentSelector, sampled_channels
from brainalign.io.stored_inputs import load_recording, load_without_data
from brainalign.study.arguments import SelectorInputs


def load_selector(selector_inputs: SelectorInputs | None, threads: int) -> ComponentSelector | None:
    if selector_inputs is None:
        return None
    paths = selector_inputs.recordings
    runs = load_without_data(paths[0]).runs
    for path in paths:
        if not np.array_equal(load_without_data(path).runs, runs):
            raise InputError(
                f"The runs of {path.stem} and {paths[0].stem} differ in their lengths."
            )
    channels = [sampled_channels(load_recording(path), len(paths)) for path in paths]
    return ComponentSelector(channels, runs, selector_inputs.penalties, threads)
