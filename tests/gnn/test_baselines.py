"""What sets each baseline apart, against a plain calculation."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.nn import ChebConv, DenseGATConv

from fcnlab import make_method
from fcnlab.gnn.baselines import braingnn, gat, hi_gcn, mvs_gcn, population
from fcnlab.networks import correlations


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def fitted(toy_cohort):
    def fit(name, regions=16):
        cohort = toy_cohort(20, regions)
        method = make_method(name, cohort.atlas, device="cpu").set_params(classifier__max_epochs=1)
        matrices = torch.tensor(correlations(cohort.series)).float()
        return method.fit(cohort.series, cohort.labels).classifier_, matrices

    return fit


def test_dnn_reads_each_edge_once(fitted):
    model, _ = fitted("dnn")
    sizes = [layer.weight.shape for layer in model.network_.layers if hasattr(layer, "weight")]
    assert sizes == [(256, 120), (64, 256), (2, 64)]


def test_gcn_normalises_symmetrically_with_self_loops(fitted):
    model, matrices = fitted("gcn")
    (x, edges), layer = model._inputs(matrices[:1]), model.network_.first
    looped = edges[0] + torch.eye(16)
    scale = looped.sum(1).rsqrt().diag()
    assert_close(
        layer(x, edges)[0], scale @ looped @ scale @ x[0] @ layer.lin.weight.T + layer.bias
    )


def test_gat_attends_over_neighbours_with_four_heads(fitted):
    model, matrices = fitted("gat")
    (x, edges), layer = model._inputs(matrices[:1]), model.network_.first
    node = int(edges[0].sum(1).argmax())
    messages, near = layer.lin(x[0]).view(16, 4, 8), (edges[0] + torch.eye(16))[node] > 0
    logits = (messages[near] * layer.att_src[0]).sum(2) + (messages[node] * layer.att_dst[0]).sum(2)
    attention = torch.nn.functional.leaky_relu(logits, 0.2).softmax(0)
    assert_close(
        layer(x, edges)[0, node],
        (attention[..., None] * messages[near]).sum(0).flatten() + layer.bias,
    )


def test_ra_gconv_has_a_learned_kernel_for_each_region():
    layer, x, edges = braingnn.RaGConv(4, 3, 2), torch.randn(4, 3), torch.rand(4, 4)
    kernels = [
        layer.bases[0] + sum(a * B for a, B in zip(row.relu(), layer.bases[1:], strict=True))
        for row in layer.communities
    ]
    for i in range(4):
        incoming = sum(edges[i, j] / edges[i].sum() * x[j] @ kernels[j] for j in range(4))
        assert_close(layer(x[None], edges[None])[0, i], (x[i] @ kernels[i] + incoming).relu())


def test_braingnn_scores_and_losses():
    hidden, direction, present = (
        torch.randn(6, 5, 3),
        torch.randn(3),
        torch.tensor([[1.0, 1, 0, 1, 1]] * 6),
    )
    scores, raw = (
        braingnn.pool_scores(hidden, direction, present),
        hidden[:, [0, 1, 3, 4]] @ direction,
    )
    expected = ((raw - raw.mean(1, True)) / raw.std(1, correction=0, keepdim=True)).sigmoid()
    assert_close(scores[:, [0, 1, 3, 4]], expected)
    kept, labels = torch.tensor([[1.0, 1, 0, 0, 0]] * 6), torch.tensor([0, 0, 1, 1, 1, 1])
    top_k = -(scores[:, :2].log().mean() + (1 - scores[:, 3:]).log().mean()) / 2
    assert_close(braingnn.top_k_loss(scores, kept, present), top_k)
    variance = sum(scores[labels == c].var(0, correction=0).sum() for c in (0, 1))
    assert_close(braingnn.group_consistency(scores, labels), variance)


def test_mvs_gcn_views_and_layer():
    graphs = mvs_gcn.views(torch.tensor([[[0.5, 0.62, 0.7, -0.5, -0.9]]]))
    assert graphs[0, :, 0, 0].tolist() == [[1, 1, 1, 0, 0], [0, 1, 1, 0, 0], [0, 0, 1, 0, 0]]
    assert graphs[0, :, 1, 0].tolist() == [[0, 0, 0, 1, 1], [0, 0, 0, 0, 1], [0, 0, 0, 0, 1]]
    C, H, W = np.random.default_rng(0).normal(size=(3, 4, 4))
    Z = np.maximum(np.eye(4) + 0.85 * C @ H @ W, 0)
    ours = mvs_gcn.coarse_layer(*map(torch.tensor, (C, H, W)))
    np.testing.assert_allclose(ours, np.log1p(np.exp(Z / (Z.mean(axis=0) + 1e-6))), rtol=1e-6)


def test_mvs_gcn_penalties():
    raw, expected, agreement = torch.randn(3, 2, 5, 4, dtype=torch.float64), 0, 0
    F = raw.relu()
    for view, sign in np.ndindex(3, 2):
        G = F[view, sign].T @ F[view, sign]
        expected += 0.2 * (G - G.diag().diag()).square().sum() + (0.3, 0.5)[sign] * G.diag().var()
        expected += 0.1 * (1e-6 - raw[view, sign]).relu().sum() + 0.05 * F[view, sign].abs().sum()
        agreement -= (F[view, sign] * F[view - 1, sign]).sum(1).softmax(0).log().sum()
    assert_close(mvs_gcn.coarsening_penalty(raw), expected)
    assert_close(mvs_gcn.view_consistency(F), agreement)


def test_chebyshev_layer_equals_pygs():
    graph = (weights := torch.rand(7, 7).triu(1)) + weights.T
    ours, theirs, x = (
        population.DenseChebConv(5, 3),
        ChebConv(5, 3, K=4, bias=False),
        torch.randn(7, 5),
    )
    for linear, weight in zip(theirs.lins, ours.weights, strict=True):
        linear.weight.data = weight.T
    scale = graph.sum(1).rsqrt().diag()
    largest = torch.linalg.eigvalsh(torch.eye(7) - scale @ graph @ scale)[-1]
    expected = theirs(x, graph.nonzero().T, graph[graph > 0], lambda_max=largest)
    assert_close(ours(x, population.chebyshev_basis(graph)), expected)


def test_phenotypes_count_known_matches():
    people = pd.DataFrame({"sex": ["F", "F", None, None], "site": ["a", "a", "a", "b"]})
    assert population.phenotype_agreement(people)[[0, 0, 0, 2], [1, 2, 3, 3]].tolist() == [
        2,
        1,
        0,
        0,
    ]
    assert population.phenotype_agreement(people[[]]).eq(1).all()


def test_population_gcn_keeps_2000_edges_and_a_gaussian_similarity(fitted):
    model, _ = fitted("population-gcn", 70)
    assert model.support_.sum() == 2000
    distance = 1 - np.corrcoef(model.nodes_[1])
    np.testing.assert_allclose(
        model.similarity_, np.exp(-(distance**2) / 2 / float(model.bandwidth_) ** 2), atol=1e-4
    )


@pytest.mark.parametrize("name", ["population-gcn", "hi-gcn"])
def test_population_models_see_other_peoples_scans_and_sites_but_no_clinical_score(
    name, toy_cohort
):
    cohort = toy_cohort(30)
    method = make_method(name, cohort.atlas).set_params(classifier__max_epochs=2)

    def scores(table, tested=slice(20, None)):
        method.fit(cohort.series[:20], cohort.labels[:20], table[:20])
        return method.decision_function(cohort.series[tested], table[tested])[:3]

    people = cohort.participants
    np.testing.assert_array_equal(scores(people), scores(people.assign(mmse=0, group="", age=1)))
    assert not np.allclose(scores(people), scores(people.assign(site="x")), atol=1e-6)
    assert not np.allclose(scores(people), scores(people, slice(20, 23)), atol=1e-6)


def test_hi_gcn_kernel():
    people = torch.randn(3, 4, 4)

    def k(a, b):
        return torch.exp(-(a - b).square().sum() / (2 * 1.5**2))

    w = torch.tensor([[1 / sum(k(a, u) for u in rows) for a in rows] for rows in people])
    expected = torch.zeros(3, 3)
    for m, n, a, b in np.ndindex(3, 3, 4, 4):
        expected[m, n] += (
            w[m, a] * w[n, b] * k(people[m, a], people[n, b]) / (w[m].sum() * w[n].sum())
        )
    assert_close(hi_gcn.graph_kernel(people, people, 1.5), expected)
    assert_close(hi_gcn.graph_kernel(people[:1], people, 1.5), expected[:1])


def test_hi_gcn_finds_two_cliques_and_eigenpools_them():
    graph = torch.block_diag(torch.ones(4, 4), torch.ones(4, 4)) - torch.eye(8)
    graph[0, 7] = graph[7, 0] = 1
    members = hi_gcn.spectral_clusters(graph[None])
    assert sorted(members[0].T.tolist()) == [[0] * 4 + [1] * 4, [1] * 4 + [0] * 4]
    features, coarse = hi_gcn.eigenpool(torch.arange(8.0).view(1, 8, 1), graph[None], members)
    assert sorted(features.flatten().tolist()) == [6 / 2, 22 / 2]
    assert coarse[0].tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("size", [1, 8])
def test_factorised_attention_has_pygs_outputs_and_gradients(size):
    layer, features = gat.FactorisedGATConv(7, 3, 4), size * torch.randn(5, 9, 7)
    edges = (torch.rand(5, 9, 9) < 0.3).float()
    outputs = layer(features, edges), DenseGATConv.forward(layer, features, edges)
    gradients = [torch.autograd.grad(out.square().mean(), layer.parameters()) for out in outputs]
    assert_close(*outputs, atol=1e-4, rtol=1e-4)
    assert_close(*gradients, atol=1e-4, rtol=1e-3)
