"""Which commit a folder of sources is at. The package's build runs this file on its own."""

import subprocess
from pathlib import Path

#: Where a package, which has no history, keeps the answer.
RECORD = "commit.txt"


def commit_of(root: Path) -> str:
    """The hash of a clone's HEAD or of the clone that a package was built from; else empty."""
    if (root / RECORD).exists():
        return (root / RECORD).read_text(encoding="utf-8")
    command = ["git", "--git-dir", str(root / ".git"), "rev-parse", "--verify", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, encoding="utf-8").stdout.strip()
    except FileNotFoundError:  # git is not installed.
        return ""
