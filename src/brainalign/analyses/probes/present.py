"""The probes' scores in one table, and in the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from brainalign.core.spelling import listed
from brainalign.io.npz import load_arrays
from brainalign.io.tsv import read_tsv, write_tsv
from brainalign.report.page import Page
from brainalign.report.wording import PSEUDO_LIKELIHOOD_REFERENCE
from brainalign.study.variants import BASE_VARIANT, variant_name

MEASURE_NAMES = {
    "choice_accuracy": "accuracy",
    "whole_questions": "share of questions wholly right",
    "answer_f1": "F1 of the chosen answer",
    "exact_match": "exact match",
    "accuracy": "accuracy",
    "accuracy_by_sum": "accuracy by summed likelihood",
    "control_accuracy": "accuracy on the control task",
    "selectivity": "selectivity",
    "uuas": "UUAS",
    "matthews": "Matthews correlation",
    "f1": "F1",
    "macro_f1": "macro F1",
    "pearson": "Pearson r",
    "spearman": "Spearman rho",
}
_SENTENCES = (
    "Sentence labels were predicted from the mean of the words' vectors, by logistic or ridge "
    "regression. The two sentences of a pair were read apart."
)
_METHODS = {
    "word_label": (
        "Word labels were predicted by logistic regression, beside a control task with a random "
        "label for each word type (Hewitt and Liang, 2019).",
        "Hewitt, J., & Liang, P. (2019). Designing and interpreting probes with control tasks. "
        "EMNLP.",
    ),
    "structural": (
        "Trees were predicted by the structural probe of Hewitt and Manning (2019) at rank 64, and "
        "scored by the share of undirected edges found (UUAS), without punctuation.",
        "Hewitt, J., & Manning, C. D. (2019). A structural probe for finding syntax in word "
        "representations. NAACL.",
    ),
    "glue": (
        _SENTENCES,
        "Wang, A., et al. (2019). GLUE: A multi-task benchmark and analysis platform for natural "
        "language understanding. ICLR.",
    ),
    "superglue": (
        _SENTENCES,
        "Wang, A., et al. (2019). SuperGLUE: A stickier benchmark for general-purpose language "
        "understanding systems. NeurIPS.",
    ),
    "swag": (
        "In multiple choice, the ending with the highest log-likelihood per token was chosen. For "
        "a masked model this is the pseudo-log-likelihood (Salazar et al., 2020).",
        PSEUDO_LIKELIHOOD_REFERENCE,
    ),
}
_COLUMNS = [
    "model",
    "task",
    "variant",
    "layer",
    "measure",
    "score",
    "baseline",
    "n_train",
    "n_test",
]


def write_table(*, scores: Mapping[str, Mapping[str, Path]], table: Path) -> None:
    """scores: by model, and then by task."""
    rows = pd.concat(
        pd.DataFrame(load_arrays(path)).assign(model=model, task=task)
        for model, tasks in scores.items()
        for task, path in tasks.items()
    )
    write_tsv(rows.assign(variant=rows["altered"].map(variant_name))[_COLUMNS], table)


def present(
    page: Page,
    *,
    table: Path,
    scores: Sequence[Path],
    kinds: Mapping[str, str],
    seed: int,
    figure: Sequence[Path] | None,
) -> None:
    every = read_tsv(table)
    for (model, task), rows in every.groupby(["model", "task"], sort=False):
        main = rows[rows["measure"] == rows["measure"].iloc[0]]
        base = main[main["variant"] == BASE_VARIANT]
        measure = MEASURE_NAMES[main["measure"].iloc[0]]
        best = base.sort_values("score", ascending=False, kind="stable").iloc[0]
        place = f" at the layer where it is highest, {best['layer']}" * (len(base) > 1)
        page.state(
            f"On the task {task}, the {measure} of {model} is {best['score']:.3f}{place}, "
            f"against {best['baseline']:.3f} for a guess without the network."
        )
        note = (
            f"On {best['n_test']:,} test items. The network is frozen, so these scores cannot be "
            "compared with those of fine-tuned models on a leaderboard."
        )
        page.show_knowledge(f"Probe: {task}, {model}", _by_layer(rows, main), note, table)
    if figure:
        page.show_figure(
            figure,
            "Each layer's brain fit beside its probes. Dashed lines show a guess without the "
            "network. Neighbouring layers are much alike, so a correlation over layers is no test.",
        )
    sentences, references = zip(*(_METHODS[kind] for kind in kinds.values()), strict=True)
    if set(kinds.values()) != {"swag"}:
        page.describe(
            "probes",
            f"We probed the frozen layers of {listed(every['model'].unique())} on "
            "held-out sentences. Each sentence was read whole, and a word's vector was the mean "
            "of its pieces.",
        )
    page.describe("probes", *dict.fromkeys(sentences), cites=references)
    page.seeds.append(f"probes.seed {seed}")
    page.software += [("Probes", str(load_arrays(path)["provenance"])) for path in scores]


def _by_layer(rows: pd.DataFrame, main: pd.DataFrame) -> pd.DataFrame:
    """Every measure of the base network, and the main one of each variant."""
    listed_rows = pd.concat([rows[rows["variant"] == BASE_VARIANT], main]).drop_duplicates()
    titles = listed_rows["measure"].map(MEASURE_NAMES)
    titles = titles.where(
        listed_rows["variant"] == BASE_VARIANT, titles + ", " + listed_rows["variant"]
    )
    grid = listed_rows.assign(title=titles).pivot_table("score", "layer", "title", sort=False)
    return grid.sort_index().rename_axis("Layer")
