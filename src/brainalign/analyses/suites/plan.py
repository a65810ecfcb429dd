"""The suites, their regions' surprisals under each network, and the tables."""

from dataclasses import dataclass
from pathlib import Path

from brainalign.core.keys import Filled, key
from brainalign.io.patterns import file_or_folder
from brainalign.io.public import SYNTAXGYM
from brainalign.study.sizes import megabytes
from brainalign.study.study import Study
from brainalign.study.task import Call, Needs, Task, call
from brainalign.study.tested import memory_mb, plan_variants, seconds, tested_models
from brainalign.study.variants import ModelKeys, Tested

_PACKAGE = "brainalign.analyses.suites"
_BYTES_PER_TOKEN = 12  # in the stored suites


@dataclass(frozen=True, kw_only=True)
class Suites(ModelKeys):
    path: Filled | None = key(
        None,
        "A suite in SyntaxGym's JSON format, or a folder of them.",
        unset="SyntaxGym's 34, which are downloaded",
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    suites: Suites | None = key(
        None,
        "Tests of whether a causal model is surprised where a reader would be.",
        more="See [Test suites](knowledge.md#test-suites).",
    )


def plan(study: Study) -> None:
    if not (settings := study.settings(Keys).suites):
        return
    suites, scores = plan_items(study, settings), {}
    study.checks.append(suites)
    for model in tested_models("suites", settings.model, study.models):
        work, needs = scoring(plan_variants(study, "suites", model, settings), suites)
        name = model.name
        scores[name] = study.cache / f"suites/scores/{name}.npz"
        study.add(Task("suite_scores", work, {"scores": scores[name]}, name, name, "torch", needs))
    writes = {
        "table": study.table("suites"),
        "by_prediction": study.table("suite_predictions"),
        "by_region": study.table("suite_regions"),
    }
    work = call(f"{_PACKAGE}.tables:write_tables", suites=suites, scores=scores)
    table = study.add(Task("suite_tables", work, writes, needs=Needs(1000)))
    study.report_parts.append(call(f"{_PACKAGE}.present:present", table=table, scores=scores))


def plan_items(study: Study, settings: Suites) -> Path:
    if settings.path:
        sources = file_or_folder("suites", "path", settings.path, [".json"])
    else:
        sources = study.download_public(SYNTAXGYM, SYNTAXGYM.checksums, "suites.path")
    work = call(f"{_PACKAGE}.file:read_suites", sources=sources)
    return study.add(Task("suite_items", work, {"suites": study.cache / "suites/suites.json"}))


def scoring(tested: Tested, suites: Path) -> tuple[Call, Needs]:
    needs = Needs(
        lambda _: memory_mb(tested),
        60,
        lambda: seconds(tested, megabytes(suites) * 1e6 / _BYTES_PER_TOKEN),
        True,
    )
    return call(f"{_PACKAGE}.scoring:score_suites", suites=suites, tested=tested), needs
