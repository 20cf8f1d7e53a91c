import html

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from fcnlab import load_atlas, plotting


@pytest.mark.parametrize("count", [0, 10, 300])
def test_edge_figures_cope_with_none_and_with_hundreds(count):
    atlas, rng = load_atlas("aal116"), np.random.default_rng(0)
    first, second = rng.permutation(np.transpose(np.triu_indices(116, 1)))[:count].T
    edges = pd.DataFrame({"first": first, "second": second, "weight": rng.normal(size=count)})
    circle = plotting.edge_circle(edges, atlas)
    widths = [arc.get_linewidth() for arc in circle.axes[0].patches]
    assert np.argsort(widths).tolist() == np.argsort(edges.weight.abs().to_numpy()).tolist()
    if count == 10:
        assert {text.get_text() for text in circle.axes[0].texts} == set(
            atlas.names[[*first, *second]]
        )
    brain = html.unescape(plotting.brain_3d(edges, atlas))
    assert brain.startswith("<iframe")
    assert ('"marker_labels": ["1", "2", ' in brain) == (count > 0)
    plt.close(circle)


def test_a_matrix_is_ordered_and_labelled_by_network():
    atlas = load_atlas("aal116")
    visual = atlas.networks == "Visual"
    figure = plotting.matrices({"": np.outer(visual, visual) * 1.0}, "", atlas=atlas)
    axis = figure.axes[0]
    [middle] = [t.get_position()[1] for t in axis.get_yticklabels() if t.get_text() == "Visual"]
    rows = np.flatnonzero(axis.images[0].get_array().any(axis=1))
    assert np.ptp(rows) + 1 == visual.sum() and rows.mean() == middle
    plt.close(figure)
