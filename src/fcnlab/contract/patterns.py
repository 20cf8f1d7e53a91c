"""What a fitted model's score follows."""

import numpy as np

from fcnlab.data.scans import unit_signals


def activation_pattern(edges: np.ndarray, scores: np.ndarray) -> np.ndarray:
    r"""Each edge's correlation with the model's score: (people, edges) to (edges,).

    For a linear model this is :math:`\Sigma w`, standardised (Haufe et al. 2014). A weight may be
    large only to cancel noise in another edge; a pattern is large only where the edge itself
    varies with the score. For any other model it is the pattern of the nearest linear one.
    """
    return (unit_signals(scores[:, None]).T @ unit_signals(edges))[0].astype(np.float32)
