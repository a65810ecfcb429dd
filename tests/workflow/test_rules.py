"""The rules declare what their tasks do. Most other tests run the tasks without them."""

import re
from contextlib import chdir
from pathlib import Path

import pytest

from brainalign.workflow.jobs import paths_read
from brainalign.workflow.plan import plan_study
from other_kinds import OTHER_KINDS, write_other_kinds
from small_study import ROOT, only_error, snakemake

RULES = {
    name: text
    for path in (ROOT / "rules").glob("*.smk")
    for name, text in re.findall(r"^rule (\w+):\n((?: .*\n)+)", path.read_text(), re.MULTILINE)
}
GATHERING = ("figure", "report", "index", "check", "prefetch")  # They may read any result.
LENGTH = {"kind": "properties", "properties": ["length"]}
FMRI = {
    "dataset": {"kind": "simulated"},
    "models": {
        "net": {"source": "a/b", "layers": [1], "contexts": [2], "uniform_attention": [1]},
        "surprisal": {"kind": "surprisal", "source": "a/c"},
        "length": LENGTH,
        "joined": {"kind": "joined", "parts": ["net", "length"]},
        "tuned": {"kind": "tuned", "of": "net", "region": "planted_word"},
        "rest": {"kind": "residual", "of": "net", "without": ["length"]},
        "family": {"source": ["a/d", "a/e"], "depths": [0.5], "contexts": [2]},
    },
    "encoding": {"test_runs": ["2"], "components": "auto"},
    "learning_curve": {"runs": [1]},
    "significance": {"time_shift": ["net"]},
    "controls": ["rate"],
    "shared": {"both": ["net", "length"]},
    "noise_ceiling": True,
    "scorecard": True,
    "identification": {"for": ["net"]},
    "explanations": {"for": ["net"], "phrases": __file__},
    "rsa": {"gap": 4},
    "heads": {"random_sets": 1, "model": "net"},
    "agreement": {"conditions": ["vp_coord"], "model": "net"},
    "suites": {"model": "net"},
    "probes": {"model": "net", "tasks": {"endings": {"kind": "swag", "test": __file__}}},
}
MEG = {"dataset": {"kind": "simulated_meg"}, "models": {"length": LENGTH}}
ABSENT = {"dataset": {"kind": "harry_potter", "subjects": ["F"]}, "models": {"length": LENGTH}}


def tasks_of(config, folder):
    with chdir(folder):
        write_other_kinds()
        return plan_study(config).tasks


def function_of(task):
    is_wrapped = task.work.function.endswith(":in_units")
    work = task.work.arguments["work"] if is_wrapped else task.work
    return work.function.removeprefix("brainalign.")


def named_in_rule(task, tasks):
    """Its function, the results that it reads, and those that it writes behind a mark."""

    def place(path):
        parts = Path(path).parts[1:]
        return "/".join(parts[: 1 + (parts[0] == "cache")])

    made = {str(path) for other in tasks for path in other.outputs}
    read = [path for path in paths_read(task) if path in made and task.rule not in GATHERING]
    written = task.outputs if task.owner is not None else []
    return [*[function_of(task)] * (task.rule != "figure"), *map(place, [*read, *written])]


def test_each_rule_asks_for_its_own_tasks_and_runs_them_in_their_environment(tmp_path):
    tasks = [
        task for config in (FMRI, MEG, ABSENT, *OTHER_KINDS) for task in tasks_of(config, tmp_path)
    ]
    assert {task.rule for task in tasks} == RULES.keys() - {"stored_file", "stored_folder"}
    for task in tasks:
        text = RULES[task.rule]
        assert set(re.findall(r'plan\.\w+\("(\w+)"\)', text)) == {task.rule}
        assert [name for name in named_in_rule(task, tasks) if name not in text] == [], task.rule
        assert f"/envs/{task.environment}.yaml" in text or "plan.environment" in text, task.rule


@pytest.mark.parametrize("config", [FMRI, MEG], ids=["fmri", "meg"])
def test_a_rule_lists_what_its_task_writes_or_else_leaves_a_mark(config, tmp_path):
    tasks = tasks_of(config, tmp_path)
    asked = [task for task in tasks if task.is_on_request][:1]
    tasks = [task for task in tasks if not task.is_on_request] + asked
    targets = ["all", "check", "prefetch", *(task.outputs[0] for task in asked)]
    output = snakemake(tmp_path, config, *targets, "--dry-run")
    jobs = re.findall(r"rule (\w+):\n(?:    input: .*\n)?    output: (.*)", output)
    listed = {(rule, path) for rule, paths in jobs for path in paths.split(", ")}
    marks = {(rule, path) for rule, path in listed if path.startswith("results/cache/jobs/")}
    assert {rule for rule, _ in marks} == {task.rule for task in tasks if task.owner is not None}
    assert listed - marks == {
        (task.rule, str(path)) for task in tasks if task.owner is None for path in task.outputs
    }


def test_a_path_that_the_config_does_not_ask_for_is_one_error(tmp_path):
    path = "results/cache/embeddings/length/learned/context-9"
    output = snakemake(tmp_path, MEG, path, "--dry-run", check=False)
    assert only_error(output) == f"the config does not ask for {path}."
