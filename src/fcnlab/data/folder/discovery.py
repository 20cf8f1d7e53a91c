"""The files of a folder that may be each person's scan, judged by their names."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from fcnlab.data.folder.files import IMAGE_SUFFIXES, MAX_FILES, refuse_beyond, some, split_name
from fcnlab.data.folder.grids import ARRAY_SUFFIXES
from fcnlab.data.folder.names import Key, owners, pattern_of
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.visits import Visit, visit_of

#: Where one scan is saved in several of these, the earliest is used.
SUFFIXES = (*ARRAY_SUFFIXES, ".1d", ".netts", ".txt", ".tsv", ".csv", ".xlsx", *IMAGE_SUFFIXES)
OTHER_FOLDERS = re.compile(
    r"\..*|__macosx|anat|dwi|fmap|figures|logs?|sourcedata|freesurfer|masks|realignparameter|t1img.*"
    r"|.*_\d{3}_indiv"
)
OTHER_FILES = re.compile(
    r"^(\.|~\$|rp_|fd_|headmotion|roi_(orderkey|centerofmass)_|nodalindex$|participants$|readme)"
    r"|confounds|partial|stat-(coverage|reho|alff)|_(motion|outliers|design|qc|coverage|reho|alff"
    r"|events|scans|sessions|xfm|mask|dseg|probseg|boldref|t1w|t2w|mixing|components|regressors)$"
)
UNREAD = {
    r"\.[dp](tseries|conn|scalar|label)\.nii$": "CIFTI",
    r"\.gii$": "GIFTI",
    r"\.(pkl|pickle|pt|joblib)$": "pickle",
    r"(^|/)conn_[^/]*\.mat$": "CONN project",
    r"\.(dcm|ima)$": "DICOM",
}
STATE_THE_FILE = (
    " Give each such person's path in a column file of the table, which this writes:"
    "\n    fcnlab check FOLDER --list list.csv"
)
COUNTED = "These files are numbered in turn, as CONN does, so a number may not be an id."
ALONE = "Only a short number ties these files to a person, and the others are named otherwise."
TWO_IDS = "These names fit more than one id."


@dataclass(frozen=True)
class ScanFile:
    """A file that may be one person's scan, or their place in a stack."""

    path: Path
    #: Its path from the folder.
    name: str
    #: The same in lower case, with ``@`` for the id and no extension.
    pattern: str
    #: Why its name does not prove whose it is.
    doubt: str = ""
    place: int | None = None

    @cached_property
    def suffix(self) -> str:
        return split_name(self.path)[1]

    @property
    def is_image(self) -> bool:
        return self.suffix in IMAGE_SUFFIXES

    @cached_property
    def visit(self) -> Visit:
        return visit_of(self.pattern)

    @property
    def kind(self) -> str:
        """Its name without the person and the visit."""
        return self.visit.rest

    @property
    def shape(self) -> str:
        """Its name with every number masked."""
        return re.sub(r"\d+", "#", self.name)


def find_files(
    folder: Path, ids: dict[Key, str], taken: set[Path], settings: Settings, remarks: Remarks
) -> tuple[dict[Key, list[ScanFile]], str]:
    """The files that name each person, apart from those ``taken``; and the others, in words."""
    named, strays, unread = [], [], Counter[str]()
    for path in walk(folder):
        relative, (stem, suffix) = path.relative_to(folder), split_name(path)
        name = relative.as_posix()
        kinds = [kind for ending, kind in UNREAD.items() if re.search(ending, name.lower())]
        if OTHER_FILES.search(stem.lower()) or suffix == ".toml":
            continue
        if kinds or suffix not in SUFFIXES:
            unread[[*kinds, suffix][0]] += 1
        elif fnmatchcase(name.lower(), (settings.files or "*").lower()):
            texts = owners(relative, ids)
            strays += [] if texts or path in taken else [ScanFile(path, name, "")]
            for key, text in texts.items():
                doubt = TWO_IDS if len(texts) > 1 else ""
                named.append((key, text, ScanFile(path, name, pattern_of(relative, text), doubt)))
    if strays and named:
        remarks.note("Skipped files that match no id", *(file.name for file in strays))
    others = [some(file.name for file in strays), *(f"{n} {kind}" for kind, n in unread.items())]
    found = _with_doubts(named, strays, ids)
    found = {key: free for key in found if (free := [f for f in found[key] if f.path not in taken])}
    return found, some(filter(None, others), 9)


def _with_doubts(
    named: list[tuple[Key, str, ScanFile]], strays: list[ScanFile], ids: dict[Key, str]
) -> dict[Key, list[ScanFile]]:
    """A short number in a name is an id only where the other files bear that out."""
    owned = {(key, file.kind) for key, _, file in named}
    people_with = Counter(kind for _, kind in owned)
    few = min(5, max(people_with.values(), default=0) / 2)
    complete = len({key for key, _ in owned}) == len(ids)
    unowned, files_of = Counter(f.shape for f in strays), Counter(f.shape for *_, f in named)
    found: dict[Key, list[ScanFile]] = {}
    for key, text, file in named:
        short = re.fullmatch(r"0+\d{3}", "".join(key))
        respelled = text.casefold() != ids[key].casefold() and not text.lower().startswith("sub-")
        extra = unowned[file.shape]
        one_each = extra and extra + files_of[file.shape] == len(ids)
        from_conn = "roi_@_condition" in file.pattern
        if (from_conn and (extra or not complete)) or (short and respelled and one_each):
            file = replace(file, doubt=COUNTED)
        elif short and text.isdecimal() and people_with[file.kind] < few:
            file = replace(file, doubt=ALONE)
        found.setdefault(key, []).append(file)
    return found


def walk(folder: Path) -> Iterator[Path]:
    """Every file below a folder, apart from those in folders that hold no scans."""
    visited, count = set(), 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        count += len(names) + 1
        refuse_beyond(MAX_FILES, count, "files")
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not OTHER_FOLDERS.fullmatch(name.lower()))
        yield from (Path(parent, name) for name in sorted(names))
