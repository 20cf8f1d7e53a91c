"""Whose scan a file's name says it is."""

import re
from collections.abc import Container
from pathlib import Path

from fcnlab.data.folder.files import split_name

#: An id without its case, punctuation, leading zeros and ``sub-``. Keys sort in natural order.
Key = tuple[str, ...]

LONGEST_ID = 8
ADNI_ID = re.compile(r"(?<!\d)(\d{3})[_-]?s[_-]?(\d{4,5})(?!\d)", re.I)
PREFIXES = ("sub", "subj", "subject", "adni")
START, END = r"(?<![a-z0-9])", r"(?![a-z0-9])"
VISIT_IN_ID = re.compile(r"[_\s-]+(ses-[a-z0-9]+|(ses|session|visit|run)[_-]?\d+)" + END, re.I)
NOT_AN_ID = re.compile(
    START + r"((task|acq|dir|echo|space|res|den|seg|atlas|desc|stat|meas)-[a-z0-9]+|rois_[a-z0-9]+"
    r"|(aal|cc|schaefer)[_-]?\d+|\d{4}-\d\d-\d\d)" + END,
    re.I,
)


def tokens(text: str) -> Key:
    """The runs of letters and of digits in an id, after any ``sub-``."""
    runs = re.findall(r"[^\W\d_]+|\d+", text.casefold())
    while len(runs) > 1 and runs[0] in PREFIXES:
        runs.pop(0)
    return tuple(run.lstrip("0").zfill(20) if run.isdecimal() else run for run in runs)


def without_visit(participant_id: str) -> str:
    """The part of an id that names the person."""
    adni = ADNI_ID.search(participant_id)
    return participant_id[: adni.end()] if adni else VISIT_IN_ID.sub("", participant_id)


def person_key(participant_id: str) -> Key:
    """What all spellings of one person's id share."""
    adni = ADNI_ID.search(participant_id)
    return tokens(adni[0] if adni else without_visit(participant_id))


def owners(path: Path, people: Container[Key]) -> dict[Key, str]:
    """The people that a relative path names, each with the text that names them."""
    if adni := {tokens(found[0]): found[0] for found in ADNI_ID.finditer(path.as_posix())}:
        roster_numbers = {key[2:]: text for key, text in adni.items() if key not in people}
        return {key: text for key, text in (adni | roster_numbers).items() if key in people}
    stem = split_name(path)[0]
    # GRETNA puts r or z before an id, and SPM a letter for each step.
    named = _named(stem, people) or _named(re.sub(r"^([swrau]+(?=sub)|[rz])", "", stem), people)
    for folder in path.parent.parts:
        if (key := person_key(folder)) in people:
            named.setdefault(key, without_visit(folder))
    return named


def pattern_of(path: Path, id_text: str) -> str:
    """A relative path in lower case, with ``@`` for the id and no extension."""
    key = person_key(id_text)
    parts = [
        "@" + folder[len(without_visit(folder)) :] if person_key(folder) == key else folder
        for folder in path.parent.parts
    ]
    written = rf"(?<!\d)(?<!ses-)(?<!run-){re.escape(id_text)}(?!\d)"
    return "/".join([*parts, re.sub(written, "@", split_name(path)[0], count=1)]).lower()


def _named(stem: str, people: Container[Key]) -> dict[Key, str]:
    """Ids among whole words, so that 1 is not found in 10, nor in run-1."""
    stem = VISIT_IN_ID.sub(" ", stem)
    stem = NOT_AN_ID.sub(lambda found: found[0] if tokens(found[0]) in people else " ", stem)
    words = list(re.finditer(r"[^\W_]+", stem))
    marked = next((word for word in words if re.match(r"sub(j|ject)?(\d|$)", word[0], re.I)), None)
    spans = {
        (first.start(), last.end()): key
        for place, first in enumerate(words)
        for last in words[place : place + LONGEST_ID]
        if (key := tokens(stem[first.start() : last.end()])) in people
        and (marked is None or first.start() <= marked.start() < last.end())
    }
    named = {
        key: stem[start:end]
        for (start, end), key in spans.items()
        if sum(wider <= start and end <= later for wider, later in spans) == 1
    }
    glued = re.fullmatch(r"\D*(\d+)([\W_]\D*)?", stem)
    if not named and glued and tokens(glued[1]) in people:
        return {tokens(glued[1]): glued[1]}
    return named
