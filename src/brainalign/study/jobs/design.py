"""The designs of one model and context, for all subjects who share a timeline."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.errors import naming
from brainalign.core.feature_set import ModelVariant, usual_layer
from brainalign.core.progress import with_progress
from brainalign.encoding.components import chosen_design
from brainalign.encoding.costs import is_long
from brainalign.encoding.decomposition import decompose, inner_blocks
from brainalign.encoding.design import WHOLE, Design
from brainalign.encoding.removal import at_random, remove_from
from brainalign.encoding.settings import Reduction
from brainalign.io.formats.npy import stored_shape
from brainalign.io.npz import fold_file, folds_of_layer, stored_folds
from brainalign.io.stored_inputs import load_features
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import SelectorInputs
from brainalign.study.selector import load_selector
from brainalign.study.stored_fits import (
    load_components,
    load_design,
    load_placement,
    save_decomposition,
    save_design,
)


def build_designs(
    *,
    embeddings: Path,
    selection: Path,
    alignment: Path,
    reduction: Reduction,
    selector_inputs: SelectorInputs | None,
    model: str,
    designs: Path,
    threads: int,
    layers: Sequence[int] | None = None,
    n_training_runs: int | None = None,
) -> None:
    """layers: some of the selection. An empty list is its middle one."""
    (placement, stories), selected = load_placement(alignment), json.loads(selection.read_text())
    folding = replace(placement.folding, n_training_runs=n_training_runs)
    placement, selector = (
        replace(placement, folding=folding),
        load_selector(selector_inputs, threads),
    )
    layers = selected if layers is None else layers or [usual_layer(selected)]
    for layer in with_progress(layers, "layers"):
        features = load_features(embeddings, layer, stories)
        for split in placement.fits:
            with naming(f"models.{model}, layer {layer}"):
                design = chosen_design(features, placement, split, reduction, selector)
            save_design(designs, layer, split.number, design)


def join_designs(
    *, parts: Sequence[tuple[Path, int]], method: str | None, key: str, designs: Path
) -> None:
    """parts: each one's folder of designs, and its layer. Each keeps its own components.

    method: that of a joined model. Without one, that of a joined part, or else concatenated.
    """
    folds, *_ = (folds_of_layer(*part, key) for part in parts)
    for fold in folds:
        every = [load_design(*part, fold) for part in parts]
        inherited = next((design.method for design in every if design.has_parts_apart), None)
        save_design(designs, 0, fold, Design.joined(every, method or inherited))


def remove_designs(
    *, parts: Sequence[tuple[Path, int]], seed: Sequence[int], key: str, designs: Path
) -> None:
    """parts: the whole, and those to take out. seed: for a control, as `at_random`."""
    folds, *_ = (folds_of_layer(*part, key) for part in parts)
    for fold in folds:
        whole, first, *others = (load_design(*part, fold) for part in parts)
        removed = first.beside(*others)
        if seed:
            removed = at_random(removed, np.random.default_rng([*seed, fold]))
        with naming(key):
            save_design(designs, 0, fold, remove_from(whole, removed)[0])


def choose_designs(
    *, candidates: Mapping[str, Path], selector_inputs: SelectorInputs, designs: Path, threads: int
) -> None:
    """For each fit, the layer that does best on its inner folds. candidates: by context."""
    selector, by_fold = load_selector(selector_inputs, threads), defaultdict(list)
    assert selector
    for context, folder in candidates.items():
        for layer, fold in stored_folds(folder):
            by_fold[fold].append((context, layer))
    for fold, choices in with_progress(list(by_fold.items()), "fits"):
        loaded = (load_design(candidates[context], layer, fold) for context, layer in choices)
        gains = list(map(selector.gain, loaded)) if choices[1:] else [0]
        context, layer = choices[int(np.argmax(gains))]
        design = load_design(candidates[context], layer, fold)
        save_design(designs, 0, fold, design, choice=[str(layer), context])


def decompose_designs(
    *, designs: Path, inner_folds: int, decompositions: Path, threads: int
) -> None:
    """The long ones alone: any other is decomposed in less time than it is loaded in."""
    decompositions.mkdir(parents=True, exist_ok=True)
    for layer, fold in with_progress(stored_folds(designs), "designs"):
        n_samples, n_columns = stored_shape(fold_file(designs, layer, fold), "train")
        if is_long(n_samples, n_columns, 2):
            design = load_design(designs, layer, fold)
            inner = inner_blocks(n_samples, inner_folds, design.moments)
            if is_long(n_samples, n_columns, inner.max() + 1):
                found = decompose(design.train, inner, threads)
                save_decomposition(decompositions, layer, fold, found)


def list_components(
    *,
    subjects: Sequence[str],
    designs: Mapping[ModelVariant, Sequence[Path]],
    dataset: str,
    table: Path,
) -> None:
    """What `components: auto` chose. designs: each subject's folder."""
    counts = {
        folder: {
            layer_and_fold: load_components(folder, *layer_and_fold)
            for layer_and_fold in stored_folds(folder)
        }
        for folder in {folder for folders in designs.values() for folder in folders}
    }
    rows = [
        {"subject": subject, **variant.at(layer)._asdict(), "fold": fold}
        | {"components": "all" if count == WHOLE else count, "dataset": dataset}
        for variant, folders in designs.items()
        for subject, folder in zip(subjects, folders, strict=True)
        for (layer, fold), count in counts[folder].items()
    ]
    write_tsv(pd.DataFrame(rows), table)
