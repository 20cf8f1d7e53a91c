# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # FAR-Conv
#
# **Should the hippocampus and the visual cortex share one set of weights?**
#
# You will build HF-BrainGNN's graph and its functional affinity region convolution (FAR-Conv), and
# check whether the layer does what it was designed to do. *Assumes:* {doc}`03_correlation`; what a
# neural network layer is. *Time:* 25 minutes.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns
import torch
from scipy.special import expit, softmax

from fcnlab import plotting
from fcnlab.gnn import (
    FARConv,
    adjacency,
    edge_gate,
    network_memberships,
    regional_affinity,
)
from fcnlab.networks import Correlation, to_edges
from fcnlab.notebook import glue, show, show_table, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% tags=["remove-input"]
lanes = {
    "From scan to diagnosis (Fig. 1)": [
        ("Signals", "90 regions\nof AAL"),
        ("Graph", "features: rows of R\nedges: top 20%"),
        ("HF-BrainGNN", "two blocks,\nthen integration"),
        ("Outputs", "a diagnosis, and a\nscore for each region"),
    ],
    "Inside the network (Fig. 2a)": [
        ("FAR-Conv", "90 regions,\n90 → 32 features"),
        ("DF-Pool", "keep 45;\nreadout 1"),
        ("FAR-Conv", "45 regions,\n32 → 32 features"),
        ("DF-Pool", "keep 23;\nreadout 2"),
        ("Integration", "mix the readouts,\nthen an MLP"),
    ],
    "Inside FAR-Conv (Fig. 2b)": [
        ("Affinity α", "from anatomy alone\nEqs. 1, 2"),
        ("Kernels W", "one for each region\nEq. 3"),
        ("Gates e", "one for each edge\nEq. 4"),
        ("Messages", "sum over neighbours\nEq. 5"),
    ],
}
show(
    plotting.flow(lanes),
    "HF-BrainGNN at three levels of detail. Our drawing of its Figs. 1 and 2.",
)

# %% [markdown]
# ## The graph
#
# Ho-FCN_Tops flattened a network into a list of edges. A *graph neural network* keeps its shape.
# Every node carries a vector of features, and a layer updates each node from its own vector and its
# neighbours'. After a few layers, the nodes are summarised into one vector for the person, which is
# classified. This chapter is about the layer, the next about shrinking the graph, and the third
# about the summary and the training.
#
# Each region is a node, and its features are its row of the correlation matrix $R$. Two nodes are
# neighbours if their correlation is among the person's strongest 20% (section 2.1).

# %%
atlas = run.cerebrum  # without the cerebellum, as in the paper
R = torch.from_numpy(
    Correlation(run.cohort.atlas.cerebral).transform(run.examples)
).float()
A = adjacency(R)
print(f"{to_edges(A.numpy()).mean():.0%} of all pairs are neighbours")

# %% tags=["remove-input"]
show(
    plotting.matrices(
        {"Node features R": R.mean(0).numpy(), "Adjacency A": A.mean(0).numpy()},
        "Value",
        1,
    ),
    f"The two inputs of the network, for {run.example_name}.",
)

# %% tags=["remove-input"]
symbols = [
    ("N, vᵢ", "the number of regions; one region", "len(atlas); an index"),
    (
        "A, 𝒩(i)",
        "adjacency; a region's neighbours",
        "adjacency(matrices); a row of it",
    ),
    ("X, xᵢ", "node features", "features"),
    ("H, hᵢ", "the output of FAR-Conv", "hidden"),
    (
        "Wᵢ, Wⱼ",
        "a region's kernel; a neighbour's",
        "FARConv.shared and FARConv.bases",
    ),
    ("αᵢ", "regional affinity", "regional_affinity(atlas)"),
    ("eᵢⱼ", "the gated edge weight", "edges, from edge_gate(affinity)"),
    ("nₖ, Cₖ", "a network's regions; their centroid", "atlas.networks; centroids"),
    ("pos(vᵢ)", "a region's position", "atlas.coordinates"),
    (
        "s, s̃ (f, f̃ in the equations)",
        "the focus score; normalised",
        "scores; Pooled.focus",
    ),
    ("λ₁, λ₂", "the weights of the two extra losses", "lam1, lam2"),
]
show_table(
    pd.DataFrame(symbols, columns=["Symbol", "Meaning", "In the code"]),
    "Table 1: the paper's notation.",
    index=False,
)

# %% [markdown]
# ## Where a region sits
#
# An ordinary {term}`graph convolution` transforms every node's features with the same learned
# matrix, its *kernel*. That suits molecules or social networks, whose nodes come in no fixed order.
# In a brain, node 37 is the same place in everyone. So FAR-Conv gives each region its own kernel,
# according to where it lies among $K$ functional networks. With $c_i$ the region's position and
# $C_k$ the mean position of network $k$ (Eqs. 1 and 2), its *affinity* is
#
# $$\alpha_i = [\,d_{i1}, \dots, d_{iK},\; \sin(c_i / \tau),\; \cos(c_i / \tau)\,], \qquad d_{ik} = \|c_i - C_k\|.$$
#
# A position has three coordinates, which we centre and scale into $[-1, 1]$, so $\alpha_i$ has
# $K + 6$ entries. The scale $\tau$ is 1.

# %%
c = atlas.coordinates - atlas.coordinates.mean(axis=0)
c /= np.abs(c).max()
C = np.array(
    [c[atlas.networks == name].mean(axis=0) for name in np.unique(atlas.networks)]
)
d = np.linalg.norm(c[:, None] - C, axis=2)

alpha = np.hstack([d, np.sin(c), np.cos(c)])
np.testing.assert_allclose(alpha, regional_affinity(atlas))

