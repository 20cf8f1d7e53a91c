"""What reading a folder turned up, gathered so that it can all be told at once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fcnlab.data.folder.files import WHERE, some
from fcnlab.errors import InputError


@dataclass
class Remarks:
    """Problems that stop a run and notes that do not, each with its places; who was left out."""

    #: By cause, which is a message without its numbers: each message, and its places.
    problems: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    noted: dict[str, list[str]] = field(default_factory=dict)
    exclusions: dict[str, str] = field(default_factory=dict)

    @property
    def errors(self) -> list[str]:
        """Each cause once, in the words for its first files, and a few of the files."""
        errors = []
        for messages in self.problems.values():
            (why, first), *others = messages.items()
            alike = some(place for _, places in others for place in places)
            errors.append(
                why + f"{WHERE}{some(first)}" * bool(first) + f"; likewise {alike}" * bool(alike)
            )
        return errors

    @property
    def notes(self) -> list[str]:
        return [f"{note}: {some(at, 20)}." if at else note for note, at in self.noted.items()]

    def stop(self, problem: str, *places: str) -> None:
        """Record a problem that stops the run. A place that it names itself comes first."""
        problem, *named = problem.split(WHERE)
        messages = self.problems.setdefault(re.sub(r"-?\d[\d,.]*", "#", problem), {})
        messages.setdefault(problem, []).extend(named or places)

    def note(self, note: str, *places: str) -> None:
        """Record an assumption or an oddity."""
        self.noted.setdefault(note, []).extend(places)

    @contextmanager
    def about(self, *places: str) -> Iterator[None]:
        """Record an ``InputError`` against these files, and carry on."""
        try:
            yield
        except InputError as error:
            self.stop(str(error), *places)
