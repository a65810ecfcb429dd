"""The scans in a folder of derivatives that the config chooses, as each subject's runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.datasets.bids_files import entities_of
from brainalign.datasets.run_order import Run
from brainalign.io.formats.suffixes import CIFTI, is_format
from brainalign.io.patterns import in_natural_order

Wishes = Mapping[str, tuple[str, str | list[str] | None]]  # by entity: its key, and the labels

_CIFTI = {
    "dense": ("_bold.dtseries.nii",),
    "parcels": ("_bold.ptseries.nii", "_timeseries.ptseries.nii"),
}
_SURFACES = ("_bold.func.gii", "_hemi-L.func.gii", "_hemi-R.func.gii")
_SCANS = ("desc-preproc_bold.nii", "desc-preproc_bold.nii.gz", *_SURFACES)
_SCANS_AND_CIFTI = (*_SCANS, *_CIFTI["dense"], *_CIFTI["parcels"])
_PLACEHOLDERS = {"sub": "subject", "ses": "session"} | {
    name: name for name in ("task", "run", "dir", "acq")
}
_OF_A_RUN = ("ses", "task", "acq", "ce", "dir", "run")


def chosen_scans(
    root: Path, subjects: Sequence[str], wishes: Wishes, cifti: str | None
) -> list[Path]:
    listed = [*root.glob("sub-*/func/sub-*"), *root.glob("sub-*/ses-*/func/sub-*")]
    scans = [p for p in listed if p.name.endswith(_SCANS_AND_CIFTI) and "_echo-" not in p.name]
    _refuse_minimal(root, listed, scans, subjects)
    if not scans:
        raise InputError(
            f"dataset.folder: {root} holds no sub-*/func/*_desc-preproc_bold.nii.gz, "
            "*.func.gii or *_bold.dtseries.nii. Give fMRIPrep's output folder."
        )
    if subjects:  # Others' tasks and spaces need no choice.
        of_subjects = [scan for scan in scans if entities_of(scan)["sub"] in subjects]
        scans = (
            of_subjects
            if {entities_of(scan)["sub"] for scan in of_subjects} == {*subjects}
            else scans
        )
    scans = _of_one_format(root, scans, wishes, cifti)
    for entity, (name, wish) in wishes.items():
        known = in_natural_order({_label(scan, entity) for scan in scans})
        wanted = _as_list(wish)
        if not set(wanted) <= set(known) or (not wanted and known[1:] and name != "session"):
            raise InputError(f"dataset.{name}: choose from {', '.join(known)}, which {root} holds.")
        scans = [scan for scan in scans if _label(scan, entity) in (wanted or known)]
    return scans


def runs_by_subject(scans: Sequence[Path]) -> dict[str, list[Run]]:
    by_stem: dict[str, dict[str, str]] = {}
    for scan in scans:
        hemisphere = entities_of(scan).get("hemi", "")
        stem = scan.name.replace(f"_hemi-{hemisphere}", "").partition(".")[0]
        by_stem.setdefault(stem, {})[hemisphere] = str(scan)
    found: dict[str, list[Run]] = {}
    for stem in in_natural_order(by_stem):
        pairs = dict(part.partition("-")[::2] for part in stem.split("_"))
        values = {name: pairs[entity] for entity, name in _PLACEHOLDERS.items() if entity in pairs}
        named = entities_of(Path(min(by_stem[stem].values())))
        entities = {name: label for name, label in named.items() if name in _OF_A_RUN}
        found.setdefault(values["subject"], []).append(Run(values, by_stem[stem], entities))
    return found


def _of_one_format(root: Path, scans: list[Path], wishes: Wishes, cifti: str | None) -> list[Path]:
    """CIFTI is read where it is asked for, or where nothing else fits the config."""
    if cifti:
        if chosen := [scan for scan in scans if scan.name.endswith(_CIFTI[cifti])]:
            return chosen
        raise InputError(f"dataset.cifti: {root} holds no *{_CIFTI[cifti][0]}. Remove the key.")
    fitting = scans
    for entity, (_, wish) in wishes.items():
        fitting = [scan for scan in fitting if not wish or _label(scan, entity) in _as_list(wish)]
    if not all(is_format(scan, CIFTI) for scan in fitting):
        return [scan for scan in scans if not is_format(scan, CIFTI)]
    if len({scan.suffixes[-2] for scan in fitting}) > 1:
        raise InputError(f"dataset.cifti: choose from dense, parcels, which {root} holds.")
    return [scan for scan in scans if is_format(scan, CIFTI) or not fitting]


def _refuse_minimal(
    root: Path, listed: Sequence[Path], scans: Sequence[Path], subjects: Sequence[str]
) -> None:
    def owners(paths: Sequence[Path]) -> set[str]:
        return {path.relative_to(root).parts[0].removeprefix("sub-") for path in paths}

    first_steps = [path for path in listed if "_boldref." in path.name or "_xfm." in path.name]
    unfinished = owners(first_steps) - owners(scans)
    for subject in sorted(unfinished & set(subjects) if scans else unfinished):
        raise InputError(
            f"dataset.folder: {root} holds reference images and transforms of the subject "
            f"{subject}, but no preprocessed runs. fMRIPrep leaves them out with --level minimal "
            "or --level resampling. Run it again with --level full."
        )


def _label(scan: Path, entity: str) -> str:
    return entities_of(scan).get(entity, "native")


def _as_list(wish: str | list[str] | None) -> list[str]:
    return [wish] if isinstance(wish, str) else wish or []
