"""The sentence pairs, their scores under each variant of a network, and the tables."""

import os
from dataclasses import asdict
from pathlib import Path

from brainalign.analyses.agreement.items.marvin_linzen import CONDITIONS
from brainalign.analyses.agreement.items.sampling import resolve_conditions
from brainalign.analyses.agreement.settings import ITEM_KEYS, PAIR_SUFFIXES, Agreement, Keys, Sample
from brainalign.analyses.attention import FIGURE
from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import only
from brainalign.io.patterns import existing_file, file_or_folder
from brainalign.io.public import BLIMP, MARVIN_LINZEN
from brainalign.study.sizes import megabytes
from brainalign.study.study import Study
from brainalign.study.task import Call, Needs, Task, call
from brainalign.study.tested import memory_mb, plan_variants, seconds, tested_models
from brainalign.study.variants import Tested

_PACKAGE = "brainalign.analyses.agreement"
_TEMPLATES = Path(__file__).with_name("items") / "templates.yaml"
_LABELS = {
    "marvin_linzen": "Marvin & Linzen (2018)",
    "blimp": "BLiMP (Warstadt et al., 2020)",
    "generated": "generated, NOT the published set",
    "file": "from a file",
}


def plan(study: Study) -> None:
    if not (settings := study.settings(Keys).agreement):
        return
    (model,) = tested_models("agreement", settings.model, study.models)
    tested = plan_variants(study, "agreement", model, settings)
    study.checks.append(pairs := plan_pairs(study, settings))
    work, needs = scoring(tested, pairs, settings.masked_scoring)
    scores = study.cache / "agreement/scores.npz"
    study.add(Task("agreement_scores", work, {"scores": scores}, environment="torch", needs=needs))

    table = study.table("agreement")
    work = call(
        f"{_PACKAGE}.jobs:write_tables",
        pairs=pairs,
        scores=scores,
        model=model.name,
        items=items_label(settings),
        alteration=str(tested.uniform),
        q=settings.q,
        seed=settings.seed,
    )
    writes = {
        "table": table,
        "page": study.table("agreement", "md"),
        "by_pair": study.table("agreement_items"),
    }
    study.add(Task("agreement_tables", work, writes, needs=Needs(1500)))

    altered = model.altered if settings.uniform_attention == "own" else settings.uniform_attention
    both, figure = (model.altered, altered), None
    if study.dataset and all(both) and ("all" in both or not set(both[0]).isdisjoint(both[1])):
        changes = study.output / f"figures/{FIGURE}.tsv"
        figure = study.figure(
            "brain_and_agreement", call(f"{_PACKAGE}.present:draw", brain=changes, table=table)
        )
    study.report_parts.append(
        call(
            f"{_PACKAGE}.present:present",
            table=table,
            scores=scores,
            figure=figure,
            settings=settings,
        )
    )


def plan_pairs(study: Study, settings: Agreement, name: str | None = None) -> Path:
    """name: of a further set, under `tuning.pairs`."""
    section = f"tuning.pairs.{name}" if name else "agreement.items"
    sources, kind = _sources(study, settings, section), settings.items.kind
    work = call(
        f"{_PACKAGE}.jobs:choose_items", sources=sources, kind=kind, sample=only(Sample, settings)
    )
    writes = {"pairs": study.cache / f"agreement/{f'sets/{name}' if name else 'pairs'}.npz"}
    name = name or "agreement"
    return study.add(Task("agreement_items", work, writes, name, name, needs=Needs(1500)))


def items_label(settings: Agreement) -> str:
    size = settings.per_condition
    return _LABELS[settings.items.kind] + ("" if size == "all" else f"; up to {size} per condition")


def scoring_needs(tested: Tested, pairs: Path, masked_scoring: str) -> Needs:
    # The pairs take about 60 bytes a token, and a sentence is read once for each of its ten.
    readings = 20 if masked_scoring == "sentence" else 1
    return Needs(
        lambda _: memory_mb(tested) + 5 * megabytes(pairs),
        60,
        lambda: seconds(tested, readings * megabytes(pairs) * 1e6 / 60),
        True,
    )


def scoring(tested: Tested, pairs: Path, masked_scoring: str) -> tuple[Call, Needs]:
    work = call(
        f"{_PACKAGE}.scoring:score_pairs", pairs=pairs, tested=tested, masked_scoring=masked_scoring
    )
    return work, scoring_needs(tested, pairs, masked_scoring)


def _sources(study: Study, settings: Agreement, section: str) -> list[File]:
    items, taken = settings.items, ITEM_KEYS[settings.items.kind]
    for name in sorted({name for name, value in asdict(items).items() if value} - {"kind", *taken}):
        raise InputError(
            f"{section}.{name} does not apply to kind {items.kind}. "
            f"Set the kind, or use {' or '.join(taken)}."
        )
    if items.kind == "generated":
        return [existing_file("templates", items.templates or str(_TEMPLATES), section=section)]
    if items.kind == "file":
        if items.path is None:
            raise InputError(f"{section}.path is missing. Give your file of sentence pairs.")
        return file_or_folder(section, "path", items.path, PAIR_SUFFIXES)
    data = BLIMP if items.kind == "blimp" else MARVIN_LINZEN
    of_file = {name: Path(name).stem for name in data.checksums} if data is BLIMP else CONDITIONS
    conditions = resolve_conditions(settings.conditions, list(of_file.values()))
    names = [name for name, condition in of_file.items() if condition in conditions]
    if items.folder is None:
        return study.download_public(data, names, f"{section}.folder", url=items.url)
    paths = (os.path.join(items.folder, name) for name in names)
    study.credits[data.name] = data.credit
    return [existing_file("folder", path, section=section) for path in paths]
