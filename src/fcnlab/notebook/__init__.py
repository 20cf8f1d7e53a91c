"""The plumbing that every chapter would otherwise repeat."""

from fcnlab.notebook.chapter import Run, start
from fcnlab.notebook.display import download, glue, note, show, show_html, show_table, slider
from fcnlab.notebook.score_tables import show_beside_reference, show_scores

__all__ = [
    "Run",
    "download",
    "glue",
    "note",
    "show",
    "show_beside_reference",
    "show_html",
    "show_scores",
    "show_table",
    "slider",
    "start",
]
