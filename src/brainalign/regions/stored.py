"""One subject's regions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brainalign.storage import load_arrays, save_arrays

EVERY_CHANNEL = "all"
FROM_AAL = "approximated from AAL"

Members = dict[str, np.ndarray]  # each region's channel numbers


@dataclass(frozen=True)
class Regions:
    members: Members
    space: str  # shared with the subjects that have the same; empty for the subject's own
    from_aal: list[str]  # the paper's regions, where AAL labels stand in for its masks

    @property
    def masks(self) -> dict[str, np.ndarray | slice]:
        return {EVERY_CHANNEL: slice(None), **self.members}

    def source_of(self, name: str) -> str:
        return FROM_AAL if name in self.from_aal else ""

    def save(self, folder: Path, subject: str) -> None:
        save_arrays(
            folder / f"{subject}.npz",
            names=list(self.members),
            sizes=[len(channels) for channels in self.members.values()],
            channels=np.concatenate([[], *self.members.values()]).astype(np.int32),
            space=self.space,
            from_aal=self.from_aal,
        )

    @classmethod
    def load(cls, folder: Path, subject: str) -> "Regions":
        stored = load_arrays(folder / f"{subject}.npz")
        parts = np.split(stored["channels"], np.cumsum(stored["sizes"], dtype=int)[:-1])
        members = dict(zip(stored["names"].tolist(), parts, strict=False))
        return cls(members, str(stored["space"]), stored["from_aal"].tolist())


def by_name(labels: list[str]) -> Members:
    """From a name for each channel. An empty one is no region."""
    names = np.array(labels)
    return {name: np.flatnonzero(names == name) for name in dict.fromkeys(labels) if name}
