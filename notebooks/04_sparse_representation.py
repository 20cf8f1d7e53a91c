# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sparse representation
#
# **Can we keep the direct connections and drop the indirect ones?**
#
# You will write a solver for the problem on which all of Ho-FCN_Tops rests, in five lines, and
# prove its answer optimal. *Assumes:* [Correlation networks](03_correlation.ipynb). *Time:* 20
# minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import seaborn as sns
import torch

from fcnlab import plotting
from fcnlab.networks import SparseRepresentation, correlations, to_edges
from fcnlab.networks.sparse import sparse_weights
from fcnlab.notebook import Exercise, glue, show, slider, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Predict each region from the others
#
# If B is known, A adds nothing to a prediction of C. So *regress* each region on all the others:
# find the weighted sum of their signals that has the least squared error. Then read the weights as
# connections: a form of [partial correlation](../book/glossary.md#partial-correlation). A scan has
# too few independent time points for plain regression, so sparse representation (SR)
# ([Lee et al. 2011](../book/bibliography.md#Lee-2011)) adds a [lasso](../book/glossary.md#lasso)
# penalty. For region $i$:
#
# <a id="tops-eq-4"></a>
#
# $$\min_w \; \Big\|x_i - \sum_{j \ne i} w_j x_j\Big\|^2 + \lambda \sum_{j \ne i} |w_j| \tag{4}$$
#
# For all regions at once, with $w_{ii} = 0$:
#
# <a id="tops-eq-5"></a>
#
# $$\min_W \; \|X - XW\|_F^2 + \lambda \|W\|_1 \tag{5}$$
#
# Column $i$ of $W$ predicts region $i$. The first term is the sum of all squared errors. The second
# is the sum of all absolute weights, and $\lambda$ is their price: a weight that does not reduce
# the error by enough is set to exactly zero. Without $w_{ii} = 0$, each region would predict
# itself. Here is the chain A → B → C again.

# %%
rng = np.random.default_rng(seed)
a = rng.normal(size=5000)
b = 0.8 * a + 0.6 * rng.normal(size=5000)
chain = np.column_stack([a, b, 0.8 * b + 0.6 * rng.normal(size=5000)])
G = correlations([chain])[0]

# %% [markdown]
# The quantity to be minimised is the [loss](../book/glossary.md#loss). It needs the signals only
# through their [Gram matrix](../book/glossary.md#Gram-matrix) $G = X^\top X$: its
# [gradient](../book/glossary.md#gradient), the direction in which it rises fastest, is $2(GW - G)$.
# Step the other way, pull every weight towards zero by a fixed amount, and repeat. That pull is
# called *soft thresholding*, and it is where the zeros come from.

# %% jupyter={"source_hidden": true}
figure, axis = plotting.panels(height=2.6)
before = np.linspace(-1, 1, 201)
axis.plot(before, before, ":", color="0.5", label="no penalty")
axis.plot(
    before,
    np.sign(before) * np.maximum(np.abs(before) - 0.3, 0),
    linewidth=2.5,
    label="soft thresholding",
)
axis.axvspan(-0.3, 0.3, color="0.93")
axis.text(0, 0.55, "set to\nexactly zero", ha="center")
axis.set(xlabel="Weight before", ylabel="Weight after")
axis.legend()
show(
    figure,
    "Soft thresholding by 0.3. Small weights vanish, and the others shrink by that much.",
)

# %%
lam, step = 0.2, 0.2
W = np.zeros((3, 3))
for _ in range(500):
    W -= step * 2 * (G @ W - G)
    W = np.sign(W) * np.maximum(np.abs(W) - step * lam, 0)  # small ones vanish
    np.fill_diagonal(W, 0)

