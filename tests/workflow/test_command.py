"""What `brainalign run` shows, and how a job starts."""

import importlib
import os
import pickle
import pty
import re
import signal
import subprocess
import sys
import venv
from contextlib import suppress
from types import SimpleNamespace

import pytest
import yaml
from snakemake.common import get_snakemake_searchpaths

from brainalign.study.task import Task, call
from brainalign.workflow.jobs import Job
from brainalign.workflow.payload import JobPayload
from small_study import ROOT, only_error, write_study

COMMAND = [sys.executable, "-m", "brainalign"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT / "src"), "TERM": "xterm"}
OWN_RULES = """
rule noisy:
    shell: "echo chatter; printf '\\\\r5%%' >&2; sleep 1.5"
rule second_try:
    retries: 1
    shell: "test -e tried || (touch tried; false)"
rule killed:
    output: "killed{n}"
    shell: "kill -9 $$"
rule idle:
    output: "never"
    shell: "true"
rule endless:
    shell: "sleep 100"
rule in_conda:
    conda: "env.yaml"
    shell: "true"
"""


def brainalign(folder, *arguments, fails=False, conda=None):
    """conda: the folder that holds one."""
    path = {"PATH": f"{conda}:{os.defpath}", "BRAINALIGN_ENVS": str(conda)} if conda else {}
    done = subprocess.run(
        [*COMMAND, *arguments, *([] if conda else ["--no-conda"])],
        cwd=folder,
        env=ENVIRONMENT | path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output = done.stdout.decode()
    assert bool(done.returncode) == fails, output
    assert not re.search("[\r\x1b]|Traceback", output)
    return output


@pytest.fixture
def own_rules(tmp_path):
    (tmp_path / "own.smk").write_text(OWN_RULES)
    return ["run", "--snakefile", "own.smk", "--cores", "2", "--latency-wait", "0"]


def test_a_run_ends_with_its_warnings_its_finding_and_its_report(study):
    folder, config = study
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    for name in ("report.html", "cache/recordings/02.npz"):
        (folder / "results" / name).unlink()
    lines = brainalign(folder, "run").splitlines()
    assert len(lines) < 20
    assert any(re.fullmatch(r" *\d+%  \w+, about \d+ \w+ left", line) for line in lines)
    assert sum(line.startswith("warning: data/02.npy") for line in lines) == 1
    assert lines[-3].startswith("warning: ")
    assert lines[-2].startswith("Main finding: ")
    assert lines[-1] == f"Report: {folder / 'results/report.html'}"

    _, idle, *ending = brainalign(folder, "run").splitlines()
    assert idle.startswith("Nothing to be done")
    assert ending == lines[-2:]

    checked = brainalign(folder, "check")
    assert re.findall(r"^check: (\d+): read ", checked, re.MULTILINE) == ["01", "02"]
    assert "No fault found" in checked
    assert "Report:" not in checked


def test_bad_input_ends_the_run_with_its_one_error(tmp_path):
    config = write_study(tmp_path, None) | {"models": {"words": {"kind": "one_hot"}}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    (tmp_path / "story.tsv").write_text("word\tonset\nthe\t1\nbell\tsoon\n")
    output = brainalign(tmp_path, "run", "results/tables/words.tsv", fails=True)
    assert "story.tsv" in only_error(output)
    assert output.splitlines()[-1].startswith("error: ")


def test_what_jobs_print_goes_to_the_transcript_and_a_retry_is_no_error(tmp_path, own_rules):
    output = brainalign(tmp_path, *own_rules, "noisy", "second_try")
    assert not re.search("chatter|error|Snakemake", output)
    (transcript,) = tmp_path.glob(".snakemake/log/*.run.log")
    assert "chatter" in transcript.read_text()


@pytest.mark.parametrize("flag", ["--verbose", "--dry-run"])
def test_snakemakes_own_output_can_be_had(tmp_path, own_rules, flag):
    output = brainalign(tmp_path, *own_rules, "second_try", flag)
    assert "rule second_try:" in output
    assert "Resources before job selection" not in output


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ("killed1 killed2", r"The job killed \d, like 1 more, was killed, .* lack of memory"),
        ("nonesuch", "No rule to produce nonesuch"),
        ("never", ".*output files are missing"),
        ("noisy --executor slurm", ".*--jobs"),
    ],
)
def test_snakemakes_own_errors_get_one_line(tmp_path, own_rules, targets, message):
    output = brainalign(tmp_path, *own_rules, *targets.split(), fails=True)
    assert re.match(message, only_error(output))


