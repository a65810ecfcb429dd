import copy
import shutil

import pytest

from small_study import snakemake, write_study


@pytest.fixture(scope="session")
def finished(tmp_path_factory, tiny_bert):
    """The folder, config and terminal output of the small study. Tests only read it."""
    folder = tmp_path_factory.mktemp("study") / "my études"
    config = write_study(folder, tiny_bert)
    return folder, config, snakemake(folder, config)


@pytest.fixture
def study(finished, tmp_path):
    """A copy of the finished study, to change."""
    folder, config, _ = finished
    return shutil.copytree(folder, tmp_path / "copy"), copy.deepcopy(config)
