"""The losses that shape the focus scores (HF-BrainGNN Eqs. 18 and 19)."""

from torch import Tensor


def focus_separation(focus: Tensor, keep: int, n_present: int) -> Tensor:
    r"""Minus the gap between the mean of the ``keep`` highest scores and that of the rest.

    .. math:: -\frac1M \sum_m \Big(\frac1k \sum_{i \le k} \tilde f_{m,(i)}
              - \frac1{N - k} \sum_{j > k} \tilde f_{m,(j)}\Big)

    ``focus`` has shape (batch, regions), with zeros outside the ``n_present`` regions.
    """
    top, total = focus.topk(keep, sorted=False).values.sum(), focus.sum()
    rest = max(n_present - keep, 1)
    return (total / rest - top * (1 / keep + 1 / rest)) / len(focus)


def consistency(focus: Tensor, labels: Tensor) -> Tensor:
    r"""The mean L1 distance between two people of a class, summed over classes.

    .. math:: \sum_c \frac1{|I_c|^2} \sum_{m, n \in I_c} \|\tilde f_m - \tilde f_n\|_1

    ``focus`` has shape (batch, regions) and ``labels`` (batch,).
    """
    same_class = (labels[:, None] == labels).to(focus.dtype)
    distances = (focus[:, None] - focus).abs().sum(dim=2)
    return (distances * (same_class / same_class.sum(dim=1).square())).sum()
