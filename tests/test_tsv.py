"""Text comes back from a table as it went in, in any column."""

import pandas as pd

from brainalign import open_results
from brainalign.io.tsv import write_tsv

TEXTS = ["=1+1", "-ish", "@home", "'-ish", "''=a", "'tis", "--", "'", "(1;%a%) < 2"]


def test_no_column_keeps_the_guard_against_formulas(tmp_path):
    (tmp_path / "tables").mkdir()
    table = pd.DataFrame({"word": TEXTS, "any_other": TEXTS, "r": -0.5, "is_kept": True})
    write_tsv(table, path := tmp_path / "tables/scores.tsv")
    assert "\n'=1+1\t'=1+1\t-0.5\t" in path.read_text()
    pd.testing.assert_frame_equal(open_results(tmp_path).table("scores"), table)
