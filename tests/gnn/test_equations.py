"""HF-BrainGNN's Eqs. 1-20 against loops over people, regions and edges."""

import math

import numpy as np
import pytest
import torch
from scipy.special import softmax

from benchmarks.pyg_peers import MessagePassingFARConv, as_graphs
from fcnlab import load_atlas
from fcnlab.gnn import (
    REPAIRS,
    DFPool,
    FARConv,
    HFBrainGNNClassifier,
    edge_gate,
    network_memberships,
    regional_affinity,
)
from fcnlab.networks import correlations


def test_eqs_1_to_4():
    atlas = load_atlas("aal90")
    centred = atlas.coordinates - atlas.coordinates.mean(axis=0)
    c = centred / np.abs(centred).max()
    members = [
        [i for i in range(90) if atlas.networks[i] == k] for k in sorted(set(atlas.networks))
    ]
    centroids = [sum(c[i] for i in network) / len(network) for network in members]
    alpha = np.array([[*(math.dist(x, C) for C in centroids), *np.sin(x), *np.cos(x)] for x in c])
    assert alpha.shape == (90, 14)
    np.testing.assert_allclose(regional_affinity(atlas), alpha, atol=1e-12)
    z = (alpha - alpha.mean(axis=0)) / alpha.std(axis=0)
    for i, j in [(0, 1), (36, 66), (89, 4)]:
        weights = np.exp(-alpha[i, :8] / 0.1)
        np.testing.assert_allclose(network_memberships(alpha, 0.1)[i], weights / weights.sum())
        assert edge_gate(alpha)[i, j] == pytest.approx(1 / (1 + math.exp(-alpha[i] @ alpha[j])))
        assert edge_gate(alpha, True)[i, j] == pytest.approx(
            1 / (1 + math.exp(-z[i] @ z[j] / 14**0.5))
        )


def plain_layer(weights, depth, x, edges, average):
    """Eqs. 3 and 5-7 for one person; `x` maps each remaining region to its features."""
    name = f"convolutions.{depth}"
    kernel = {
        i: weights[f"{name}.shared"]
        + sum(
            m * B
            for m, B in zip(
                weights[f"{name}.memberships"][i], weights[f"{name}.bases"], strict=True
            )
        )
        for i in x
    }
    h = {}
    for i in x:
        incoming = [edges[i, j] * x[j] @ kernel[j] for j in x if edges[i, j]]
        divisor = max(len(incoming), 1) if average else 1
        h[i] = np.maximum(x[i] @ kernel[i] + sum(incoming) / divisor, 0)
    v = weights[f"pools.{depth}.direction"]
    f = {i: h[i] @ v / np.linalg.norm(v) for i in x}
    low, high = min(f.values()), max(f.values())
    return h, {i: (f[i] - low) / (high - low) for i in x}


def plain_difference(focus, labels, regions):
    """Eqs. 8 and 9."""
    difference = np.zeros(regions)
    for i in range(regions):
        groups = [
            [f[i] for f, y in zip(focus, labels, strict=True) if y == c and i in f] for c in (0, 1)
        ]
        if all(groups):
            first, second = map(np.mean, groups)
            difference[i] = abs(first - second) * (first + second) / 2
    return difference


