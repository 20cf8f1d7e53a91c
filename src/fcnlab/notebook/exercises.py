"""An exercise: one function is both its check and the solution that the reader can open."""

import inspect
import re
from collections.abc import Callable
from html import escape
from textwrap import dedent
from typing import Any

import numpy as np
from IPython.display import HTML, display


class Exercise:
    """Decorates a function that returns the answer, and whose docstring explains it."""

    def __init__(self, solution: Callable[[], Any]) -> None:
        self.solution = solution

    def check(self, answer: Any, within: float = 0.006) -> None:
        """Say whether the answer is right, above a solution that stays closed."""
        expected = self.solution()
        if _is_blank(answer):
            verdict = "Replace the ... with your answer, and run this cell."
        elif _agrees(answer, expected, within):
            verdict = "✓ Right."
        else:
            verdict = "✗ Not yet. Check the question's form and units, and try again."
        body = dedent(inspect.getsource(self.solution).split('"""', 2)[2]).strip()
        code = re.sub(r"^return ", "answer = ", body, flags=re.MULTILINE)
        value = np.round(np.asarray(expected), 3) if _is_numeric(expected) else expected
        display(
            HTML(
                f'<div class="exercise"><p>{verdict}</p><details><summary>Show a solution</summary>'
                f"<pre>{escape(code)}</pre><p>This gives {escape(str(value))}. "
                f"{escape(inspect.getdoc(self.solution) or '')}</p></details></div>"
            )
        )


def _is_blank(answer: Any) -> bool:
    return answer is ... or (isinstance(answer, tuple | list) and any(a is ... for a in answer))


def _is_numeric(value: Any) -> bool:
    return np.asarray(value).dtype.kind in "fiu"


def _agrees(answer: Any, expected: Any, within: float) -> bool:
    try:
        if not _is_numeric(expected):
            return np.array_equal(answer, expected)
        given = np.asarray(answer, float)
    except (TypeError, ValueError, RuntimeError):
        return False
    same_shape = given.shape == np.shape(expected)
    return same_shape and np.allclose(given, expected, rtol=0, atol=within, equal_nan=True)
