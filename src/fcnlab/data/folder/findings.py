"""What reading a folder turned up, gathered so that it can all be told at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fcnlab.data.files import some
from fcnlab.errors import InputError

FILES_SHOWN = 20


@dataclass
class Findings:
    """Problems that stop a run, notes that do not, and who was left out."""

    folder: Path
    problems: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    exclusions: dict[str, str] = field(default_factory=dict)

    @property
    def errors(self) -> list[str]:
        """Each problem once, after the files that have it."""
        return [
            f"{some(files, FILES_SHOWN)}: {problem}" if files else problem
            for problem, files in self.problems.items()
        ]

    def name(self, path: Path) -> str:
        """A file's path within the folder."""
        return path.relative_to(self.folder).as_posix()

    def stop(self, problem: str, *paths: Path) -> None:
        """Record a problem that stops the run."""
        self.problems.setdefault(problem, []).extend(map(self.name, paths))

    def note(self, note: str) -> None:
        """Record an assumption or an oddity, once."""
        if note not in self.notes:
            self.notes.append(note)

    @contextmanager
    def about(self, *paths: Path) -> Iterator[None]:
        """Record an ``InputError`` against these files, and carry on."""
        try:
            yield
        except InputError as error:
            self.stop(str(error), *paths)
