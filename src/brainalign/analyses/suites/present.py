"""The suites in the report."""

from collections.abc import Mapping
from pathlib import Path

from brainalign.core.spelling import counted, listed
from brainalign.io.npz import load_arrays
from brainalign.io.tsv import read_tsv
from brainalign.report.page import Page
from brainalign.study.variants import BASE_VARIANT

_SYNTAXGYM = (
    "Gauthier, J., Hu, J., Wilcox, E., Qian, P., & Levy, R. (2020). SyntaxGym: An online platform "
    "for targeted evaluation of language models. ACL, System Demonstrations."
)


def present(page: Page, *, table: Path, scores: Mapping[str, Path]) -> None:
    every = read_tsv(table)
    for model, rows in every.groupby("model", sort=False):
        accuracies = rows.pivot_table("accuracy", "suite", "variant", sort=False)
        means = accuracies.mean()
        page.state(
            f"{model} meets every prediction in {means[BASE_VARIANT]:.1%} of the items, as a mean "
            f"over {counted(len(accuracies), 'test suite')}."
        )
        accuracies.loc["Mean of all suites"] = means
        note = "The share of each suite's items for which all its predictions hold."
        page.show_knowledge(f"Test suites: {model}", accuracies.rename_axis("Suite"), note, table)
    page.describe(
        "suites",
        f"We gave {listed(every['model'].unique())} test suites in the format of "
        "SyntaxGym (Gauthier et al., 2020). A sentence's regions were joined by spaces and read "
        "after a start token. An item counted as right if all predictions held on the regions' "
        "surprisals.",
        cites=[_SYNTAXGYM],
    )
    page.software += [("Suites", str(load_arrays(path)["provenance"])) for path in scores.values()]
