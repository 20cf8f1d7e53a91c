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
# You will swap our graph convolution for HF-BrainGNN's functional affinity region convolution
# (FAR-Conv), and check whether the layer does what it was designed to do. *Assumes:*
# [A graph network from scratch](08c_from_scratch.ipynb). *Time:* 25 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import seaborn as sns
import torch
from scipy.special import expit, softmax

from fcnlab import plotting
from fcnlab.gnn import (
    FARConv,
    HFBrainGNN,
    adjacency,
    edge_gate,
    network_memberships,
    readout,
    regional_affinity,
)
from fcnlab.networks import Correlation, to_edges, unit_signals
from fcnlab.notebook import Exercise, glue, show, show_table, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-fig-1", "hf-fig-2"]
shown = run.public
cerebrum = shown.atlas.subset(shown.atlas.cerebral)
one = torch.from_numpy(
    Correlation(shown.atlas.cerebral).transform(shown.series[:1])
).float()
graph, affinity = adjacency(one), regional_affinity(cerebrum)
untrained = HFBrainGNN(
    len(cerebrum), torch.from_numpy(network_memberships(affinity)).float()
)
layers = untrained.requires_grad_(False).layers(one, graph)
titles = [
    "Signals",
    "Features R",
    "Graph A",
    "FAR-Conv, DF-Pool",
    "Both again",
    "Integration, diagnosis",
]
figure, axes = plotting.stages(titles, 3, height=5.2)
plotting.draw_carpet(
    axes[0], unit_signals(shown.series[0][:, shown.atlas.cerebral]), cerebrum, 0.25
)
plotting.draw_matrix(axes[1], one[0], cerebrum, 0.8)
axes[0].set(xticks=[], xlabel="time")
axes[1].set(xticks=[], yticks=[], xlabel="a row for each region")
plotting.draw_brain(axes[2], cerebrum, graph[0], c="white")
for axis, layer in zip(axes[3:], layers, strict=False):
    kept = layer.kept[0].numpy()
    plotting.draw_brain(
        axis,
        cerebrum,
        graph[0].numpy() * np.outer(kept, kept),
        s=34 * kept,
        c=layer.focus[0],
        cmap="YlOrRd",
    )
summaries = torch.cat(
    [readout(layer.features, int(layer.kept.sum())) for layer in layers]
)
for level, (name, row) in enumerate(
    zip(["first readout", "second readout"], summaries, strict=True)
):
    axes[5].imshow(
        row[None], "Purples", extent=(0, 1, 3.2 - level, 3.6 - level), aspect="auto"
    )
    axes[5].text(0.5, 3.68 - level, name, ha="center", size=8)
box = {"boxstyle": "round", "fc": "0.94", "ec": "0.5"}
axes[5].text(0.5, 1.4, "mix, then MLP", ha="center", bbox=box)
axes[5].text(0.5, 0.45, "patient or control", ha="center", weight="bold")
for height in (1.85, 0.85):
    axes[5].text(0.5, height, "↓", ha="center")
axes[5].set(xlim=(0, 1), ylim=(0, 4))
axes[5].axis("off")
show(
    figure,
    f"HF-BrainGNN from end to end, our version of its Figs. 1 and 2, on {run.public_name} and before any training. Twice, each region gathers messages and half of the regions are dropped: 90, 45, 23. Darker regions have a higher score.",
)

# %% [markdown]
# ## The graph
#
# The input is that of the last chapter: a node for each region, its row of $R$ as its features, and
# the strongest 20% of the correlations as edges (section 2.1). Our first change is to the layer.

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
        atlas=atlas,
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

# %% jupyter={"source_hidden": true}
largest = np.argsort(
    -np.unique(atlas.networks, return_counts=True)[1], kind="stable"
)[:3]
show(
    plotting.brain_values(
        {np.unique(atlas.networks)[k]: memberships[:, k] for k in largest},
        atlas,
        "Share in the region's kernel",
        top=memberships.max(),
    ),
    "How much of three networks' matrices goes into each region's kernel. The nearer a region lies to a network's centre, the more it takes, but every kernel is a broad mixture, and none comes mostly from one network.",
)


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
# Take the five nodes of the last chapter. The triangle belongs to a network whose kernel is 1, and
# the tail to one whose kernel is 10. Let the gates be 1 within a network and 0.1 between the two.
# The middle node should get $1 + 4 + 2 + 0.1 \cdot 90 = 16$.


# %%
def far_conv(x, e, kernels):
    messages = torch.einsum("ni,nio->no", x, kernels)  # node n uses kernel n
    return (messages + e @ messages).relu()


x, e = torch.tensor([[4.0], [2], [1], [9], [0]]), torch.zeros(5, 5)
for i, j, opening in [(0, 1, 1), (0, 2, 1), (1, 2, 1), (2, 3, 0.1), (3, 4, 1)]:
    e[i, j] = e[j, i] = opening
kernels = torch.tensor([1.0, 1, 1, 10, 10]).view(5, 1, 1)
h = far_conv(x, e, kernels)
assert h[2] == 16

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(3, height=2.1)
places, tints = plotting.TOY_PLACES, ["#d9eaf4"] * 3 + ["#faeeda"] * 2
steps = {
    "Features": x,
    "Each times its kernel, then gated": x * kernels[:, 0],
    "Summed": h,
}
for axis, (title, values) in zip(axes, steps.items(), strict=True):
    plotting.draw_graph(axis, places, e, values[:, 0], tints, size=420)
    axis.set(title=title)
for sender in (0, 1, 3):
    gated = float(e[2, sender])
    plotting.draw_message(
        axes[1],
        places[sender],
        places[2],
        f"× {gated:.1g}" * (gated < 1),
        0.6 + 1.6 * gated,
    )
show(
    figure,
    "FAR-Conv on five nodes. Colour is the network, and so the kernel: 1 for blue and 10 for orange. The thin edge has a nearly closed gate, so only 9 of the 90 get through.",
)

# %% [markdown]
# Those two lines, with the kernels of Eq. 3 and the gates of Eq. 4, are the library's layer.

# %%
mixture = torch.from_numpy(memberships).float()
layer = FARConv(len(atlas), 32, mixture)
own = layer.shared + torch.einsum("nk,kio->nio", mixture, layer.bases)
gated = A[:1] * torch.from_numpy(gate).float()

ours = far_conv(R[0], gated[0], own)
torch.testing.assert_close(ours, layer(R[:1], gated)[0], atol=1e-4, rtol=1e-4)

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


@Exercise
def exercise_3():
    """It uses most of the range from 0 to 1. Centring is what matters, here as in
    our repair."""
    centred = alpha - alpha.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    gates = to_edges((1 + centred @ centred.T) / 2)
    return gates.min(), gates.max()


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


# %% [markdown]
# **3. Build.** Write a gate that cannot saturate: one half of one plus the cosine between two
# regions' *centred* affinities. Give its lowest and its highest value between different regions.


# %% tags=["exercise"]
def cosine_gate(alpha):
    return np.ones((len(alpha), len(alpha)))


answer = ..., ...  # to_edges lists each pair once
exercise_3.check(answer)
