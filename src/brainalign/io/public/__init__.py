"""Public data that a study can download: where each set lies, and whom to credit for it.

The file of a set's name in this folder lists each path with its SHA-256, and then any facts that
planning needs before the download.
"""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class PublicData:
    name: str
    repository: str  # on GitHub
    commit: str
    folder: str
    authors: str
    licence: str | None
    is_third_party: bool = False

    @property
    def url(self) -> str:
        return "/".join(filter(None, [GITHUB, self.repository, self.commit, self.folder]))

    @property
    def checksums(self) -> dict[str, str]:
        return {path: row[0] for path, row in _listing(self.name).items()}

    def checksums_in(self, folder: str) -> dict[str, str]:
        """As a `Dataset` takes them."""
        return {f"{folder}/{path}": sha256 for path, sha256 in self.checksums.items()}

    def facts(self, path: str) -> list[str]:
        return _listing(self.name)[path][1:]

    @property
    def credit(self) -> str:
        """For the report."""
        terms = f"licence: {self.licence or 'none is stated'}"
        whose = "a third party's copy" if self.is_third_party else "the authors' own"
        return (
            f"The data are by {self.authors} ({terms}). The files were {whose}, from the GitHub "
            f"repository {self.repository} at commit {self.commit[:7]}."
        )


def mirrored(url: str) -> str:
    mirror = os.environ.get("BRAINALIGN_MIRROR", "").rstrip("/") or GITHUB
    return mirror + url.removeprefix(GITHUB) if url.startswith(f"{GITHUB}/") else url


@cache
def _listing(name: str) -> dict[str, list[str]]:
    lines = Path(__file__).with_name(f"{name}.txt").read_text().splitlines()
    return {path: facts for path, *facts in map(str.split, lines)}


ALICE = PublicData(
    "alice",
    "daandouwe/Thesis",
    "ec54039b6ac5ad7bf8c81b91768108e5be5c1ce0",
    "brain-data/syntax-in-rnng",
    "Brennan, Stabler, Van Wagenen, Luh and Hale (2016)",
    "CC BY 4.0",
    is_third_party=True,
)
LEBEL_COMPONENTS = PublicData(
    "lebel_components",
    "microsoft/automated-brain-explanations",
    "5570c1bf49cb64149592e9a029852e4cf61ee38b",
    "data/decoding",
    "LeBel et al. (2023)",
    "CC0, and MIT for the reduced copy",
    is_third_party=True,
)
TUCKUTE = PublicData(
    "tuckute",
    "MirceaPetcu/llms-and-cognition-project",
    "089e9262408c62f2f528c98a0cb3b73ea5fb4d5a",
    "data",
    "Tuckute et al. (2024)",
    None,
    is_third_party=True,
)
UCL = PublicData(
    "ucl",
    "Andrea-de-Varda/prediction-resource",
    "7162734da00a9a3c81d5ebaec65bdf6d59e931fc",
    "",
    "Frank et al. (2013 and 2015), as gathered by de Varda, Marelli and Amenta",
    None,
    is_third_party=True,
)
NATURAL_STORIES = PublicData(
    "natural_stories",
    "languageMIT/naturalstories",
    "4700daad696e942f5aba23c957a7423d0de66612",
    "naturalstories_RTS",
    "Futrell et al. (2021)",
    "CC BY-NC-SA 4.0",
)
MARVIN_LINZEN = PublicData(
    "marvin_linzen",
    "BeckyMarvin/LM_syneval",
    "edb737877a02092807ac55e165d653108b8e1509",
    "data/templates",
    "Marvin and Linzen (2018)",
    "MIT",
)
BLIMP = PublicData(
    "blimp",
    "alexwarstadt/blimp",
    "3e56b06fcabca9b30822fc66435fca6b1aa40bb1",
    "data",
    "Warstadt et al. (2020)",
    "CC BY",
)
SYNTAXGYM = PublicData(
    "syntaxgym",
    "cpllab/syntactic-generalization",
    "43f1f86",
    "test_suites/json",
    "Hu, Gauthier, Qian, Wilcox and Levy (2020)",
    "MIT",
)
UD_EWT = PublicData(
    "ud_ewt",
    "UniversalDependencies/UD_English-EWT",
    "15d613d",
    "",
    "Silveira et al. (2014) and the contributors to Universal Dependencies",
    "CC BY-SA 4.0",
)
COLA = PublicData(
    "cola",
    "nyu-mll/CoLA-baselines",
    "dd095d3",
    "acceptability_corpus/cola_public/raw",
    "Warstadt, Singh and Bowman (2019)",
    "for research use",
)
