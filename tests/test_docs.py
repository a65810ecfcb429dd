"""The manual against the code: its generated parts, examples, links and list of outputs."""

import re
import runpy
import shlex

import pytest
import yaml
from snakemake.cli import get_argument_parser

from brainalign.cli.main import _parser
from brainalign.core.errors import InputError
from brainalign.core.validation import validated
from brainalign.models.registry import MODEL_KINDS
from brainalign.study.families import with_members
from brainalign.workflow.plan import config_schema, plan_study
from small_study import ROOT, write_study

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
BERT = {"bert": {"source": "google-bert/bert-base-uncased"}}
READERS_FILE = re.compile(r"there is no (file|folder)|no file matches|holds no")


def examples(page, language):
    return [
        re.sub(f"(?m)^{indent}", "", code)
        for indent, own, code in BLOCK.findall(page.read_text())
        if own == language
    ]


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def small_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_study(tmp_path, "unused")


@pytest.mark.parametrize("script", ["make_config_page.py", "make_rule_graph.py"])
def test_a_generated_page_is_current(script):
    maker = runpy.run_path(DOCS / script)
    assert maker["PAGE"].read_text() == maker["page"](), f"Run docs/{script}."


@pytest.mark.parametrize(
    "example",
    [
        pytest.param(example, id=f"{page.name}-{number}")
        for page in PAGES
        if page.name != "architecture.md"  # workflow/test_extending.py runs its examples.
        for number, example in enumerate(examples(page, "yaml"), start=1)
    ],
)
def test_an_example_is_a_valid_config(example, small_study):
    config = {"dataset": small_study["dataset"], "models": BERT, **yaml.safe_load(example)}
    # Planning stops at the first file that the reader is to bring, so the keys are checked apart.
    for name, model in with_members(validated(config, config_schema())["models"])[0].items():
        MODEL_KINDS.parse(model, f"models.{name}")
    fault = None
    try:
        plan_study(config)
    except InputError as error:
        fault = str(error)
    assert fault is None or READERS_FILE.search(fault)


def test_the_tutorial_writes_the_files_that_it_names(small_study):
    page = DOCS / "tutorial.md"
    config = yaml.safe_load(examples(page, "yaml")[-1])
    written = {path.removeprefix("results/") for path in plan_study(config).makers}
    named = set(re.findall(r"`(?:results/)?([\w/]+\.(?:tsv|html|bib))`", prose(page)))
    assert len(named) > 5
    assert named <= written


def test_every_command_is_one_that_the_program_takes():
    text = "\n".join(code for page in PAGES for code in examples(page, "sh")).replace("\\\n", "")
    commands = re.findall(r"(?:^|\s)brainalign ([a-z].*)", text)
    assert len(commands) > 15
    for command in commands:
        own, rest = _parser().parse_known_args(shlex.split(command, comments=True))
        if own.command in ("run", "check"):
            get_argument_parser().parse_args(rest)
        else:
            assert rest == [], command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken = []
    for link in re.findall(r"\]\((?!https?://)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/(\w+\.md)", prose(ROOT / "README.md")))
    assert linked == {page.name for page in DOCS.glob("*.md")}


@pytest.fixture
def outputs(full_studies):
    """The parts of each path within the results."""
    paths = (path for study in full_studies for task in study.tasks for path in task.outputs)
    return {path.relative_to("results").parts for path in paths}


def test_every_table_and_figure_is_documented(outputs):
    tables = {parts[1] for parts in outputs if parts[0] == "tables"}
    figures = {parts[1].partition(".")[0] for parts in outputs if parts[0] == "figures"}
    channels = {parts[1] for parts in outputs if parts[0] == "channels"}
    assert len(tables) > 20
    assert len(figures) > 10
    page, names = (DOCS / "outputs.md").read_text(), tables | figures | channels
    assert {name for name in names if not re.search(rf"`(\w+/)?{name}[`/]", page)} == set()


def test_every_folder_of_the_output_is_documented(outputs):
    tops = {parts[0] for parts in outputs}
    page = (DOCS / "outputs.md").read_text()
    assert {name for name in tops if not re.search(f"`{name}[`/]", page)} == set()


def test_every_documented_array_is_one_that_is_stored(outputs):
    named = set(re.findall(r"^\| `(\w+)/", (DOCS / "cache.md").read_text(), re.MULTILINE))
    assert len(named) == 7
    assert named <= {parts[1] for parts in outputs if parts[0] == "cache"}
