"""Refuse work that cannot fit in this machine's memory, before it starts."""

import psutil

from fcnlab.errors import InputError


def copies_that_fit(work: str, bytes_per_person: int, people: int, regions: int) -> int:
    """How many processes could do this work at once; it is refused if not even one could."""
    free, needed = psutil.virtual_memory().available, max(bytes_per_person * people, 1)
    if needed > free:
        raise InputError(
            f"{work} needs about {needed / 1e9:,.1f} GB of memory for {people:,} people on "
            f"{regions:,} regions, and {free / 1e9:,.1f} GB are free. About "
            f"{free // bytes_per_person:,} people would fit, or all of them on "
            f"{int(regions * (free / needed) ** 0.5):,} regions. A grid also shrinks with fewer "
            "settings, as under the quick profile."
        )
    return free // needed
