"""Outputs that look the same in a live notebook and on the site. All text is escaped."""

import io
import re
from base64 import b64encode
from collections.abc import Mapping
from html import escape
from pathlib import Path
from textwrap import dedent
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from fcnlab.runtime.writing import to_csv

DPI = 130
#: What Markdown, or the formulas in it, would take for markup.
MARKUP = re.compile(r"[\\`*_{}\[\]<>$&|#!~\n]")


def show(figure: Figure, caption: str) -> None:
    """A figure and its caption, which is also its alternative text."""
    display(Image(_png(figure), metadata={"alt": caption}))
    _caption(caption)


def show_html(markup: str, caption: str) -> None:
    """An interactive figure and its caption."""
    display(HTML(f"<div>{markup}</div>"))
    _caption(caption)


def show_table(table: pd.DataFrame, caption: str, index: bool = True) -> None:
    """A table and its caption; numbers get three significant digits."""
    markup = table.to_html(index=index, border=0, na_rep="–", float_format="{:.3g}".format)
    markup = re.sub(r"(\[[-+\d.]+,) ", r"\1&nbsp;", markup)  # An interval stays on one line.
    show_html(f'<div class="scrolling">{markup}</div>', caption)


def slider(frames: Mapping[str, Figure], knob: str, caption: str) -> None:
    """Figures drawn beforehand, one for each position of a slider. Needs no kernel.

    Jupyter runs no script in a notebook that it does not yet trust, and shows them as a strip.
    """
    strip = "".join(
        f'<div style="min-width: 80%"><p>{(label := escape(f"{knob}: {value}"))}</p>'
        f'<img src="data:image/png;base64,{b64encode(_png(figure)).decode()}" '
        f'alt="{escape(caption)} {label}" style="max-width: 100%"></div>'
        for value, figure in frames.items()
    )
    script = Path(__file__).with_name("slider.js").read_text(encoding="utf-8")
    style = "display: flex; overflow-x: auto"
    show_html(
        f'<div class="slider" style="{style}">{strip}</div><script>{script}</script>', caption
    )


def note(text: str) -> None:
    """A sentence that depends on the run, such as why a figure is absent."""
    display(HTML(f'<p class="run-note">{escape(text)}</p>'))


def download(table: pd.DataFrame, filename: str) -> None:
    """A link that saves the table as CSV."""
    data, name = b64encode(to_csv(table).encode()).decode(), escape(filename)
    display(
        HTML(f'<p><a download="{name}" href="data:text/csv;base64,{data}">Download {name}</a></p>')
    )


def glue(text: str = "", /, **values: Any) -> None:
    """A passage of Markdown with each ``{name}`` filled in, in bold; floats get two decimals."""

    def filled(placeholder: re.Match[str]) -> str:
        if placeholder[1] not in values:
            return placeholder[0]  # A formula's own braces.
        value = values[placeholder[1]]
        return f"**{as_text(f'{value:.2f}' if pd.api.types.is_float(value) else value)}**"

    display(Markdown(re.sub(r"\{(\w+)\}", filled, dedent(text).strip())))


def as_text(value: Any) -> str:
    """A value as Markdown that shows it literally."""
    return MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", str(value))


def _caption(text: str) -> None:
    display(HTML(f'<p class="output-caption" style="font-size: 0.88em">{escape(text)}</p>'))


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=DPI, facecolor="white")
    plt.close(figure)
    return image.getvalue()
