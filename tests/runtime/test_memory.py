"""The memory refusal under limits. The groups' files are laid out as the kernel's are."""

import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from fcnlab.errors import InputError
from fcnlab.runtime import memory
from fcnlab.runtime.memory import copies_that_fit

MB = 10**6
NO_LIMIT = {1: 9223372036854771712, 2: "max"}
LISTING = {1: "5:devices:/\n4:memory:{}\n2:cpu,cpuacct:/\n0::/\n", 2: "0::{}\n"}


def write_group(root, version, group, limit):
    """500 MB in use, of which 300 are cached files and 50 shared memory, which cannot give way."""
    if version == 1:
        folder, names = root / "memory" / group, ("memory.limit_in_bytes", "memory.usage_in_bytes")
        sizes = {"inactive_file": 0, "active_file": 0, "total_cache": 350, "total_shmem": 50}
        sizes |= {"total_inactive_file": 200, "total_active_file": 100}
    else:
        folder, names = root / group, ("memory.max", "memory.current")
        sizes = {"anon": 150, "file": 350, "shmem": 50, "inactive_file": 200, "active_file": 100}
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in zip(names, (limit, 500 * MB), strict=True):
        (folder / name).write_text(f"{value}\n")
    (folder / "memory.stat").write_text("".join(f"{k} {v * MB}\n" for k, v in sizes.items()))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("own", "limits", "free"),
    [
        pytest.param("/", {"": 1200}, 1000, id="container"),
        pytest.param("/docker/4f2a", {"": 1200}, 1000, id="container named as on its host"),
        pytest.param("/job_7/step_0", {"job_7": 2200, "job_7/step_0": None}, 2000, id="job"),
        pytest.param("/user.slice", {"user.slice": None}, 8000, id="no limit"),
        pytest.param("/", {"": 64000}, 8000, id="limit above the machine's"),
    ],
)
def test_the_tightest_limit_decides(version, own, limits, free, tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8000 * MB))
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "MEMBERSHIPS", tmp_path / "cgroup")
    memory.MEMBERSHIPS.write_text(LISTING[version].format(own))
    for group, limit in limits.items():
        write_group(tmp_path, version, group, limit * MB if limit else NO_LIMIT[version])
    assert copies_that_fit("This", MB, 100, 90) == free // 100
    with pytest.raises(InputError, match=f"About {free:,} people would fit"):
        copies_that_fit("This", MB, free + 1, 90)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these")
@pytest.mark.parametrize(("limit", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_limit_on_each_process_refuses_work_but_does_not_cap_the_copies(limit, used):
    code = f"""
import psutil, resource
from fcnlab.runtime.memory import copies_that_fit
resource.setrlimit(resource.{limit}, (psutil.Process().memory_info().{used} + 10**8,) * 2)
print(copies_that_fit("This", 10**6, 60, 90))
copies_that_fit("That", 10**6, 150, 90)
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert int(ended.stdout) > 1
    assert "That needs about 0.1 GB" in ended.stderr
