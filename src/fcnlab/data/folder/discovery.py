"""Which of a folder's files are scans, and which one stands for each person."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from fcnlab.data.files import IMAGE_SUFFIXES, MAX_FILES, refuse_beyond, some, split_name
from fcnlab.data.folder.findings import Findings
from fcnlab.data.folder.identity import Key, Visit, owners, pattern_of, visit_of
from fcnlab.data.folder.settings import Settings
from fcnlab.errors import InputError

#: Where one scan is saved in several of these, the earliest is used.
ARRAY_SUFFIXES = (".npy", ".mat", ".1d", ".txt", ".tsv", ".csv", ".xlsx")
OTHER_FOLDERS = re.compile(
    r"\..*|__macosx|anat|dwi|fmap|figures|logs?|sourcedata|freesurfer|masks|realignparameter|t1img.*"
)
OTHER_FILES = re.compile(
    r"^(\.|~\$|rp_|fd_|headmotion|roi_(orderkey|centerofmass)_|nodalindex$|participants$|readme)"
    r"|confounds|partial|stat-(coverage|reho|alff)|_(motion|outliers|design|qc|coverage|reho|alff"
    r"|events|scans|sessions|xfm|mask|dseg|probseg|boldref|t1w|t2w|mixing|components|regressors)$"
    r"|\.[dp](tseries|conn|scalar|label)$"
)


@dataclass(frozen=True)
class ScanFile:
    """A file that names one person."""

    path: Path
    #: Its path within the folder, in lower case, with ``@`` for the id and no extension.
    pattern: str

    @property
    def is_image(self) -> bool:
        return split_name(self.path)[1] in IMAGE_SUFFIXES

    @property
    def visit(self) -> Visit:
        return visit_of(self.pattern)

    @property
    def scale(self) -> str | None:
        """``r`` or ``z``, where the name says what a matrix holds."""
        if re.search(r"fisher|matrixz|(^|[/_-])z_?@|@[_-]z$", self.pattern):
            return "z"
        pearson = r"roicorrelation|pearson|matrixr|(^|/)r_?@|@[_-]r$"
        return "r" if re.search(pearson, self.pattern) else None

    @property
    def rank(self) -> tuple[bool, ...]:
        """Lowest for a resting scan, as signals, preprocessed and in MNI space."""
        return (
            "task-" in self.pattern and "task-rest" not in self.pattern,
            not re.search(r"roisignals_@|gretnatimecourse", self.pattern),
            not re.search(r"roicorrelation_|gretnasfcmatrix", self.pattern),
            self.scale == "z" and not self.is_image,
            self.scale == "r" and not self.is_image,
            "relmat" in self.pattern or "conmat" in self.pattern,
            self.is_image and "space-mni" not in self.pattern,
            self.is_image and "desc-preproc" not in self.pattern,
        )


def find_scans(
    people: Collection[Key], settings: Settings, findings: Findings
) -> dict[Key, list[ScanFile]]:
    """Each person's candidate files: images, or else signals and matrices."""
    arrays: dict[Key, list[ScanFile]] = {}
    images: dict[Key, list[ScanFile]] = {}
    strays: dict[bool, list[str]] = {False: [], True: []}
    for path in _candidates(findings.folder, settings):
        relative = path.relative_to(findings.folder)
        is_image = split_name(path)[1] in IMAGE_SUFFIXES
        named = owners(relative, people)
        if len(named) > 1:
            problem = f"The name fits the ids {some(named.values())}. Leave one id in it."
            findings.stop(problem, path)
        elif not named:
            strays[is_image].append(relative.as_posix())
        else:
            [(person, text)] = named.items()
            file = ScanFile(path, pattern_of(relative, text))
            (images if is_image else arrays).setdefault(person, []).append(file)
    use_images = len(images) > 2 * len(arrays)
    if not images and not arrays:
        seen = some(strays[False] + strays[True]) or "no file of a kind that can be read"
        raise InputError(
            f"No scan has a participant's id in its name; found {seen}. Name each file, or its "
            f"folder, after the person, save it as {', '.join(ARRAY_SUFFIXES + IMAGE_SUFFIXES)}, "
            "and check any files pattern in cohort.toml."
        )
    if images and arrays:
        used = "the images" if use_images else "signals or matrices, not the images"
        findings.note(f"Used {used}; set files in cohort.toml to choose otherwise.")
    if unmatched := strays[use_images]:
        findings.note(f"Skipped files that match no id in the table: {some(unmatched, 20)}.")
    return images if use_images else arrays


def first_visit(files: list[ScanFile]) -> tuple[list[ScanFile], list[ScanFile]]:
    """The best files of a person's first visit, and those of their later visits."""
    best = min(file.rank for file in files)
    files = [file for file in files if file.rank == best]
    first = min(file.visit for file in files)
    order = ARRAY_SUFFIXES + IMAGE_SUFFIXES
    files.sort(key=lambda file: order.index(split_name(file.path)[1]))
    later = {file.pattern: file for file in files if file.visit != first}
    return [file for file in files if file.visit == first], list(later.values())


def _candidates(folder: Path, settings: Settings) -> list[Path]:
    atlas = split_name(Path(settings.atlas))[0] if isinstance(settings.atlas, str) else None
    paths, visited, count = [], set(), 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        count += len(names) + 1
        refuse_beyond(MAX_FILES, count, "files")
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not OTHER_FOLDERS.fullmatch(name.lower()))
        for path in (Path(parent, name) for name in sorted(names)):
            stem, suffix = split_name(path)
            relative = path.relative_to(folder).as_posix().lower()
            if (
                suffix in ARRAY_SUFFIXES + IMAGE_SUFFIXES
                and stem != atlas
                and not OTHER_FILES.search(stem.lower())
                and fnmatchcase(relative, (settings.files or "*").lower())
            ):
                paths.append(path)
    return paths