def test_a_locked_directory_is_told(tmp_path, own_rules):
    (tmp_path / ".snakemake/locks").mkdir(parents=True)
    (tmp_path / ".snakemake/locks/0.output.lock").write_text("never\n")
    assert "--unlock" in only_error(brainalign(tmp_path, *own_rules, "never", fails=True))


def test_creating_an_environment_takes_one_line_and_its_failure_gives_the_reason(
    tmp_path, own_rules
):
    (tmp_path / "env.yaml").write_text("dependencies: [nonesuch]")
    (tmp_path / "conda").write_text("""#!/bin/sh
case $1 in
  --version) echo conda 26.7.3 ;;
  info) echo '{"conda_prefix": "/none", "platform": "linux-64"}' ;;
  config) echo '{"get": {"channel_priority": "strict"}, "channel_priority": "strict"}' ;;
  *) seq 1000; echo nothing provides nonesuch; exit 1 ;;
esac
""")
    (tmp_path / "conda").chmod(0o755)
    output = brainalign(tmp_path, *own_rules, "in_conda", fails=True, conda=tmp_path)
    assert output.count("creating conda environments") == 1
    assert re.fullmatch("Could not create .{,600} nothing provides nonesuch", only_error(output))


def test_a_terminal_gets_one_bar_and_ctrl_c_one_error(tmp_path, own_rules):
    ours, theirs = pty.openpty()
    run = subprocess.Popen(
        [*COMMAND, *own_rules, "endless", "--no-conda"],
        cwd=tmp_path,
        env=ENVIRONMENT,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal:
        while shown.count(b"[--------------------]   0%  endless") < 3:
            shown += terminal.read(1)
        os.killpg(run.pid, signal.SIGINT)
        with suppress(OSError):  # Linux's way to say that the other end is closed
            while more := terminal.read(1000):
                shown += more
    assert run.wait() != 0
    lines = [line.rpartition("\r\x1b[K")[2] for line in shown.decode().split("\r\n")]
    assert not [line for line in lines if "%" in line]
    assert only_error("\n".join(lines)).startswith("The run was stopped")


PROBE = """
import importlib.util, dataclasses

@dataclasses.dataclass
class Libraries:
    names: list

def look(libraries, seen):
    seen.write_text(" ".join(filter(importlib.util.find_spec, libraries.names)))
"""


@pytest.mark.parametrize(("is_own", "seen"), [(False, ""), (True, "numpy snakemake")])
def test_a_job_needs_no_variable_and_sees_only_its_own_pythons_libraries(
    tmp_path, monkeypatch, is_own, seen
):
    """As in a container. The other Python shares its base with Snakemake's, the hardest case."""
    (lent := tmp_path / "lent").mkdir()
    (lent / "job_probe.py").write_text(PROBE)
    monkeypatch.syspath_prepend(lent)
    monkeypatch.delitem(sys.modules, "job_probe", raising=False)
    libraries = importlib.import_module("job_probe").Libraries(["numpy", "snakemake"])
    task = Task("probe", call("job_probe:look", libraries=libraries), {"seen": tmp_path / "seen"})
    job = SimpleNamespace(
        params=SimpleNamespace(job=JobPayload(Job("probe", [task]), tmp_path)),
        **{"rule": "probe", "log": ["log"], "wildcards": [], "output": []},
        **{"threads": 1, "resources": {}, "config": {}},
    )
    (tmp_path / "brainalign.py").write_text("raise SystemExit('another copy')")
    preamble = (
        f"import pickle, sys; sys.path.extend({get_snakemake_searchpaths()!r}); "
        f"snakemake = pickle.loads({pickle.dumps(job)!r})\n"
    )
    (tmp_path / "script.py").write_text(preamble + (ROOT / "src/run_job.py").read_text())
    venv.create(tmp_path / "other", symlinks=True)
    python = sys.executable if is_own else tmp_path / "other/bin/python"
    status = subprocess.call([python, "script.py"], cwd=tmp_path, env={})
    assert status == 0, (tmp_path / "log").read_text()
    assert (tmp_path / "seen").read_text() == seen
