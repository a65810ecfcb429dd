"""The tasks for features that follow a sound or a run, rather than the study's list of words."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.feature_set import ModelVariant
from brainalign.core.files import File, Label
from brainalign.datasets.dataset import Dataset
from brainalign.io.patterns import existing_file, fill, placeholders
from brainalign.models.imported import Imported
from brainalign.models.model import Model
from brainalign.study.sizes import largest_mb, listening_needs, megabytes
from brainalign.study.study import JOBS, Study
from brainalign.study.task import Needs, Task, call


def plan_sampled(
    study: Study,
    dataset: Dataset,
    model: Model,
    variant: ModelVariant,
    subject: str,
    alignment: Path,
    words: Path,
) -> Path:
    """The features on this subject's timeline, which others may share."""
    timeline, settings = alignment.stem, model.settings
    common = {"alignment": alignment, "by_words": dataset.modality.samples_are_words}
    if isinstance(settings, Imported):
        has_rate = not isinstance(settings.rows, str)
        if has_rate and dataset.subjects[subject].timing.texts:
            raise InputError(f"{model.title}.rows: a table of responses has no clock. Write words.")
        patterns = settings.files[variant.context]
        files = {n: _files(dataset, subject, model, pattern) for n, pattern in patterns.items()}
        work = call(
            f"{JOBS}.sample:sample_files",
            files=files,
            rows=settings.rows,
            starts=dataset.subjects[subject].starts_of_sound() if has_rate else [],
            name=Label(model.name),
            checks=dataset.subjects[subject].checks,
            words=None if has_rate or placeholders(settings.source) else words,
            notebook=study.notebook,
            **common,
        )
        needs = Needs(lambda _: 6 * max(megabytes(*paths) for paths in files.values()), 0.5)
    else:
        if not (sounds := dataset.subjects[subject].audio):
            raise InputError(f"dataset.audio is missing. {model.title} needs the sound files.")
        frames = [_frames(study, model, variant, sound) for sound in sounds]
        starts = dataset.subjects[subject].starts_of_sound()
        work = call(f"{JOBS}.sample:sample_sounds", frames=frames, starts=starts, **common)
        needs = Needs(lambda _: (6 + len(frames) / 5) * largest_mb(*frames), 0.2 * len(frames))
    writes = {"sampled": study.cache / f"sampled/{timeline}/{variant}"}
    return study.add(Task("sample", work, writes, f"{timeline}/{variant}", timeline, needs=needs))


def _frames(study: Study, model: Model, variant: ModelVariant, audio: File) -> Path:
    settings = model.settings.narrowed(variant.attention, variant.context)
    layers, description = model.settings.layers, study.description(model)
    work = call(
        f"{JOBS}.listen:listen",
        audio=audio,
        model=settings,
        description=description,
        context=variant.context,
        layers=None if layers == "all" else sorted(layers),
        name=Label(model.name),
    )
    # Two folders may hold sounds of one name.
    place = hashlib.sha256(os.path.dirname(audio).encode()).hexdigest()[:8]
    name = f"{variant}/{Path(audio).stem}-{place}"
    needs = listening_needs(settings, audio, description, int(variant.context))
    writes = {"frames": study.cache / f"frames/{name}"}
    return study.add(Task("listen", work, writes, name, model.name, "torch", needs))


def _files(dataset: Dataset, name: str, model: Model, pattern: str) -> Sequence[File]:
    subject, section = dataset.subjects[name], f"models.{model.name}"
    if not placeholders(pattern):
        return [existing_file("source", pattern, section=section)]
    if not subject.named_runs:
        raise InputError(f"{section}.source holds {{run}}, but the runs of {name} have no names.")
    is_timed = isinstance(model.settings, Imported) and model.settings.rows != "samples"
    if (
        is_timed
        and len(subject.named_runs) > subject.timing.n_word_files
        and not dataset.word_format.run_column
    ):
        raise InputError(
            f"{section}.source has a file for each run, but the runs share one words file and its "
            "clock. Give one file for all runs, or each run its words file."
        )
    paths = (fill(pattern, run.values) for run in subject.named_runs)
    return [existing_file("source", path, section=section) for path in paths]
