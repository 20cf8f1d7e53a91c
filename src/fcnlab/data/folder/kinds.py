"""Telling a person's scan from its companions and copies, by what such files hold."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
import pandas as pd

from fcnlab.data.folder.discovery import SUFFIXES, ScanFile
from fcnlab.data.folder.files import some
from fcnlab.data.folder.groups import CONTROL_MARKS, names_a_group
from fcnlab.data.folder.names import Key
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.scans import CorrelationMatrix
from fcnlab.errors import InputError

Files = dict[Key, list[ScanFile]]
#: A file's scan, or None if it holds none.
Peek = Callable[[ScanFile], np.ndarray | None]
#: Files of one kind are tried until one is a scan, or this many are not.
PEEKS = 5


def best_kinds(found: Files, stated: Files, peek: Peek, remarks: Remarks) -> Files:
    """Set aside what is no resting scan, and what is a lesser one than the person's others.

    The ``stated`` files count as evidence of what a scan is.
    """
    found = {key: found.get(key, []) + stated.get(key, []) for key in found | stated}
    kinds: dict[str, list[ScanFile]] = {}
    for file in (file for files in found.values() for file in files):
        kinds.setdefault(file.kind, []).append(file)

    @cache
    def holds(kind: str, suffix: str) -> type | None:
        files = [file for file in kinds[kind] if file.suffix == suffix][:PEEKS]
        return next((type(scan) for file in files if (scan := peek(file)) is not None), None)

    def is_scan(file: ScanFile) -> bool:
        return file.is_image or any(holds(file.kind, suffix) for suffix in SUFFIXES)

    def rank(file: ScanFile) -> tuple[bool, ...]:
        if file.is_image:
            return "space-mni" not in file.pattern, "desc-preproc" not in file.pattern
        return (holds(file.kind, file.suffix) is CorrelationMatrix,)

    # What one person has beside a scan is a companion for everyone. Any other file is needed.
    mixed = [files for files in found.values() if len({file.kind for file in files}) > 1]
    aside = {f.kind for files in mixed if any(map(is_scan, files)) for f in files if not is_scan(f)}
    if any("task rest" in kind for kind in kinds):
        aside |= {kind for kind in kinds if "task " in kind and "task rest" not in kind}
    has = [{file.is_image for file in files if file.kind not in aside} for files in found.values()]
    images = sum(True in each for each in has) > 2 * sum(False in each for each in has)
    kept = {}
    for key, files in found.items():
        files = [file for file in files if file.kind not in aside and file.is_image == images]
        sure = {file.shape for file in files if not file.doubt}
        files = [file for file in files if not sure or file.shape in sure]
        kept[key] = [f for f in files if len(files) == 1 or rank(f) == min(map(rank, files))]
    used = {file for files in (*kept.values(), *stated.values()) for file in files}
    for files in kinds.values():
        if skipped := [file.name for file in files if file not in used]:
            remarks.note("Skipped, as no scan or a lesser one; files can choose", some(skipped, 1))
    return kept


def refuse_kinds_by_group(people: pd.DataFrame, files: Mapping[str, ScanFile]) -> None:
    """Raise where a word of the files' names follows the label, and names no group or site."""
    people = people[people["participant_id"].isin(files)]
    sides = [[files[p] for p in people["participant_id"][people["label"] == y]] for y in (0, 1)]
    if not all(sides):
        return
    counts = [Counter(word for file in side for word in set(file.kind.split())) for side in sides]
    sizes, leads = np.array(list(map(len, sides))), {}
    for word in counts[0] | counts[1]:
        having = np.array([count[word] for count in counts])
        lead, share = np.diff(having / sizes)[0], having.sum() / sizes.sum()
        # By half of a group, and by three standard errors.
        if abs(lead) >= 0.5 and lead**2 > 9 * share * (1 - share) * np.sum(1 / sizes):
            leads[word] = int(lead > 0)
    names = set(people.filter(["group", "site"]).stack().dropna())
    words = [word for word in leads if not names_a_group(word, names)]
    # Where controls' files are marked as such, the patients' mark may be any one word.
    marks = [word for word in leads if leads[word]]
    if not words or (words == marks == marks[:1] and CONTROL_MARKS & set(leads)):
        return
    controls, patients = (
        max(side, key=lambda f: sum((w in f.kind.split()) == (leads[w] == y) for w in words))
        for y, side in enumerate(sides)
    )
    raise InputError(
        f"The files' names differ with the group ({some(words)}): patients have files like "
        f"{patients.name}, and controls like {controls.name}. A classifier would learn a "
        "difference in preprocessing, so process everyone alike. If they already are, confirm "
        "the files in a column file of the table, which this writes:"
        "\n    fcnlab check FOLDER --list list.csv"
    )


def without_copies(files: list[ScanFile], peek: Peek) -> list[ScanFile]:
    """One file, where the others are copies of it or its damaged twins; else all of them."""
    files = sorted(files, key=lambda file: (SUFFIXES.index(file.suffix), "z" in file.pattern))
    if len(files) < 2 or files[0].is_image:
        return files
    scans = {file: scan for file in files if (scan := peek(file)) is not None}
    if not scans:  # Reading the likeliest will say why none is a scan.
        return [min(files, key=lambda file: not re.search("signal|time", file.pattern))]
    first, *others = scans.values()
    rounding = 2e-3 * np.ptp(first, axis=0).max()
    same = all(s.shape == first.shape and np.allclose(s, first, atol=rounding) for s in others)
    are_twins = {file.pattern for file in files} == {file.pattern for file in scans}
    return list(scans)[:1] if same and are_twins else files
