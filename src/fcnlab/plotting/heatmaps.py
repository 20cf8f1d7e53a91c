"""Networks as images."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from fcnlab.plotting.style import DIVERGING, WIDTH, panels


def matrices(
    named: Mapping[str, np.ndarray],
    label: str,
    limit: float | None = None,
    columns: int = 3,
    signed: bool = False,
) -> Figure:
    """Region-by-region matrices on one colour scale, by default saturating the top 0.5%.

    The scale is grey if nothing is negative, unless ``signed``, which a slider's frames need.
    """
    columns = min(columns, len(named))
    rows = math.ceil(len(named) / columns)
    figure, axes = panels(
        columns, rows, rows * min(0.82 * WIDTH / columns, 3.4) + 0.6,
        squeeze=False, sharex=True, sharey=True,
    )  # fmt: skip
    if limit is None:
        magnitudes = np.abs(list(named.values()))
        limit = float(np.quantile(magnitudes, 0.995) or magnitudes.max() or 1)
    signed = signed or any((matrix < 0).any() for matrix in named.values())
    scale = (DIVERGING, -limit) if signed else ("Greys", 0)
    for axis, (title, matrix) in zip(axes.flat, named.items(), strict=False):
        image = axis.imshow(matrix, scale[0], vmin=scale[1], vmax=limit, interpolation="nearest")
        axis.set(title=title, xlabel="Region", ylabel="Region")
        axis.spines[:].set_visible(True)
        axis.label_outer()
    figure.colorbar(image, ax=axes, label=label, shrink=0.8, aspect=20 * rows)
    figure.set_layout_engine("compressed")
    return figure
