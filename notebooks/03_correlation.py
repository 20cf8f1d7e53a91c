# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Correlation networks
#
# **Which regions rise and fall together, and does that mean they are connected?**
#
# You will compute the network that HF-BrainGNN starts from and Ho-FCN_Tops competes with, see where
# it misleads, and build the simplest high-order network. *Assumes:*
# [From scans to region time series](02_time_series.ipynb); dot products. *Time:* 15 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import torch

from fcnlab import plotting
from fcnlab.data import simulate_cohort
from fcnlab.networks import (
    Correlation,
    keep_strongest,
    profile_gram,
    to_edges,
    unit_signals,
)
from fcnlab.notebook import Exercise, glue, show, slider, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Pearson's correlation
#
# Start with what it means for two regions to keep step.

# %% jupyter={"source_hidden": true}
person = simulate_cohort(1, 1)
signals, names = unit_signals(person.series[0]), person.atlas.names
with_first = signals[:, 0] @ signals
partners = with_first.argsort()[-2], np.abs(with_first).argmin()
figure, axes = plotting.panels(1, 2, height=3.2, sharex=True, sharey=True)
for axis, other in zip(axes, partners, strict=True):
    axis.plot(signals[:, 0], label=names[0])
    axis.plot(signals[:, other], "--", label=names[other])
    axis.set(ylabel="Signal")
    axis.set_title(f"r = {with_first[other]:.2f}", loc="left")
    axis.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 0.97))
axes[-1].set(xlabel="Time point")
show(
    figure,
    "One region of a simulated person, beside its closest partner and beside an unrelated region. The endings L and R of a name mean left and right.",
)

# %% [markdown]
# Centre each region's signal and scale it to length one. The correlation of two regions is then a
# dot product (the numbers are those of Ho-FCN_Tops' equations):
#
# <a id="tops-eq-1"></a>
#
# $$w_{ij} = x_i^\top x_j \tag{1}$$
#
# It is also the weight with which one signal best predicts the other,
#
# <a id="tops-eq-2"></a>
#
# $$\min_{w_{ij}} \; \sum_{i,j} \|x_i - w_{ij} x_j\|^2 \tag{2}$$
#
# and the whole network is one matrix product, $X^\top X$, which the paper writes as the solution of
#
# <a id="tops-eq-3"></a>
#
# $$\min_W \; \|W - X^\top X\|_F^2 \tag{3}$$
#
# Here $x_i$ is column $i$ of the scan $X$, $\top$ swaps rows and columns, and $\|\cdot\|^2$ and
# $\|\cdot\|_F^2$ are the sums of the squared entries of a vector and of a matrix. Seen as a graph,
# the regions are *nodes* and each $w_{ij}$ is the weight of an [edge](../book/glossary.md#edge).
# This has been the standard measure of
# [functional connectivity](../book/glossary.md#functional-connectivity) since
# [Biswal et al. (1995)](../book/bibliography.md#Biswal-1995). Try it on three regions in a chain: A
# drives B, and B drives C.

# %%
rng = np.random.default_rng(seed)
a = rng.normal(size=5000)
b = 0.8 * a + 0.6 * rng.normal(size=5000)
c = 0.8 * b + 0.6 * rng.normal(size=5000)
chain = np.column_stack([a, b, c])

X = chain - chain.mean(axis=0)
X /= np.linalg.norm(X, axis=0)
W = X.T @ X
np.testing.assert_allclose(W, Correlation().fit_transform([chain])[0])
print(W)

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(2, height=2.1)
places = np.array([[0, 0], [1.5, 1.2], [3, 0]])
direct = 0.8 * np.eye(3, k=1)
for axis, (title, weights) in zip(
    axes, {"The truth": direct, "Correlation": W}.items(), strict=True
):
    plotting.draw_graph(axis, places, weights, "ABC")
    axis.set(title=title)
