"""Which axis of a file has the regions, and where each of the atlas's regions is along it."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np

from fcnlab.data.atlas import Atlas
from fcnlab.data.folder.files import cure, some
from fcnlab.data.folder.grids import Grid
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.tables import number, plain
from fcnlab.errors import InputError

ATLAS_LINE = 'atlas = "PATH"    # a label image, or a table of the regions'
AXIS_LINES = 'regions_in = "columns"    # or', 'regions_in = "rows"'
#: The lead in smoothness that decides between two axes that fit; twice it refutes the only one.
LEAD = 0.1
ABSENT = -1
LARGEST_VALUE = 1e100
NUMBERED = re.compile(r"#*(\D*)(\d{1,9})(\.0+)?")
#: AAL2 and AAL3 begin like AAL, but number their regions otherwise from the third on.
LATER_AAL_SIZES = (94, 120, 166, 170)


def region_axis(grid: Grid, atlases: list[Atlas], settings: Settings) -> int | None:
    """1 where regions are columns, 0 where rows, None where only the custom of columns tells."""
    if settings.regions_in:
        return int(settings.regions_in == "columns")
    for axis, labels in ((1, grid.columns), (0, grid.rows)):
        if named_order(labels, atlases) is not None:
            return axis
    shape, widest = grid.values.shape, max(settings.places, default=np.inf)
    fits = [axis for axis in (1, 0) if shape[axis] > widest or shape[axis] in map(len, atlases)]
    if grid.columns and not _numbered(grid.columns) and number(grid.columns[-1]) is None:
        return 1
    if not fits:
        holds_more = shape[1] > len(atlases[0]) and shape[1] not in LATER_AAL_SIZES
        part = ['regions = "FIRST-LAST"    # only if these columns are that atlas'] * holds_more
        raise InputError(
            f"It has {shape[0]} rows and {shape[1]} columns, but {atlases[0].name} has "
            f"{len(atlases[0])} regions. Name its atlas." + cure(ATLAS_LINE, *part)
        )
    values = np.where(np.abs(grid.values) < LARGEST_VALUE, grid.values, 0)
    values -= values.mean(axis=0)
    values -= values.mean(axis=1, keepdims=True)
    lead = _smoothness(values) - _smoothness(values.T)
    if len(fits) == 2 and abs(lead) > LEAD:
        return int(lead > 0)
    if len(fits) == 1 and (lead if fits[0] else -lead) > -2 * LEAD:
        return fits[0]
    if len(fits) == 1:
        raise InputError(
            f"By its shape the {('rows', 'columns')[fits[0]]} are the regions, but its values "
            "suggest that they are time points. Name its atlas, or its axis."
            + cure(ATLAS_LINE, *AXIS_LINES)
        )
    if (
        shape[0] == shape[1]
        or settings.regions
        or (settings.atlas and shape[1] == len(atlases[-1]))
    ):
        return None
    raise InputError(
        f"It is {shape[0]} by {shape[1]}, and either may be the regions." + cure(*AXIS_LINES)
    )


def region_order(labels: list[str] | None, count: int, atlases: list[Atlas]) -> np.ndarray:
    """The place of each of an atlas's regions along an axis with these labels, or ``ABSENT``."""
    if (named := named_order(labels, atlases)) is not None:
        return named
    atlas = next((atlas for atlas in atlases if len(atlas) == count), atlases[0])
    numbers = _numbered(labels) if labels else list(range(count))
    if labels and sorted(numbers) == sorted(atlas.ids):
        return np.array([numbers.index(region) for region in atlas.ids])
    if count != len(atlas) or sorted(numbers) not in (
        list(range(count)),
        list(range(1, count + 1)),
    ):
        known = {*map(_spelling, atlas.names), *map(str, atlas.ids)}
        unknown = [repr(label[:30]) for label in labels or [] if _spelling(label) not in known]
        repeated = [label for label, times in Counter(labels).items() if times > 1]
        cause = f"{some(unknown, 3)} are not in it" if unknown else f"it has {len(atlas)}"
        cause = f"{some(repeated, 3)} is repeated" if repeated else cause
        raise InputError(
            f"Its {count} regions do not match {atlas.name}: {cause}." + cure(ATLAS_LINE)
        )
    if (np.diff(atlas.ids) < 0).any():
        raise InputError(
            "The regions are unnamed and the atlas's table is not in order of id, so either "
            "order may be meant. Remove the table's ids if it is in the files' order; sort it if "
            "the files go by id."
        )
    return np.argsort(numbers)


def named_order(labels: list[str] | None, atlases: list[Atlas]) -> np.ndarray | None:
    """Match by name, or by ids that are not a mere count: all of an atlas, or most and no other."""
    if not labels:
        return None
    numbers, partial = _numbered(labels), None
    for atlas in atlases:
        candidates: list[tuple[list, list]] = []
        if not numbers or (len(numbers) == len(atlas) and not labels[0].isdecimal()):
            candidates.append((list(map(_spelling, labels)), list(map(_spelling, atlas.names))))
        if len(set(np.diff(sorted(numbers)))) > 1:
            candidates.append((numbers, list(atlas.ids)))
        for present, wanted in candidates:
            counts, places = Counter(present), {label: at for at, label in enumerate(present)}
            order = np.array([places.get(region, ABSENT) for region in wanted])
            found = np.sum(order != ABSENT)
            if len(set(wanted)) < len(wanted) or max(counts[region] for region in wanted) > 1:
                continue
            if found == len(wanted) and partial is None:
                return order
            partial = order if len(wanted) / 2 < found == len(present) else partial
    return partial


def is_count(labels: list[str] | None) -> bool:
    """Whether labels say no more than each region's position."""
    return not labels or set(np.diff(_numbered(labels))) == {1}


def refuse_other_order(correlations: np.ndarray) -> None:
    """Raise where left and right are far better paired by another usual order than by AAL's."""
    pairs, size = np.arange(45), len(correlations)
    halves = [pairs + offset for offset in range(45, size - 44)]
    mirrors = [last - pairs for last in range(89, size)]
    other = max(correlations[pairs, partners].mean() for partners in halves + mirrors)
    if other > (usual := correlations[2 * pairs, 2 * pairs + 1].mean()) + 0.1:
        raise InputError(
            f"The unnamed regions are not in AAL's order, where left and right alternate: those "
            f"pairs correlate at {usual:.2f}, but at {other:.2f} if one hemisphere comes first. "
            "Name a table that lists the regions in the files' order."
            + cure('atlas = "regions.csv"')
        )


def _smoothness(values: np.ndarray) -> float:
    """The lower quartile of the correlations between neighbouring rows, which have mean zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", values, values)).clip(1 / LARGEST_VALUE)
    alike = np.einsum("ij,ij->i", values[1:], values[:-1]) / (norms[1:] * norms[:-1])
    return max(float(np.sort(alike)[len(alike) // 4]), LEAD)


@lru_cache(4096)
def _spelling(name: str) -> str:
    return plain(re.sub(r"^(aal|atlas)\w*\.", "", name, flags=re.I)).replace(
        "cerebellum", "cerebelum"
    )


def _numbered(labels: list[str]) -> list[int]:
    """The numbers of labels such as 7, #7, V7 or Mean_7; empty if they are of another kind."""
    found = list(map(NUMBERED.fullmatch, labels))
    matches = [match for match in found if match]
    if len(matches) < len(labels) or len({match[1] for match in matches}) > 1:
        return []
    return [int(match[2]) for match in matches]
