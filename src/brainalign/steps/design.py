"""Build the designs of one model and context, for all subjects who share a timeline."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brainalign.design.matrices import fold_design
from brainalign.errors import InputError
from brainalign.progress import with_progress
from brainalign.storage import fold_file, layer_file, load_arrays, save_arrays
from brainalign.timeline import Timeline, make_folds


def run(
    *,
    embeddings: Path,
    selection: Path,
    alignment: Path,
    designs: Path,
    model: str,
    timeline: dict[str, Any],
    folds: int,
    gap: int,
    delays: Sequence[int],
    components: int | None,
) -> None:
    clock = Timeline(**timeline)
    aligned = load_arrays(alignment)
    splits = make_folds(sum(clock.kept_runs), folds, gap)
    for layer in with_progress(json.loads(selection.read_text()), "layers"):
        features = load_arrays(layer_file(embeddings, layer))
        for number in aligned["folds"]:
            fold = splits[number - 1]
            try:
                train, test = fold_design(
                    features["vectors"],
                    aligned["samples"],
                    clock,
                    fold,
                    delays=delays,
                    components=components,
                    is_summed=features.get("is_summed"),
                )
            except InputError as error:
                raise InputError(f"models.{model}, layer {layer}: {error}") from error
            save_arrays(
                fold_file(designs, layer, number),
                train=train,
                test=test,
                train_samples=fold.train,
                test_samples=fold.test,
            )
