"""Refuse work that cannot fit in the memory that this process may use, before it starts."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from fcnlab.errors import InputError

#: Where Linux lists this process's control groups, and where their files are.
MEMBERSHIPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
#: By controller, which version 2 leaves unnamed: the files of the limit and of the use, and the
#: prefix of the statistics that include subgroups.
CGROUP_NAMES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def copies_that_fit(work: str, bytes_per_person: int, people: int, regions: int) -> int:
    """How many processes could do this work at once; it is refused if not even one could."""
    shared = min([psutil.virtual_memory().available, *_left_in_cgroups()])
    free, needed = max(min([shared, *_left_to_one_process()]), 0), max(bytes_per_person * people, 1)
    if needed > free:
        raise InputError(
            f"{work} needs about {needed / 1e9:,.1f} GB of memory for {people:,} people on "
            f"{regions:,} regions, and {free / 1e9:,.1f} GB are free. About "
            f"{free // max(bytes_per_person, 1):,} people would fit, or all of them on "
            f"{int(regions * (free / needed) ** 0.5):,} regions. A grid also shrinks with fewer "
            "settings, as under the quick profile."
        )
    return shared // needed


def _left_in_cgroups() -> Iterator[int]:
    """The bytes left under each limit of a container or a job, which its processes share."""
    for line in MEMBERSHIPS.read_text("utf-8").splitlines() if MEMBERSHIPS.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller not in CGROUP_NAMES:
            continue
        limit_file, use_file, prefix = CGROUP_NAMES[controller]
        # A job's limit is on a group above its task's, and a container sees its own as the root.
        own = Path(group.lstrip("/"))
        for folder in (CGROUPS / controller / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # The group is hidden, or its limit is "max".
                limit, use = (int((folder / name).read_bytes()) for name in (limit_file, use_file))
                lines = (folder / "memory.stat").read_text("utf-8").splitlines()
                sizes = {name: int(size) for name, size in map(str.split, lines)}
                # Cached files count as use, but give way to a process that needs the room.
                cached = (sizes.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
                yield limit - use + sum(cached)


def _left_to_one_process() -> Iterator[int]:
    """The bytes left under ``ulimit -v`` and ``ulimit -d``, which Linux applies to each process."""
    if sys.platform == "linux":
        process = psutil.Process()
        use = process.memory_info()
        for kind, used in ((psutil.RLIMIT_AS, use.vms), (psutil.RLIMIT_DATA, use.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - used
