# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Embedding and high-order networks
#
# **How does Ho-FCN_Tops turn a network into a network of networks?**
#
# You will finish the method, see which part of its embedding matters, and test all six of the
# paper's estimators against a known network. *Assumes:*
# [Shared topology](05_shared_topology.ipynb).
# *Time:* 25 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import seaborn as sns
import torch
from scipy.spatial.distance import squareform
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics import average_precision_score
from sklearn.svm import SVC

from fcnlab import plotting
from fcnlab.classifiers.edge_svm import t_test
from fcnlab.data import simulate_cohort
from fcnlab.networks import (
    GroupSparseRepresentation,
    HoFCNTops,
    NetworkGrid,
    embedding_gram,
    embedding_size,
    group_lambda,
    to_edges,
    unit_signals,
)
from fcnlab.notebook import Exercise, glue, reference, show, slider, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% jupyter={"source_hidden": true} tags=["remove-input", "tops-fig-1"]
shown, atlas = run.public, run.public.atlas
low = GroupSparseRepresentation(
    group_lambda(1.0, len(shown)), device=device
).fit_transform(shown.series)
rest = np.eye(len(atlas)) - low[0]
places = np.linalg.eigh(rest @ rest.T)[1][:, :80].T
high = HoFCNTops(
    group_lambda(1.0, len(shown)), 2**-5, 80, device=device
).fit_transform(shown.series)
titles = [
    "Signals X",
    "Low order H (Eq. 6)",
    "Embedding Eᵀ (Eq. 9)",
    "High order W (Eq. 10)",
    "t-test on edges",
    "Linear SVM",
]
figure, axes = plotting.stages(titles, 3, height=5.4)
plotting.draw_carpet(axes[0], unit_signals(shown.series[0]), atlas, 0.25)
plotting.draw_carpet(axes[2], places, atlas, 0.3)
for axis, matrix in ((axes[1], low[0]), (axes[3], high[0])):
    plotting.draw_matrix(axis, matrix, atlas, np.quantile(np.abs(matrix), 0.99))
for axis, across in zip(
    axes, ["time", "regions", "m numbers", "regions"], strict=False
):
    axis.set(xticks=[], xlabel=across, aspect="auto")
    axis.tick_params(labelleft=axis in (axes[0], axes[3]))
t = np.nan_to_num(np.abs(t_test(to_edges(high), shown.labels)[0]))
plotting.draw_brain(
    axes[4], atlas, squareform(t >= np.sort(t)[-20]), c="white", s=12
)
two = to_edges(high)[:, np.argsort(-t)[:2]]
two = (two - two.mean(axis=0)) / two.std(axis=0)
DecisionBoundaryDisplay.from_estimator(
    SVC(kernel="linear").fit(two, shown.labels),
    two,
    response_method="predict",
    cmap="coolwarm",
    alpha=0.2,
    ax=axes[5],
)
axes[5].scatter(*two.T, 14, shown.labels, cmap="coolwarm")
axes[5].set(xticks=[], yticks=[], xlabel="one edge", ylabel="another")
show(
    figure,
    f"Ho-FCN_Tops from end to end, our version of its Fig. 1. Panels 1 to 4 are {run.public_name}. Panel 5 has the 20 edges that differ most between the groups of {len(shown)} such people, and panel 6 those people, red for patients, on the best two. They are its training people, so this is no test.",
)

