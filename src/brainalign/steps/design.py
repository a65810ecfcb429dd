"""Build the designs of one model and context, for all subjects who share a timeline."""

import json
from pathlib import Path

from brainalign.design.matrices import fold_design
from brainalign.errors import InputError
from brainalign.progress import with_progress
from brainalign.storage import fold_file, layer_file, load_arrays, save_arrays
from brainalign.timeline import Timeline


def run(
    *,
    embeddings: Path,
    selection: Path,
    alignment: Path,
    designs: Path,
    model: str,
    folds: int | str,
    gap: int,
    gap_from: str,
    resampling: str,
    components: int | None,
) -> None:
    aligned = load_arrays(alignment)
    clock = Timeline.from_json(aligned["timeline"])
    splits = clock.folds(folds, gap, gap_from)
    for layer in with_progress(json.loads(selection.read_text()), "layers"):
        features = load_arrays(layer_file(embeddings, layer))
        for number in aligned["folds"]:
            fold = splits[number - 1]
            try:
                train, test = fold_design(
                    features["vectors"][aligned["rows"]],
                    aligned["samples"],
                    clock,
                    fold,
                    delays=aligned["delays"].tolist(),
                    components=components,
                    is_summed=features.get("is_summed"),
                    resampling=resampling,
                    positions=aligned["positions"],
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