# %% [markdown]
# The affinity is used twice. It mixes $K$ learned matrices into the region's kernel (Eq. 3), and it
# gates each edge, so that regions with like affinities should exchange more (Eq. 4):
#
# $$W_i = W_{\mathrm{share}} + \sum_k \mathrm{softmax}_k(-d_{ik})\, B_k, \qquad
# e_{ij} = A_{ij}\, \sigma(\alpha_i^\top \alpha_j).$$
#
# $W_{\mathrm{share}}$ and the $B_k$ are learned, and $A_{ij}$ is 1 for neighbours and 0 otherwise.
# The {term}`softmax` turns the distances into weights that sum to one, with the most for the
# nearest network. The sigmoid $\sigma$ squeezes any number between 0 and 1, so that a *gate* can
# pass a message or mute it.

# %%
memberships, gate = softmax(-d, axis=1), expit(alpha @ alpha.T)

np.testing.assert_allclose(memberships, network_memberships(alpha))
np.testing.assert_allclose(gate, edge_gate(alpha))

# %% [markdown]
# ## Passing messages
#
# Each region applies its kernel to its own features $x_i$ and sends the result to its neighbours
# $\mathcal N(i)$. It adds up what arrives through the gates, and ReLU sets negative entries to
# zero:
#
# $$h_i = \mathrm{ReLU}\Big(W_i x_i + \sum_{j \in \mathcal N(i)} e_{ij} W_j x_j\Big) \qquad \text{(Eq. 5)}$$
#
# Take three regions in a row, with the features 1, 2 and 3. The first two belong to a network whose
# kernel is 1 and the third to one whose kernel is 10. With gates of one half, the middle region
# should get $2 + \tfrac12 \cdot 1 + \tfrac12 \cdot 30 = 17.5$.

# %%
layer = FARConv(1, 1, memberships=torch.tensor([[1.0, 0], [1, 0], [0, 1]]))
layer.load_state_dict(
    {"shared": torch.zeros(1, 1), "bases": torch.tensor([[[1.0]], [[10.0]]])}
)
x = torch.tensor([[1.0], [2], [3]])
e = 0.5 * torch.tensor([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]])

messages = torch.tensor([[1.0], [1], [10]]) * x
torch.testing.assert_close(
    layer(x[None], e[None])[0], (messages + e @ messages).relu()
)
print((messages + e @ messages).ravel())

# %% [markdown]
# ## Does it do what it is meant to?
#
# Kernels and gates depend on the atlas alone, so we can inspect them before any training. Useful
# gates would spread between 0 and 1, and distinct kernels would have a largest weight near 1. We
# plot both as published, and after small changes of ours, the *repairs*, which are described below.

# %%
sharper = network_memberships(alpha, temperature=0.1)
standardised = edge_gate(alpha, standardise=True)

# %% tags=["hide-input"]
figure, (left, right) = plotting.panels(2, height=2.8)
bins = {"bins": 25, "binrange": (0, 1), "element": "step"}
sns.histplot(
    {"as published": to_edges(gate), "repaired": to_edges(standardised)},
    ax=left,
    **bins,
)
sns.histplot(
    {"as published": memberships.max(1), "repaired": sharper.max(1)},
    ax=right,
    **bins,
)
sns.move_legend(left, "upper left")
left.set(xlabel="Gate", ylabel="Pairs of regions")
right.set(xlabel="A region's largest kernel weight", ylabel="Regions")
show(
    figure,
    "The gates and kernel weights of this atlas, as published and with our repairs.",
)

# %% tags=["remove-cell"]
glue(
    lowest_gate=f"{to_edges(gate).min():.4f}",
    largest_weight=memberships.max(),
    equal_weight=f"{1 / len(C):.3f}",
    neighbours=f"{A.sum(2).mean():.0f}",
)

# %% [markdown]
# Three things stand out.
#
# 1. **The gate is saturated.** Its lowest value is {glue:text}`lowest_gate`. Distances and cosines
#    are positive, so $\alpha_i^\top \alpha_j$ is a sum of many positive terms. The repair gives
#    each column of $\alpha$ mean 0 and standard deviation 1, and divides the product by
#    $\sqrt{K + 6}$.
# 2. **The kernels are much alike.** No weight exceeds {glue:text}`largest_weight`, where equal
#    weights would be {glue:text}`equal_weight`. The repair divides the distances by 0.1.
# 3. **Neighbours drown the node.** Eq. 5 adds about {glue:text}`neighbours` messages to the
#    region's own. The repair averages them.
#
# Whether the repairs change a score is measured in {doc}`12_ablations`.
#
# ```{admonition} Departure from the paper
# The paper does not list its eight networks, or say how positions are normalised. The networks are
# our own anatomical assignment, and the scaling is the one above, with $\tau = 1$. The first two
# findings depend on that scaling; exercise 1 tries another.
# ```
#
# ## Take-aways
#
# - FAR-Conv is a graph convolution whose kernel depends on where a region is.
# - Look at the range of anything that passes through a sigmoid.
#
# ## Exercises
#
# **1.** Leave the distances in millimetres. What happens to the kernel weights and to the gate?

# %% tags=["solution"]
in_mm = d * np.abs(atlas.coordinates - atlas.coordinates.mean(axis=0)).max()
print(
    f"median largest weight: {np.median(softmax(-in_mm, axis=1).max(axis=1)):.2f}"
)
print(f"lowest gate: {expit(in_mm @ in_mm.T).min():.4f}")

# %% [markdown]
# **2.** Show that $W_{\mathrm{share}}$ adds nothing that the $B_k$ cannot express.

# %% tags=["solution"]
shared, bases = np.random.default_rng(seed).normal(size=(2, len(C)))
print(
    "the weights sum to one, so:",
    np.allclose(shared[0] + memberships @ bases, memberships @ (bases + shared[0])),
)