# %% [markdown]
# ## Give each region new coordinates
#
# [Correlation networks](03_correlation.ipynb) built a high-order network by describing each region
# with its column of a low-order one. That description has a number for every region, and most of
# them are noise. Ho-FCN_Tops makes a shorter one first.
#
# In a person's low-order network $H$, made symmetric, each of the $p$ regions is a weighted sum of
# others. The correlation-preserving [embedding](../book/glossary.md#embedding) (COPE)
# ([Su et al. 2022](../book/bibliography.md#Su-2022)) looks for a vector $e_i$ of $m$ numbers per
# region that obeys the same sums, as measured by
#
# <a id="tops-eq-7"></a>
#
# $$\Psi = \sum_i \Big\|e_i - \sum_j h_{ij} e_j\Big\|^2 \tag{7}$$
#
# Let the $e_i$ be the columns of $E$, and $L = (I - H)(I - H)^\top$. With the trace, $\mathrm{tr}$,
# which sums a matrix's diagonal, that is
#
# <a id="tops-eq-8"></a>
#
# $$\Psi = \mathrm{tr}(E L E^\top) \tag{8}$$
#
# To rule out $E = 0$ and repeated rows, we minimise it over orthogonal rows of equal length:
#
# <a id="tops-eq-9"></a>
#
# $$\min_E \; \Psi \;\text{ with }\; EE^\top = \tfrac{p}{m} I \tag{9}$$
#
# A row of $E$ is a pattern over the regions. An *eigenvector* of $L$ is a pattern $v$ that $L$ only
# scales, $Lv = cv$. Its *eigenvalue* $c$ is how badly it breaks the sums; so the best rows are the
# eigenvectors with the smallest eigenvalues. Try two triangles of regions with no link between
# them, and $m = 2$.

# %%
# Each region is the mean of its two neighbours.
H = np.kron(np.eye(2), (1 - np.eye(3)) / 2)
p, m = 6, 2

L = (np.eye(p) - H) @ (np.eye(p) - H).T
values, vectors = np.linalg.eigh(L)
E = np.sqrt(p / m) * vectors[:, :m].T

np.testing.assert_allclose(
    E.T @ E, embedding_gram(torch.from_numpy(H)[None], m)[0], atol=1e-12
)
print((E.T @ E).round(3) + 0)

# %% [markdown]
# These are the dot products between the regions' vectors. The regions of a triangle land on the
# same point, at right angles to the other triangle.

# %% [markdown]
# You can also find those places without an eigensolver. Scatter the regions at random in three
# dimensions, of which we draw two. Move each a little, so that it breaks the sums less. Then make
# the three coordinates orthogonal and of equal length again, which is what `svd` does below; and
# repeat. Here are three groups of five regions, with a few weak links between the groups.

# %%
rng = np.random.default_rng(seed)
links = np.kron(np.eye(3), 1 - np.eye(5)) + 0.3 * np.eye(15)[np.roll(range(15), 5)]
links = (links + links.T) / (links + links.T).sum(axis=0)
cost = (np.eye(15) - links) @ (np.eye(15) - links).T

clouds = [rng.normal(size=(15, 3))]  # a row for each region, and m = 3
for _ in range(24):
    left, _, right = np.linalg.svd(clouds[-1] - 0.1 * cost @ clouds[-1], False)
    clouds.append(left @ right)  # the nearest cloud with orthogonal columns

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(4, height=2.2, sharex=True, sharey=True)
# Seen along the direction that all regions come to share.
plane = np.linalg.svd(clouds[-1] - clouds[-1].mean(axis=0))[2][:2].T
for axis, step in zip(axes, (1, 8, 14, 24), strict=True):
    plotting.draw_graph(
        axis,
        clouds[step] @ plane,
        links,
        colours=np.repeat(plotting.COLOURS[:3], 5, axis=0),
        size=55,
    )
    axis.set(
        title=f"Step {step}: Ψ = {np.trace(clouds[step].T @ cost @ clouds[step]):.2f}"
    )
show(
    figure,
    "The embedding as points that move. Regions that predict each other are drawn together, and the rule on E keeps the groups apart. In the end each group is one point, which the eigenvectors give at once.",
)

# %% [markdown]
# ## SR once more
#
# The last step treats $e_i$ as region $i$'s signal and runs SR on it, again with $w_{ii} = 0$:
#
# <a id="tops-eq-10"></a>
#
# $$\min_W \; \|E - EW\|_F^2 + \lambda_2 \|W\|_1 \tag{10}$$
#
# As before, only the Gram matrix $E^\top E$ enters. That is fortunate: an eigensolver may flip or
# rotate the eigenvectors as it likes, and all of that cancels in $E^\top E$. One estimator does the
# three steps.

# %%
sample = run.sample(40).series
regions, lam1 = len(run.cohort.atlas), group_lambda(2**-1, len(sample))