show(
    figure,
    "A chain, and the network that correlation makes of it. The line from A to C is not there in truth.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    r"""
    A and C are not connected, but they correlate at {indirect}, close to
    $0.8 \times 0.8$. Correlation cannot tell a direct link from a path. The next
    chapter deals with that.
    """,
    indirect=W[0, 2],
)

# %% [markdown]
# ## The cohort's networks

# %%
networks = Correlation().fit_transform(run.cohort.series)  # a matrix each
controls, patients = (
    networks[run.cohort.labels == label].mean(axis=0) for label in (0, 1)
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
names = run.cohort.group_names
show(
    plotting.matrices(
        {
            names["controls"]: controls,
            names["patients"]: patients,
            " − ".join(names.values()): patients - controls,
        },
        "Correlation",
        limit=0.8,
        atlas=run.cohort.atlas,
    ),
    "The mean correlation network of each group, and their difference on the same scale.",
)

# %% [markdown]
# Read such a picture as a table: row $i$, column $j$ is the edge between regions $i$ and $j$, red
# if they rise together and blue if one rises as the other falls. It is symmetric, so each edge
# appears twice. We always sort the regions by
# [functional network](../book/glossary.md#functional-network), so a red block on the diagonal is a
# network that keeps step within itself.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
edges = to_edges(networks)
glue(
    """
    For a typical edge the groups differ by {between_groups}, while people differ
    from one another by {between_people} (one standard deviation). A classifier has
    to find the difference among {n_edges} edges from {n_people} people.
    """,
    n_edges=f"{edges.shape[1]:,}",
    n_people=len(edges),
    between_groups=f"{np.median(np.abs(to_edges(patients - controls))):.3f}",
    between_people=f"{np.median(edges.std(axis=0)):.3f}",
)

# %% [markdown]
# ## Keeping the strongest edges
#
# Weak correlations are mostly noise, so they are often discarded. The `pc` baseline of Ho-FCN_Tops
# tunes how many; HF-BrainGNN keeps the strongest 20% as its graph.

# %%
# run.examples is one scan, or several to average if the cohort is private.
examples = torch.from_numpy(Correlation().transform(run.examples))
thinned = {
    share: keep_strongest(examples, share).mean(0)
    for share in (0.02, 0.1, 0.2, 0.5, 1.0)
}

# %% jupyter={"source_hidden": true} tags=["remove-input"]
atlas, frames = run.cohort.atlas, {}
for share, matrix in thinned.items():
    figure, (left, right) = plotting.panels(2, height=3.8, width_ratios=[1.3, 1])
    image = plotting.draw_matrix(left, matrix.numpy(), atlas, 0.8)
    figure.colorbar(image, ax=left, label="Correlation")
    drawn = keep_strongest(examples.mean(0, keepdim=True), share)[0]
    plotting.draw_brain(right, atlas, drawn, c="white")
    frames[f"{share:.0%}"] = figure
slider(
    frames,
    "Edges kept",
    f"The correlation network of {run.example_name} with only its strongest edges: as a matrix, and as a graph in a brain seen from above. Each line is a mirrored pair of pixels.",
)

# %% [markdown]
# ## Correlations of correlations
#
# Column $i$ of $W$ is region $i$'s *connection profile*: how it relates to every region. Correlate
# the profiles, and you get a [high-order network](../book/glossary.md#high-order-network)
# ([Zhang et al. 2016](../book/bibliography.md#Zhang-2016)), in which two regions are linked if they
# keep the same company:
#
# $$w^{(2)}_{ij} = \mathrm{corr}(W_{\cdot i}, W_{\cdot j}).$$

# %%
np.testing.assert_allclose(
    profile_gram(torch.from_numpy(W)[None])[0], np.corrcoef(W.T)
)

second_order = profile_gram(examples)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show(
    plotting.matrices(
        {
            "Correlation": examples.mean(0).numpy(),
            "Correlation of correlations": second_order.mean(0).numpy(),
        },
        "Weight",
        limit=1,
        atlas=run.cohort.atlas,
    ),
    f"A low-order network and the high-order network made from it, for {run.example_name}.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Edge for edge, the two agree at $r$ = {orders}. The second is a function of the
    first, so it holds no new information about the person. It can only put the same
    information in a form that a simple classifier finds easier, or harder, to use.
    """,
    orders=np.corrcoef(
        to_edges(examples.mean(0).numpy()), to_edges(second_order.mean(0).numpy())
    )[0, 1],
)


# %% [markdown]
# ## Take-aways
#
# - Correlation is one matrix product, and it counts indirect paths as connections.
# - There are far more edges than people.
# - A high-order network re-expresses a low-order one. Whether that helps has to be measured.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """Centring and scaling remove both, so a scanner's units do not matter,
    though its noise still does."""
    return np.abs(Correlation().transform([rescaled])[0] - W).max()


@Exercise
def exercise_2():
    """A mean of 1 is two camps of regions, with no other structure left."""
    network = examples
    for _ in range(12):
        network = profile_gram(network)
    return float(network.abs().mean())


@Exercise
def exercise_3():
    """Here the weakest edge is the false one. In a brain, a path through two
    strong links can outweigh a weak, true one."""
    least = np.sort(np.abs(W[np.triu_indices(3, 1)]))[-2]
    return W * (np.abs(W) >= least - 1e-12) * (1 - np.eye(3))


# %% [markdown]
# **1.** Multiply region B by 10,000 and add 5, as a different scanner might. What is the largest
# change in `W`?

# %% tags=["exercise"]
rescaled = chain * [1, 10_000, 1] + [0, 5, 0]
answer = ...
exercise_1.check(answer)

# %% [markdown]
# **2.** Go on to the third order, the fourth, and so on. What is the mean absolute weight after
# applying `profile_gram` twelve times?

# %% tags=["exercise"]
network = examples
answer = ...
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Write `thin(matrix, count)`, which keeps the `count` edges of largest magnitude and
# sets everything else, the diagonal too, to zero. Apply it to the chain's `W` with two edges.


# %% tags=["exercise"]
def thin(matrix, count):
    return ...  # np.triu_indices lists each edge once


answer = thin(W, 2)
exercise_3.check(answer)
