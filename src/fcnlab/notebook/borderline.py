"""What moves a leave-one-out score when a t-test selects the edges."""

import numpy as np
import pandas as pd
from scipy import stats

from fcnlab.classifiers.edge_svm import t_test
from fcnlab.classifiers.solvers.leave_out import P_THRESHOLD


def borderline_votes(edges: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """A row per held-out person, on the edges that the t-test selects without them.

    ``staying`` edges pass on everyone too, and ``entering`` edges only without this person. An
    edge's vote is how far the person lies from the mean, as a share of the edge's range, and is
    positive towards the true diagnosis. ``staying_vote`` and ``entering_vote`` sum them.
    """
    n, on_everyone = len(labels), t_test(edges, labels)[1] < P_THRESHOLD
    x, y = edges - edges.mean(axis=0, dtype=float), (labels - labels.mean())[:, None]
    # Sums of products without each person in turn, and from them the correlation behind t.
    xy, xx, yy = ((a * b).sum(axis=0) - a * b * n / (n - 1) for a, b in ((x, y), (x, x), (y, y)))
    critical = stats.t.isf(P_THRESHOLD / 2, n - 3) ** 2
    selected = (xy**2 > critical / (critical + n - 3) * xx * yy) & (xx > 1e-12)
    votes = x * np.sign(xy) * np.sign(y) / np.maximum(np.ptp(x, axis=0), 1e-12)
    kinds = {"staying": selected & on_everyone, "entering": selected & ~on_everyone}
    counts = {name: kind.sum(axis=1) for name, kind in kinds.items()}
    return pd.DataFrame(counts | {f"{name}_vote": (votes * kinds[name]).sum(1) for name in kinds})