tops = HoFCNTops(lam1, 2**-5, embedding_size(regions), device=device).fit(sample)
sizes = sorted(
    {embedding_size(regions, share) for share in (0.2, 0.45, 80 / 116, 0.85, 0.95)}
)
by_size = {
    size: tops.set_params(n_components=size).transform(run.examples)
    for size in sizes
}

# %% jupyter={"source_hidden": true} tags=["remove-input"]
slider(
    {
        str(size): plotting.matrices(
            {"": networks.mean(0)},
            "Weight",
            0.25,
            signed=True,
            atlas=run.cohort.atlas,
        )
        for size, networks in by_size.items()
    },
    "Embedding size m",
    f"The Ho-FCN_Tops network of {run.example_name}. The paper uses 80 of 116 dimensions.",
)

# %% [markdown]
# > **Departure from the paper.** The paper constrains only $\mathrm{tr}(EE^\top) = p$. Under that
# > constraint alone the best $E$ repeats the single lowest eigenvector in every row, whatever $m$
# > is (exercise 1). We require $EE^\top = (p/m) I$, which has the same trace.
#
# ## Six networks of one brain
#
# The paper compares its method with five others made of the same parts: a low-order network, then
# optionally a new description of each region and a second SR. We give all of them fixed settings
# here, with the paper's best ones for Ho-FCN_Tops.
#
# | Name | Low-order network | A region's signal for the second SR |
# | --- | --- | --- |
# | `pc` | Pearson correlation, thinned | no second SR |
# | `sr` | SR | no second SR |
# | `sr-sr` | SR | its connection profile, a column of that network |
# | `gsr-sr` | group SR | its connection profile |
# | `ho-fcn-cope` | SR | its embedding |
# | `ho-fcn-tops` | group SR | its embedding |

# %%
# The low-order network, its setting (the share of edges dropped, or λ), and the
# input of the second SR.
parts = {
    "pc": ("correlation", [0.8]),
    "sr": ("sparse", [2**-3]),
    "sr-sr": ("sparse", [2**-3], "profiles"),
    "gsr-sr": ("group", [2**-1], "profiles"),
    "ho-fcn-cope": ("sparse", [2**-3], "embedding"),
    "ho-fcn-tops": ("group", [2**-1], "embedding"),
}
estimators = {
    name: NetworkGrid(*choice, device=device) for name, choice in parts.items()
}
six = {
    name: grid.fit(sample).transform(run.examples).mean(0)[0]
    for name, grid in estimators.items()
}

# %% jupyter={"source_hidden": true} tags=["remove-input", "tops-fig-6"]
show(
    plotting.matrices(
        {
            name: squareform(edges / max(np.abs(edges).max(), 1e-12))
            for name, edges in six.items()
        },
        "Weight, scaled to [−1, 1]",
        limit=0.5,
        atlas=run.cohort.atlas,
    ),
    f"Six networks of {run.example_name}, as in the paper's Fig. 6. Each has its own scale, which saturates at half its largest weight, so compare how full they are and which blocks survive.",
)

# %% [markdown]
# ## Do they find true edges?
#
# A network can look clean and be wrong, and the paper has no true network to check against. The
# simulator has one. Rank a simulated person's edges by absolute weight and compute the average
# precision: 1 if all true edges come first, and the share of true edges for a random order.

# %%
people = run.pick(quick=(10, 10), full=(104, 114))
simulated = simulate_cohort(*people, seed=seed)
is_true = to_edges(simulated.truth.network) > 0
recovery = pd.DataFrame(
    {
        name: [
            average_precision_score(is_true, abs(e))
            for e in grid.fit_transform(simulated.series)[:, 0]
        ]
        for name, grid in estimators.items()
    }
)

