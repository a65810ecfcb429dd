"""The figure of the lists, and their part of the report."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from brainalign.analyses.explanations.arguments import GROUP
from brainalign.analyses.explanations.compute import SHARE
from brainalign.analyses.explanations.tables import CONFIRMED, KEYS, UNCHECKED
from brainalign.core.feature_set import FEATURES
from brainalign.core.spelling import listed
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import new_panels, write_figure
from brainalign.report.page import Page, Rank
from brainalign.report.style import BLUE, VERMILLION, first_groups, without_frame
from brainalign.report.wording import dataset_title, features_text

_DRAWN = 6  # phrases in each direction
_LONGEST_LABEL = 60


def draw(*, table: Path, files: Sequence[Path]) -> None:
    rows = _main(_read(table)).query("rank <= @_DRAWN")
    lists, note = first_groups(rows, KEYS, "lists")
    figure, grid = new_panels(0.6 + 2.1 * len(lists), len(lists))
    for axes, of_list in zip(grid[:, 0], lists, strict=True):
        of_list, first = of_list.sort_values("response"), of_list.iloc[0]
        colours = [VERMILLION if way == "drives" else BLUE for way in of_list["direction"]]
        labels = [
            textwrap.shorten(phrase, _LONGEST_LABEL, placeholder=" …")
            for phrase in of_list["phrase"]
        ]
        opacity = 1 if first["check"] == CONFIRMED else 0.35
        axes.barh(
            range(len(labels)), of_list["response"], color=colours, alpha=opacity, tick_label=labels
        )
        title = f"{_place(first)}: {first['check']}\n{features_text(first)}"
        axes.set_title(title, loc="left", fontsize="medium")
        without_frame(axes)
    grid[-1, 0].set_xlabel("Predicted response, in standard deviations of a channel")
    title = dataset_title(rows["dataset"].iloc[0], "Predictions")
    figure.suptitle(f"{title}: the phrases that drive and suppress{note}")
    write_figure(figure, rows, files)


def present(
    page: Page, *, table: Path, checks: Path, figure: Sequence[Path], has_corpus: bool
) -> None:
    tests, drives = _read(checks), _read(table).query("direction == 'drives' and rank <= 3")
    for _, of_set in _main(tests).groupby(FEATURES, sort=False):
        name, confirmed = page.name_of(of_set.iloc[0]), of_set[of_set["check"] == CONFIRMED]
        if (of_set["check"] == UNCHECKED).all():
            finding = f"The lists of phrases by {name} are unchecked. A check needs test runs."
        elif confirmed.empty:
            finding = f"The test runs confirm no list of the phrases that {name} ranks."
        else:
            best = confirmed.loc[confirmed["difference"].idxmax()]
            phrases = drives.merge(best[KEYS].to_frame().T)["phrase"]
            finding = (
                f"By {name}, {_place(best)} is predicted to be driven by "
                f"{listed(f'“{text}”' for text in phrases)}. Of the test runs' own phrases, its "
                f"highest tenth of phrases precedes recordings {best['difference']:.2f} standard "
                f"deviations above its lowest (q = {best['q']:.2g})."
            )
        page.conclude(Rank.OWN_QUESTION, finding)
    places, names = (list(map(f, tests.to_dict("records"))) for f in (_place, features_text))
    columns = {"place": ("Target", "{}"), "difference": ("Difference", "{:.3f}")}
    columns |= {"p": ("p", "{:.3g}"), "q": ("q", "{:.3g}"), "check": ("Check", "{}")}
    note = (
        "The difference is between the test recordings after the highest and the lowest tenth of "
        "the test runs' phrases. The lists themselves are in tables/explanations.tsv."
    )
    page.show_table("Explanations", tests.assign(name=names, place=places), columns, note, checks)
    page.show_figure(
        figure,
        "The phrases with the highest and the lowest predicted response. Pale bars mark a list "
        "that the test runs do not confirm, or that is unchecked.",
    )
    whose = "a corpus, each read by itself," if has_corpus else "the study's text"
    page.describe(
        "evidence",
        f"The phrases of {whose} were ranked by the mean predicted response to their words, less "
        "its trend with their number. With test runs, we compared the recordings after the highest "
        f"and the lowest {SHARE:.0%} of those runs' phrases, once word rate was regressed out. "
        "That difference was tested against all circular shifts, and adjusted for the false "
        "discovery rate over a subject's lists.",
    )


def _read(table: Path) -> pd.DataFrame:
    return read_tsv(table).fillna({"subject": GROUP})


def _main(rows: pd.DataFrame) -> pd.DataFrame:
    """The group's list of a region stands for those of its subjects."""
    of_group = rows["subject"] == GROUP
    return rows[of_group | ~rows["target"].isin(rows["target"][of_group])]


def _place(row: "pd.Series | dict[str, str]") -> str:
    target = "the mean of all channels" if row["target"] == "all" else row["target"]
    return f"{target} in {row['subject'] or 'the group'}".removesuffix(" in all")
