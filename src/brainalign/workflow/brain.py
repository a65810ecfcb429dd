"""The brain fit: a data set and the analyses of it, in the shapes that the rules ask for."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from brainalign.config.consistency import check_folds
from brainalign.datasets.dataset import Dataset
from brainalign.timeline import run_ranges
from brainalign.workflow.model import Model

_MOST_THREADS = 8


class BrainFit:
    def __init__(
        self, config: Mapping[str, Any], dataset: Dataset, models: Mapping[str, Model]
    ) -> None:
        self.dataset = dataset
        self.kind: str = self.dataset.settings["kind"]
        self.subjects = list(self.dataset.recordings)
        self.timelines: dict[str, dict[str, Any]] = {}
        for subject, timeline in self.dataset.timelines.items():
            if self.timeline_of(subject) not in self.timelines:
                check_folds(timeline, config, self.dataset.recordings[subject])
                self.timelines[self.timeline_of(subject)] = asdict(timeline)
        self.analyses = [
            {"subject": subject, "model": name, "attention": attention, "context": context}
            for subject in self.subjects
            for name, model in models.items()
            for attention in (["learned", "uniform"] if model.altered else ["learned"])
            for context in model.contexts
        ]
        self.has_uniform = any(analysis["attention"] == "uniform" for analysis in self.analyses)

    def each_analysis(self, pattern: str) -> list[str]:
        return [pattern.format(**analysis) for analysis in self.analyses]

    def timeline_of(self, subject: str) -> str:
        """Subjects with as many samples share their timing, and so their designs."""
        return f"{self.dataset.timelines[subject].n_samples}-samples"

    def run_starts(self) -> list[float]:
        """When each run but the first starts. Subjects with several runs share their timing."""
        clock = self.dataset.timelines[self.subjects[0]]
        return [clock.start_time + run.start * clock.tr for run in run_ranges(clock.runs)[1:]]

    def threads_per_analysis(self, cores: int) -> int:
        """Jobs side by side use cores better than threads do, so threads take only those left."""
        return min(max(1, cores // len(self.analyses)), _MOST_THREADS)

    def own_files(self, *paths: str | None) -> list[str]:
        """Those of the paths that are the user's, rather than downloaded or simulated."""
        if self.kind == "simulated":
            return []
        return [path for path in paths if path and path not in self.dataset.checksums]