# %% jupyter={"source_hidden": true}
figure, axis = plotting.panels(height=2.8)
sns.boxplot(
    recovery,
    orient="h",
    color=plotting.COLOURS[0],
    fill=False,
    showfliers=False,
    ax=axis,
)
axis.axvline(is_true.mean(), color="0.4", linestyle="--", linewidth=1)
axis.set(xlabel="Average precision for the true edges", xlim=(0, 1))
show(
    figure,
    f"Recovery of the true network in {len(simulated)} simulated people, whichever cohort the rest "
    "of this page uses. The dashed line is a random order.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
means = recovery.mean()
glue(
    """
    The best of the six is {best}, at {best_score}. Ho-FCN_Tops reaches {tops},
    where chance is {chance}.

    Why does `pc`, plain thinned correlation, do so well? In this simulator the
    direct links are strong, so they are also the largest correlations, and an
    indirect path, being a product, ranks below them. SR has to weigh over a hundred
    regions from one short, filtered scan. It pays for that with noise, and sets
    many true edges to exactly zero, which puts them last. Its advantage in the
    chain of three needed thousands of time points, or, as exercise 3 shows, many
    people at once.

    A high-order edge means something else again, so a lower score here need not
    mean a worse classifier. What it measures is how far an edge can be read as a
    wire.
    """,
    best=means.idxmax(),
    best_score=means.max(),
    tops=means["ho-fcn-tops"],
    chance=is_true.mean(),
)


# %% jupyter={"source_hidden": true} tags=["remove-input"]
scans = reference("scans.json")
glue(
    """
    > **ABIDE is not the papers' kind of data.** Its scans had the *global signal*,
    > the mean of the whole brain, regressed out, which neither paper did. That
    > pushes correlations below zero: in the reference run, {negative} of a typical
    > person's strongest edges are negative, yet HF-BrainGNN's graph treats them all
    > alike. Filtering also leaves a typical scan with only {rank} independent
    > directions, fewer than the 80 that Ho-FCN_Tops keeps. Either may handicap a
    > method that was designed on other data.
    """,
    negative=f"{scans['negative']:.0%}",
    rank=scans["rank"],
)

# %% [markdown]
# ## Take-aways
#
# - COPE keeps the $m$ directions that the low-order network explains best.
# - The final network depends on those directions only through $E^\top E$.
# - Look for a known truth before trusting a picture.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """The copies win, but have rank 1: the paper's constraint on the trace alone
    rewards a useless E."""
    ours, copies = (
        np.sqrt(p / 3) * vectors[:, k].T for k in ([0, 1, 2], [0, 0, 0])
    )
    return np.trace(ours @ L @ ours.T), np.trace(copies @ L @ copies.T)


@Exercise
def exercise_2():
    """No region predicts another, so W is empty for every person. The library
    refuses m = p."""
    return np.abs(vectors @ vectors.T - np.eye(p)).max()


@Exercise
def exercise_3():
    """Set it beside the figure above, to see what the embedding and the second SR
    do to true edges."""
    edges = low.fit_transform(simulated.series)[:, 0]
    return np.mean([average_precision_score(is_true, abs(e)) for e in edges])


@Exercise
def exercise_4():
    """Region 1 is in the same group, and region 5 is not, though it has a weak
    link to region 0."""
    lowest = np.linalg.eigh(cost)[1][:, :3]
    return (15 / 3 * lowest @ lowest.T)[0, [1, 5]].round(6)


# %% [markdown]
# **1.** For $m = 3$ on the two triangles, what is $\Psi$ for our $E$, and for three copies of the
# lowest eigenvector? Scale both to have trace $p$.

# %% tags=["exercise"]
answer = ..., ...  # use L and vectors
exercise_1.check(answer)

# %% [markdown]
# **2.** At $m = p$, what is the largest dot product between two different regions' vectors? What
# follows for the high-order network?

# %% tags=["exercise"]
answer = ...
exercise_2.check(answer)

# %% [markdown]
# **3.** What mean average precision does the shared topology reach alone, before any embedding?

# %% tags=["exercise"]
low = NetworkGrid("group", [2**-1], device=device)
answer = ...  # score it on the simulated people, as above
exercise_3.check(answer)


# %% [markdown]
# **4. Build.** Write `embed(network, m)`, which returns $E^\top E$ for any symmetric network. Apply
# it to `links` with $m = 3$, and give the dot products of region 0 with regions 1 and 5.


# %% tags=["exercise"]
def embed(network, m):
    return np.zeros_like(network)


answer = ..., ...
exercise_4.check(answer)