@pytest.mark.parametrize("repairs", [{}, REPAIRS], ids=["published", "repaired"])
@pytest.mark.parametrize("seed", range(3))
def test_eqs_5_to_20(repairs, seed, toy_cohort):
    cohort = toy_cohort(9, 13, seed=seed)
    labels, model = cohort.labels, HFBrainGNNClassifier(cohort.atlas, lam1=0.3, lam2=0.2, **repairs)
    inputs = [tensor.double() for tensor in model._read(correlations(cohort.series), None)]
    torch.manual_seed(seed)
    network = model._network().double().requires_grad_(False)
    network.head.importance.copy_(torch.tensor([0.7, -0.2]))
    network.end_epoch(inputs, torch.arange(9), torch.tensor(labels))
    weights = {k: v.numpy() for k, v in [*network.named_parameters(), *network.named_buffers()]}

    people = [dict(enumerate(matrix.numpy())) for matrix in inputs[0]]
    psi, separation, consistency = 0, 0, 0
    for depth, keep in enumerate((7, 4)):
        layers = [
            plain_layer(weights, depth, x, e.numpy(), bool(repairs))
            for x, e in zip(people, inputs[1], strict=True)
        ]
        focus = [f for _, f in layers]
        difference = plain_difference(focus, labels, 13)
        np.testing.assert_allclose(weights[f"pools.{depth}.difference"], difference, atol=1e-6)
        people = [
            {i: h[i] * f[i] for i in sorted(f, key=lambda i: (-f[i] * difference[i], -f[i]))[:keep]}
            for h, f in layers
        ]
        readouts = np.array([[*np.mean(v := list(x.values()), 0), *np.max(v, 0)] for x in people])
        projected = (
            readouts @ weights[f"head.projections.{depth}.weight"].T
            + weights[f"head.projections.{depth}.bias"]
        )
        psi += softmax([0.7, -0.2])[depth] * projected
        for f in focus:
            ordered = sorted(f.values(), reverse=True)
            separation -= (np.mean(ordered[:keep]) - np.mean(ordered[keep:])) / 9 / 2
        for m, n in np.ndindex(9, 9) if depth == 0 else []:
            distance = sum(abs(focus[m][i] - focus[n][i]) for i in range(13))
            consistency += (labels[m] == labels[n]) * distance / np.sum(labels == labels[m]) ** 2

    hidden = np.maximum(psi @ weights["head.hidden.weight"].T + weights["head.hidden.bias"], 0)
    y_hat = softmax(hidden @ weights["head.output.weight"].T + weights["head.output.bias"], axis=1)[
        :, 1
    ]
    cross_entropy = -np.mean(labels * np.log(y_hat) + (1 - labels) * np.log(1 - y_hat))
    np.testing.assert_allclose(network(*inputs).softmax(1)[:, 1], y_hat, atol=1e-6)
    terms = network.loss_terms(inputs, torch.tensor(labels))
    np.testing.assert_allclose(terms, [cross_entropy, separation, consistency], atol=1e-5)
    total = cross_entropy + 0.3 * separation + 0.2 * consistency / (13 if repairs else 1)
    assert network.loss(inputs, torch.tensor(labels), None).item() == pytest.approx(total, abs=1e-5)


def test_equal_bases_are_standard_conv():
    far, standard = FARConv(5, 3, torch.rand(6, 4).softmax(1)), FARConv(5, 3, None)
    with torch.no_grad():
        far.bases[:] = far.bases[0].clone()
        standard.shared.copy_(far.shared + far.bases[0])
    x, edges = torch.randn(2, 6, 5), torch.rand(2, 6, 6)
    torch.testing.assert_close(far(x, edges), standard(x, edges))


def test_equals_a_message_passing_layer():
    from torch_geometric.data import Batch

    dense, present = (
        FARConv(5, 3, torch.rand(6, 4).softmax(1)),
        torch.tensor([[1.0, 0, 1, 1, 0, 1]] * 2),
    )
    x, edges = torch.randn(2, 6, 5), torch.rand(2, 6, 6) * (torch.rand(2, 6, 6) < 0.6)
    batch = Batch.from_data_list(as_graphs(x, edges, torch.zeros(2)))
    sparse, edge_list, mask = (
        MessagePassingFARConv(dense),
        (batch.edge_index, batch.edge_attr),
        present[..., None],
    )
    torch.testing.assert_close(dense(x, edges), sparse(x, edge_list))
    torch.testing.assert_close(
        dense(x * mask, edges, present) * mask, sparse(x, edge_list, present)
    )


def test_equal_scores_and_a_zero_difference_are_defined():
    pool = DFPool(3, 6, keep=2)
    assert not pool(torch.zeros(1, 6, 3)).focus.any()
    hidden = torch.rand(4, 6, 3)
    by_focus = pool(hidden).kept
    pool.difference.zero_()
    assert torch.equal(pool(hidden).kept, by_focus)
