# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # FAR-Conv
#
# **Should the hippocampus and the visual cortex share one set of weights?**
#
# You will build HF-BrainGNN's graph and its functional affinity region convolution (FAR-Conv), and
# check whether the layer does what it was designed to do. *Assumes:*
# [Correlation networks](03_correlation.ipynb); what a neural network layer is. *Time:* 25 minutes.

# %% jupyter={"source_hidden": true}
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
from fcnlab.notebook import Exercise, glue, show, show_table, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-fig-1", "hf-fig-2"]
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

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show(
    plotting.matrices(
        {"Node features R": R.mean(0).numpy(), "Adjacency A": A.mean(0).numpy()},
        "Value",
        1,
    ),
    f"The two inputs of the network, for {run.example_name}.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-table-1"]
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
# An ordinary [graph convolution](../book/glossary.md#graph-convolution) transforms every node's
# features with the same learned matrix, its *kernel*. That suits molecules or social networks,
# whose nodes come in no fixed order. In a brain, node 37 is the same place in everyone. So FAR-Conv
# gives each region its own kernel, according to where it lies among $K$ functional networks. With
# $c_i$ the region's position, it takes a code of that position,
#
# <a id="hf-eq-1"></a>
#
# $$p_i = [\,\sin(c_i / \tau),\; \cos(c_i / \tau)\,] \tag{1}$$
#
# and the distance $d_{ik} = \|c_i - C_k\|$ to the mean position of each network $n_k$:
#
# <a id="hf-eq-2"></a>
#
# $$C_k = \frac{1}{|n_k|} \sum_{i \in n_k} c_i \tag{2}$$
#
# Side by side they are the region's *affinity*, $\alpha_i = [\,d_{i1}, \dots, d_{iK},\; p_i\,]$.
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
# The affinity is used twice. It mixes $K$ learned matrices into the region's kernel,
#
# <a id="hf-eq-3"></a>
#
# $$W_i = W_{\mathrm{share}} + \sum_k \mathrm{softmax}_k(-d_{ik})\, B_k \tag{3}$$
#
# and it gates each edge, so that regions with like affinities should exchange more:
#
# <a id="hf-eq-4"></a>
#
# $$e_{ij} = A_{ij}\, \sigma(\alpha_i^\top \alpha_j) \tag{4}$$
#
# $W_{\mathrm{share}}$ and the $B_k$ are learned, and $A_{ij}$ is 1 for neighbours and 0 otherwise.
# The [softmax](../book/glossary.md#softmax) turns the distances into weights that sum to one, with
# the most for the nearest network. The sigmoid $\sigma$ squeezes any number between 0 and 1, so
# that a *gate* can pass a message or mute it.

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
# <a id="hf-eq-5"></a>
#
# $$h_i = \mathrm{ReLU}\Big(W_i x_i + \!\!\sum_{j \in \mathcal N(i)}\!\! e_{ij} W_j x_j\Big) \tag{5}$$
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

# %% jupyter={"source_hidden": true}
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

# %% [markdown]
# Three things stand out.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    r"""
    1. **The gate is saturated.** Its lowest value is {lowest_gate}. Distances and cosines
       are positive, so $\alpha_i^\top \alpha_j$ is a sum of many positive terms. The repair gives
       each column of $\alpha$ mean 0 and standard deviation 1, and divides the product by
       $\sqrt{K + 6}$.
    2. **The kernels are much alike.** No weight exceeds {largest_weight}, where equal
       weights would be {equal_weight}. The repair divides the distances by 0.1.
    3. **Neighbours drown the node.** Eq. 5 adds about {neighbours} messages to the
       region's own. The repair averages them.
    """,
    lowest_gate=f"{to_edges(gate).min():.4f}",
    largest_weight=memberships.max(),
    equal_weight=f"{1 / len(C):.3f}",
    neighbours=f"{A.sum(2).mean():.0f}",
)


# %% [markdown]
# Whether the repairs change a score is measured in [Ablations](12_ablations.ipynb).
#
# > **Departure from the paper.** The paper does not list its eight networks, or say how positions
# > are normalised. The networks are our own anatomical assignment, and the scaling is the one
# > above, with $\tau = 1$. The first two findings depend on that scaling; exercise 1 tries another.
#
# ## Take-aways
#
# - FAR-Conv is a graph convolution whose kernel depends on where a region is.
# - Look at the range of anything that passes through a sigmoid.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """In millimetres nearly every region takes its nearest network's kernel alone.
    Eq. 3 depends on a unit that the paper does not give."""
    return np.median(softmax(-in_mm, axis=1).max(axis=1))


@Exercise
def exercise_2():
    """A region's weights sum to one, so a number added to every basis is added to
    its kernel once."""
    return bases + shared


# %% [markdown]
# **1.** Leave the distances in millimetres. What is the median, over regions, of a region's largest
# kernel weight?

# %% tags=["exercise"]
in_mm = d * np.abs(atlas.coordinates - atlas.coordinates.mean(axis=0)).max()
answer = ...
exercise_1.check(answer)

# %% [markdown]
# **2.** $W_{\mathrm{share}}$ adds nothing that the $B_k$ cannot express. Give bases that make the
# same kernels as these with no shared part.

# %% tags=["exercise"]
shared, bases = 2.0, np.arange(len(C))  # kernels of one number
answer = ...
exercise_2.check(answer)