library = SparseRepresentation(lam, device=device).fit_transform([chain])[0]
np.testing.assert_allclose((W + W.T) / 2, library, atol=5e-3)
print(library)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The indirect link between A and C, a correlation of {correlation}, now has
    weight {weight}.
    """,
    correlation=G[0, 2],
    weight=library[0, 2],
)

# %% [markdown]
# How do we know that the loop has finished? At the optimum, the gradient exactly cancels the
# penalty on each non-zero weight, and is too weak to overcome it on each zero.

# %%
gradient = 2 * (G @ W - G)
off_diagonal = ~np.eye(3, dtype=bool)
assert np.allclose(gradient[W != 0], -lam * np.sign(W[W != 0]), atol=1e-6)
assert (np.abs(gradient[(W == 0) & off_diagonal]) <= lam).all()

# %% [markdown]
# This loop is slow on a real scan, whose regions are strongly correlated. The library uses the
# conditions directly. While the same weights are non-zero, they move along straight lines as
# $\lambda$ falls. So it starts from the empty network and jumps from corner to corner, where a
# region enters or leaves ([Efron et al. 2004](../book/bibliography.md#Efron-2004)). One such path
# gives every $\lambda$ exactly.

# %%
lams = 2.0 ** np.linspace(1, -6, 57)
gram = torch.from_numpy(correlations(run.public.series[:1]))
target = run.public.atlas.index("Precuneus_L")
one_path = sparse_weights(gram, lams)[:, 0, :, target].numpy()  # (lams, regions)

# %% jupyter={"source_hidden": true}
figure, (left, right) = plotting.panels(2, height=3.2, width_ratios=[2, 1])
first = np.argsort(-(one_path != 0).sum(axis=0), kind="stable")[:4]
left.plot(np.log2(lams), one_path, color="0.75", linewidth=0.6)
colours = np.ones((one_path.shape[1], 3))
for region, colour in zip(first, plotting.COLOURS, strict=False):
    left.plot(
        np.log2(lams),
        one_path[:, region],
        color=colour,
        label=run.public.atlas.names[region],
    )
    colours[region] = colour
left.set(
    xlabel="log₂ λ: the price of a weight falls to the right",
    ylabel="Weight",
    xlim=(1, -6),
)
left.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
star, colours[target] = np.zeros(gram.shape[1:]), 0
star[target] = star[:, target] = one_path[32] != 0
plotting.draw_brain(right, run.public.atlas, star, c=colours)
show(
    figure,
    f"The lasso path of one region, the left precuneus (black), in {run.public_name}. Each line is another region's weight, which stays at zero until λ is low enough. The first four to enter have colours, and the brain shows all that have entered by λ = 1/8.",
)

# %% [markdown]
# ## What λ does

# %%
exponents = [-9, -7, -5, -3, -1, 0]
path = SparseRepresentation(device=device).path(
    run.examples, [2.0**k for k in exponents]
)
# to_edges lists each edge of a network once.
density = (to_edges(path) != 0).mean(axis=(1, 2))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
slider(
    {
        f"2^{k}": plotting.matrices(
            {f"{share:.1%} of edges": networks.mean(0)},
            "Weight",
            0.3,
            signed=True,
            atlas=run.cohort.atlas,
        )
        for k, networks, share in zip(exponents, path, density, strict=True)
    },
    "λ",
    f"The SR network of {run.example_name}. A larger λ keeps fewer edges and shrinks the rest.",
)

# %%
grams = correlations(run.examples)
weights = sparse_weights(torch.from_numpy(grams), [2.0**k for k in exponents])
rest = np.eye(grams.shape[1]) - weights.numpy()  # X @ rest is the error
unexplained = (rest * (grams @ rest)).sum(axis=2).mean(axis=(1, 2))

# %% jupyter={"source_hidden": true}
curves = pd.DataFrame(
    {"Edges kept": density, "Variance left unexplained": unexplained}, exponents
)
figure, axis = plotting.panels(height=2.8)
sns.lineplot(curves, markers=True, ax=axis)
axis.set(xlabel="log₂ λ", ylabel="Share")
show(
    figure,
    f"Sparsity against fit for {run.example_name}. The fit is that of the weights before they are made symmetric.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Over this range the network goes from {densest} of all edges to {sparsest}. The
    fit to the same signals cannot choose λ, since it rewards fitting the noise. The
    paper chooses it by classification accuracy, in
    [Classification](07_classification.ipynb).
    """,
    densest=f"{density[0]:.0%}",
    sparsest=f"{density[-1]:.1%}",
)


# %% [markdown]
# > **Departure from the paper.** Nothing in Eq. 5 makes $W$ symmetric, though the paper treats it
# > so. We use $(W + W^\top)/2$.
#
# ## Take-aways
#
# - SR is one lasso per region, and all of them share one Gram matrix.
# - Optimality conditions let you check any solver without trusting it.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """At W = 0 the gradient is -2 G, and the penalty must hold back its largest
    entry."""
    return 2 * np.abs(G[off_diagonal]).max()


@Exercise
def exercise_2():
    """Once B is known, more of A means less of C, so a negative link appears where
    there is no connection."""
    return SparseRepresentation(0.05).fit_transform([collider])[0, 0, 2]


@Exercise
def exercise_3():
    """It agrees with the last column of W, with no step size to choose."""
    w = np.zeros(2)
    for j, k in [(0, 1), (1, 0)] * 100:
        left = G[j, 2] - G[j, k] * w[k]
        w[j] = np.sign(left) * max(abs(left) - lam / 2, 0)
    return w


# %% [markdown]
# **1.** From the condition on the zeros, find the smallest λ that empties the chain's network.

# %% tags=["exercise"]
answer = ...  # use G and off_diagonal
exercise_1.check(answer)

# %% [markdown]
# **2.** Let A and C be independent, and let both drive B. What weight does SR with λ = 0.05 put
# between A and C?

# %% tags=["exercise"]
a, c, noise = rng.normal(size=(3, 5000))
collider = np.column_stack([a, a + c + 0.5 * noise, c])
answer = ...
exercise_2.check(answer)

# %% [markdown]
# **3. Build.** Write another solver, *coordinate descent*, for the weights that predict C. Visit A
# and B in turn, a hundred times. Set each weight to its region's correlation with C, less what the
# other region already explains, soft-thresholded by `lam / 2`.

# %% tags=["exercise"]
w = np.zeros(2)  # G[j, 2] - G[j, k] * w[k] is what is left for region j
answer = ...
exercise_3.check(answer)
