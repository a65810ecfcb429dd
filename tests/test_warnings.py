"""Warnings come once a kind, the important ones first, at the end of a run and in the report."""

import json
import logging
import re

from brainalign.study.task import Task, call
from brainalign.workflow import report
from brainalign.workflow.ledger import Ledger, Software, warnings_file
from brainalign.workflow.messages import LogFormat, print_new_messages
from brainalign.workflow.perform import perform
from brainalign.workflow.warning_kinds import NOTES
from small_study import ROOT

log = logging.getLogger("brainalign.planted")


def warn(subject, mark=None):
    log.warning("Running on the CPU because %s.", "there is no GPU")
    log.warning("The recording of %s is flat.", subject)
    log.warning("%s", f"data/{subject}.npy has {len(subject)} gaps.")
    log.warning("%s", "The text is in capitals.")
    if mark:
        mark.touch()


def expected(place):
    return [
        f"The recording of ann is flat. (2 more of this kind in {place})",
        f"data/ann.npy has 3 gaps. (2 more of this kind in {place})",
        "The text is in capitals.",
        "Running on the CPU because there is no GPU.",
    ]


def test_at_the_end_of_a_run(tmp_path, monkeypatch, capsys):
    for subject in ("ann", "bob", "carol"):
        handler = logging.FileHandler(tmp_path / f"{subject}.log")
        handler.setFormatter(LogFormat())
        monkeypatch.setattr(log, "handlers", [handler])
        log.error("It failed.")
        warn(subject)
        handler.close()
    print_new_messages(str(tmp_path), {})
    lines = [f"warning: {line}" for line in expected(tmp_path)]
    assert capsys.readouterr().err.splitlines() == [*lines, "error: It failed."]


def test_in_the_report(tmp_path, caplog):
    caplog.set_level(logging.WARNING, "brainalign")
    subjects = ("ann", "bob", "carol")
    for subject in subjects:
        task = Task("warn", call(f"{__name__}:warn", subject=subject), {"mark": tmp_path / subject})
        perform(task, Software("", {}), Ledger(tmp_path))
    assert report._warnings(tmp_path / "cache/warnings", subjects) == expected("cache/warnings")


def test_those_stored_without_a_kind_go_by_their_wording(tmp_path):
    many = [f"data/s{n}.npy has {n} constant channels." for n in range(300)]
    warnings_file(tmp_path, "a").write_text(json.dumps([*many, "The gap is short."]))
    assert report._warnings(tmp_path, ["a"]) == [
        f"{many[0]} (299 more of this kind in cache/warnings)",
        "The gap is short.",
    ]


def test_every_note_is_worded_as_some_module_words_it():
    """One that is reworded would count as important."""
    files = (path for path in ROOT.glob("src/**/*.py") if path.stem != "warning_kinds")
    source = re.sub(r'"\s+f?"', "", "".join(path.read_text() for path in files))
    assert [words for words in NOTES if words not in source] == []
