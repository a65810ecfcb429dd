"""The agreement test in the report, and its figure against the brain fit."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from brainalign.analyses.agreement.compute import brain_and_agreement_changes
from brainalign.analyses.agreement.grid import agreement_grid, agreement_legend
from brainalign.analyses.agreement.settings import Agreement
from brainalign.core.spelling import counted
from brainalign.io.npz import load_arrays
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.figures import brain_and_agreement
from brainalign.report.page import Page, Rank
from brainalign.report.wording import FDR_REFERENCE, PSEUDO_LIKELIHOOD_REFERENCE
from brainalign.study.variants import BASE_VARIANT

_ITEMS = {
    "marvin_linzen": "the sentence pairs of Marvin and Linzen (2018)",
    "blimp": "the minimal pairs of BLiMP (Warstadt et al., 2020)",
    "generated": "sentence pairs generated from templates, not a published set",
    "file": "sentence pairs from a file",
}

_SCORING = {
    "word": (
        "In {} pairs the one word that differs was masked, as by Goldberg (2019).",
        "Goldberg, Y. (2019). Assessing BERT's syntactic abilities. arXiv:1901.05287.",
    ),
    "sentence": (
        "In {} pairs we compared the sentences' log-likelihoods, which for a masked model are "
        "pseudo-log-likelihoods (Salazar et al., 2020).",
        PSEUDO_LIKELIHOOD_REFERENCE,
    ),
}
_MARVIN_LINZEN = (
    "Marvin, R., & Linzen, T. (2018). Targeted syntactic evaluation of language models. EMNLP."
)


def draw(*, brain: Path, table: Path, files: Sequence[Path]) -> None:
    changes = brain_and_agreement_changes(read_tsv(brain), read_tsv(table))
    write_figure(brain_and_agreement(changes), changes, files)


def present(
    page: Page, *, table: Path, scores: Path, figure: Sequence[Path] | None, settings: Agreement
) -> None:
    rows = read_tsv(table).fillna({"verdict": ""})
    first, kind, size = rows.iloc[0], settings.items.kind, settings.per_condition
    base, *altered = _findings(rows)
    if altered:
        page.findings += [base, *altered]
        for sentence in (base, *altered):
            page.headline(Rank.DESCRIPTION, sentence)
    else:
        page.state(base)
    page.sections["agreement"] = {
        "intro": f"The share of pairs that {first['model']} gets right. Items: {first['items']}.",
        "rows": agreement_grid(rows),
        "legend": agreement_legend(rows, settings.q),
    }
    if figure:
        page.show_figure(
            figure, "Each altered layer's change in brain fit against its change in agreement."
        )
    sample = "" if size == "all" else f", up to {size} per condition"
    stored = load_arrays(scores)
    units = sorted(set(stored["scored_by"].tolist()) - {""}, reverse=True)
    page.describe(
        "agreement",
        f"We tested whether {first['model']} prefers the grammatical sentence in {_ITEMS[kind]}"
        f"{sample}.",
        *(_SCORING[unit][0].format(f"{(stored['scored_by'] == unit).sum():,}") for unit in units),
        cites=[
            *(_SCORING[unit][1] for unit in units),
            *[_MARVIN_LINZEN] * (kind == "marvin_linzen"),
        ],
    )
    if rows["variant"].nunique() > 1:
        page.describe(
            "agreement",
            "Networks with uniform attention in one layer were compared with the unaltered one by "
            f"paired t-tests, at a false discovery rate of {settings.q:g} "
            "(Benjamini and Hochberg, 1995).",
            cites=[FDR_REFERENCE],
        )
    page.seeds.append(f"agreement.seed {settings.seed}")
    page.software.append(("Agreement", str(stored["provenance"])))


def _findings(table: pd.DataFrame) -> Iterator[str]:
    base = table[table["variant"] == BASE_VARIANT]
    first, altered = base.iloc[0], table[table["variant"] != BASE_VARIANT]
    yield (
        f"{first['model']} prefers the grammatical sentence in {base['accuracy'].mean():.1%} of "
        f"the pairs, as a mean over {counted(base['accuracy'].count(), 'condition')} "
        f"(items: {first['items']})."
    )
    if len(altered):
        gains, losses = ((altered["verdict"] == verdict).sum() for verdict in ("gain", "loss"))
        yield (
            f"Of {altered['change'].count()} comparisons of {first['model']} with and without "
            f"uniform attention, the paper's test finds a gain in {gains} and a loss in {losses}."
        )
