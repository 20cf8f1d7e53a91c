"""Outputs that look the same in a live notebook and on the site. All text is escaped."""

import io
import re
from base64 import b64encode
from collections.abc import Mapping
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure

from fcnlab.writing import to_csv

DPI = 130
SLIDE = (
    "const frames = this.closest('.slider').querySelectorAll('img');"
    "frames.forEach((frame, index) => frame.hidden = index != this.value);"
    "this.nextElementSibling.textContent = frames[this.value].dataset.value"
)


def show(figure: Figure, caption: str) -> None:
    """A figure and its caption, whose first sentence is also its alternative text."""
    display(Image(_png(figure), alt=caption.split(". ")[0]))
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
    """Figures drawn beforehand, one for each position of a slider. Needs no kernel."""
    first = len(frames) // 2
    images = "".join(
        f'<img src="data:image/png;base64,{b64encode(_png(figure)).decode()}" '
        f'alt="{escape(caption.split(". ")[0])}, {escape(knob)} {escape(value)}" '
        f'data-value="{escape(value)}"{"" if index == first else " hidden"}>'
        for index, (value, figure) in enumerate(frames.items())
    )
    control = (
        f'<label>{escape(knob)} <input type="range" min="0" max="{len(frames) - 1}" '
        f'value="{first}" oninput="{escape(SLIDE)}"><output>{escape(list(frames)[first])}</output>'
        "</label>"
    )
    show_html(f'<div class="slider">{control}<div>{images}</div></div>', caption)


def note(text: str) -> None:
    """A sentence that depends on the run, such as why a figure is absent."""
    display(HTML(f'<p class="run-note">{escape(text)}</p>'))


def download(table: pd.DataFrame, filename: str) -> None:
    """A link that saves the table as CSV."""
    data, name = b64encode(to_csv(table).encode()).decode(), escape(filename)
    display(
        HTML(f'<p><a download="{name}" href="data:text/csv;base64,{data}">Download {name}</a></p>')
    )


def glue(**values: Any) -> None:
    """Make values available to this page's prose; floats get two decimals."""
    import myst_nb

    for name, value in values.items():
        is_fraction = pd.api.types.is_float(value)
        myst_nb.glue(name, f"{value:.2f}" if is_fraction else str(value), display=False)


def _caption(text: str) -> None:
    display(HTML(f'<p class="output-caption">{escape(text)}</p>'))


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=DPI, facecolor="white")
    plt.close(figure)
    return image.getvalue()
