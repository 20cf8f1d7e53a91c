"""What moves a leave-one-out score when a t-test selects the edges."""

import numpy as np
import pandas as pd

from fcnlab.classifiers.edge_svm import t_test
from fcnlab.classifiers.leave_out import P_THRESHOLD

#: One person does not move an edge from above this p to below the threshold.
WITHIN_REACH = 0.25


def borderline_votes(edges: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """A row per held-out person, on the edges that the t-test selects without them.

    ``staying`` edges pass on everyone too, and ``entering`` edges only without this person. An
    edge's vote is how far the person lies from the others' mean, as a share of their range, and is
    positive towards the true diagnosis. ``staying_vote`` and ``entering_vote`` sum them.
    """
    p = t_test(edges, labels)[1]
    near, on_everyone = edges[:, p < WITHIN_REACH], p[p < WITHIN_REACH] < P_THRESHOLD
    rows = []
    for person, label in enumerate(labels):
        others = np.delete(near, person, axis=0)
        t, without = t_test(others, np.delete(labels, person))
        offset = (near[person] - others.mean(axis=0)) / np.maximum(np.ptp(others, axis=0), 1e-12)
        votes = offset * np.sign(t) * (2 * label - 1)
        kinds = [(without < P_THRESHOLD) & (on_everyone == stays) for stays in (True, False)]
        rows.append([*map(np.sum, kinds), *(votes[kind].sum() for kind in kinds)])
    return pd.DataFrame(rows, columns=["staying", "entering", "staying_vote", "entering_vote"])
