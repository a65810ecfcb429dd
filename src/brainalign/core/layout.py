"""When a subject's samples were taken, and where the channels lie."""

from dataclasses import dataclass, field

import numpy as np

from brainalign.core.geometry import Geometry
from brainalign.core.timeline import Timeline


@dataclass(frozen=True)
class Layout:
    timeline: Timeline
    shapes: list[str]  # of the files, as they were read
    geometry: Geometry = field(default_factory=Geometry)
    regions: list[str] = field(default_factory=list)  # by channel; empty text for none
    signatures: np.ndarray | None = None  # (runs, numbers), by which a copied run is told
    header: list[str] = field(default_factory=list)  # of a table, be it of regions or not
