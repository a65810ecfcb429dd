import gc
import os
import uuid
from pathlib import Path
from zipfile import ZipFile

import pytest
import torch
from hypothesis import HealthCheck, settings

from brainalign.core.devices import resolve_device
from brainalign.io import public
from brainalign.workflow.plan import plan_study
from mock_gpu import MockGpu
from other_kinds import OTHER_KINDS, write_other_kinds
from small_study import serving
from tiny_models import FAMILIES, save_tiny_model

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that the other tests run beside them."""
    longest = ("test_cluster", "test_examples", "test_install", "test_command")
    items.sort(key=lambda item: item.path.stem not in longest)


@pytest.fixture(autouse=True, scope="module")
def frozen_heap():
    """nilearn collects garbage at each step, which is slow among the objects of all our imports."""
    gc.collect()
    gc.freeze()


def shared_folder(name):
    folder = Path(os.environ.get("BRAINALIGN_TEST_DATA", SHARED_DATA)) / name
    if not folder.is_dir():
        reason = f"the {name} data is not at {folder}; see docs/development.md"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder.resolve()


@pytest.fixture(autouse=True)
def no_users_downloads(monkeypatch, tmp_path_factory):
    """No test reads or fills the cache that the user's studies share."""
    monkeypatch.setenv("BRAINALIGN_DATA", str(tmp_path_factory.getbasetemp() / uuid.uuid4().hex))
    monkeypatch.delenv("BRAINALIGN_MIRROR", raising=False)


@pytest.fixture(scope="session")
def mirror_folder(tmp_path_factory):
    """Laid out as GitHub serves them: the mirror's files, and our copies of the other sources."""
    folder = tmp_path_factory.mktemp("mirror")
    for owner in shared_folder("mirror").iterdir():
        (folder / owner.name).symlink_to(owner)
    with ZipFile(shared_folder("blimp") / "blimp.zip") as archive:
        archive.extractall(folder / public.BLIMP.repository / public.BLIMP.commit)
    for data in (public.SYNTAXGYM, public.UD_EWT, public.COLA, public.MARVIN_LINZEN):
        place = folder / data.url.removeprefix(f"{public.GITHUB}/")
        place.parent.mkdir(parents=True)
        place.symlink_to(shared_folder(data.name) / ("suites" if data.name == "syntaxgym" else ""))
    return folder


@pytest.fixture
def public_data(mirror_folder, monkeypatch):
    """Every download then comes from a server on this machine."""
    with serving(mirror_folder) as url:
        monkeypatch.setenv("BRAINALIGN_MIRROR", url)
        yield url


@pytest.fixture(scope="session")
def alice_folder():
    return shared_folder("alice")


@pytest.fixture(scope="session")
def lebel_folder():
    return shared_folder("lebel")


@pytest.fixture(scope="session")
def listings_folder():
    return shared_folder("listings")


@pytest.fixture(scope="session")
def marvin_linzen_folder():
    return shared_folder("marvin_linzen")


@pytest.fixture(scope="session")
def knowledge_folder():
    """That which holds the suites, the treebank and CoLA."""
    (folder,) = {shared_folder(name).parent for name in ("syntaxgym", "ud_ewt", "cola")}
    return folder


@pytest.fixture(scope="session")
def word_timings_folder():
    return shared_folder("word_timings")


@pytest.fixture(scope="session")
def elmo_folder():
    return shared_folder("elmo_tiny")


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    """By family, the folder of a language model with three blocks and random weights."""
    return {family: save_tiny_model(family, tmp_path_factory.mktemp(family)) for family in FAMILIES}


@pytest.fixture(scope="session")
def tiny_bert(tiny_models):
    return tiny_models["bert"]


@pytest.fixture
def full_configs(tmp_path, monkeypatch):
    """Configs to plan, which between them ask for every rule and every output."""
    monkeypatch.chdir(tmp_path)
    Path("vectors.txt").write_text("the 1 2\n")
    write_other_kinds()
    first, second = ({"model": "bert", "layer": layer, "context": 10} for layer in (1, 7))
    analyses = {
        "models": {
            "bert": {"source": "google-bert/bert-base-uncased", "uniform_attention": [1]},
            "gpt2": {"kind": "surprisal", "source": "openai-community/gpt2"},
            "glove": {"kind": "static", "source": "vectors.txt"},
            "elmo": {"kind": "elmo"},
        },
        "significance": {"time_shift": [first]},
        "shared": {"depth": [first, second]},
        "controls": {"features": ["length"]},
        "noise_ceiling": True,
        "rsa": {},
        "heads": {"random_sets": 1},
        "agreement": {},
        "suites": {"path": "vectors.txt"},
        "probes": {
            "tasks": {"a": {"kind": "structural", "train": "vectors.txt", "test": "vectors.txt"}}
        },
    }
    kinds = ("simulated", "simulated_meg", "alice", "harry_potter")
    joined = {"both": {"kind": "joined", "parts": [first, second]}}
    joined |= {"tuned": {"kind": "tuned", "of": second}}
    joined |= {"rest": {"kind": "residual", "of": second, "without": [first]}}
    joined |= {"family": {"source": ["a/b", "a/c"], "depths": [0.5]}}
    stories = {
        "dataset": {"kind": "harry_potter"},
        "models": analyses["models"] | joined,
        "encoding": {"test_runs": ["4"], "components": "auto"},
        "learning_curve": True,
        "scorecard": True,
        "identification": {"for": [second]},
        "explanations": {"for": [second], "phrases": "vectors.txt"},
        "tuning": {"pairs": {"more": {"kind": "generated"}}},
    }
    return [*({"dataset": {"kind": kind}, **analyses} for kind in kinds), stories, *OTHER_KINDS]


@pytest.fixture
def full_studies(full_configs):
    return list(map(plan_study, full_configs))


@pytest.fixture
def mock_gpu():
    with MockGpu() as card:
        yield card


def _device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    if request.param == "mock cuda":
        request.getfixturevalue("mock_gpu")
    return resolve_device(request.param.split()[-1])


@pytest.fixture(params=["cpu", "cuda", pytest.param("mock cuda", marks=pytest.mark.full_size)])
def device(request):
    """For networks. In the usual tests, test_gpu_rules.py takes them through the mock."""
    return _device(request)


@pytest.fixture(params=["cpu", "cuda", "mock cuda"])
def array_device(request):
    """For ridge and scoring."""
    return _device(request)
