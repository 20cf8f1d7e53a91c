"""What chapters import: the run, ways to show things, exercises and the rules for verdicts."""

from fcnlab.notebook.chapter import Run, start
from fcnlab.notebook.display import download, glue, note, show, show_html, show_table, slider
from fcnlab.notebook.exercises import Exercise
from fcnlab.notebook.score_tables import (
    reference,
    show_beside_reference,
    show_claims,
    show_cohort,
    show_scores,
    stored,
)

__all__ = [
    "Exercise",
    "Run",
    "download",
    "glue",
    "note",
    "reference",
    "show",
    "show_beside_reference",
    "show_claims",
    "show_cohort",
    "show_html",
    "show_scores",
    "show_table",
    "slider",
    "start",
    "stored",
]
