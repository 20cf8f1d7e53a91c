# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Shared topology
#
# **If brains are wired alike, why estimate each person's wiring alone?**
#
# You will make a group agree on which edges exist, then extend that agreement to a person it has
# never seen. *Assumes:* [Sparse representation](04_sparse_representation.ipynb). *Time:* 20
# minutes.

# %% jupyter={"source_hidden": true}
import numpy as np

from fcnlab import plotting
from fcnlab.networks import (
    GroupSparseRepresentation,
    SparseRepresentation,
    correlations,
    group_lambda,
    to_edges,
)
from fcnlab.notebook import Exercise, glue, show, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## One penalty for everyone
#
# SR picks a different set of edges for each person, largely by chance. Group sparse representation
# ([Wee et al. 2014](../book/bibliography.md#Wee-2014)) collects an edge's weights over all $N$
# people and penalises their length,
#
# $$g_{ij} = \sqrt{\textstyle\sum_n (h^n_{ij})^2}.$$
#
# With $h^n_{ii} = 0$, the problem is
#
# <a id="tops-eq-6"></a>
#
# $$\begin{aligned} \min_H \; & \sum_{n=1}^N \tfrac12 \|X^n - X^n H^n\|_F^2 \\ & + \lambda_1 \sum_{ij} g_{ij} \end{aligned} \tag{6}$$
#
# Person $n$ has the signals $X^n$ and the network $H^n$; the superscript is no power. The length
# $g_{ij}$ is zero only if the edge is absent in everyone. People share the *topology*, which edges
# exist, and keep their own weights. The paper calls this GSR; elsewhere in fMRI those letters mean
# global signal regression, so we use them only in the name of its baseline `gsr-sr`.
#
# Take six short, noisy scans of the chain A → B → C, and a fourth region that is connected to
# nothing.

# %%
rng = np.random.default_rng(seed)
# Noise times this matrix gives B = 0.8 A + noise and C = 0.8 B + noise.
mixing = np.array(
    [[1, 0.8, 0.64, 0], [0, 0.6, 0.48, 0], [0, 0, 0.6, 0], [0, 0, 0, 1]]
)
scans = [rng.normal(size=(40, 4)) @ mixing for _ in range(6)]
G = correlations(scans)  # (people, regions, regions)

# %% [markdown]
# Adapt the loop of the last chapter. The ½ cancels the gradient's 2. And in place of shrinking each
# weight, it shortens each edge's vector over people by `step * lam`, or to zero if it is shorter
# than that.

# %%
lam, step = 0.7, 0.3
H = np.zeros_like(G)
for _ in range(1000):
    H -= step * (G @ H - G)
    H *= np.maximum(1 - step * lam / np.linalg.norm(H, axis=0), 0)
    H *= 1 - np.eye(4)  # no region predicts itself

group = GroupSparseRepresentation(lam, device=device)
np.testing.assert_allclose((H + H.mT) / 2, group.fit_transform(scans), atol=5e-3)
print("people who have each edge:", np.count_nonzero(H, axis=0), sep="\n")

# %% jupyter={"source_hidden": true}
# Half of each scan, and penalties of the same strength for one person.
short = [scan[:20] for scan in scans]
alone = SparseRepresentation(2 * lam / np.sqrt(6)).fit_transform(short)
together = GroupSparseRepresentation(lam, device=device).fit_transform(short)
figure, axes = plotting.panels(6, 2, height=3)
places = np.array([[0, 0], [0, 1.5], [1.5, 1.5], [1.5, 0]])
for row, (title, fitted) in zip(
    axes, {"Each alone": alone, "As a group": together}.items(), strict=True
):
    for axis, weights in zip(row, fitted, strict=True):
        plotting.draw_graph(
            axis, places, np.sqrt(np.abs(weights)), "ABCD", size=200
        )
    row[0].set_title(title, loc="left", fontweight="bold")
show(
    figure,
    "The six people's networks from only 20 time points, with penalties of equal strength. Alone, noise can give a person an edge of their own. Under the group penalty an edge is in everyone or in nobody.",
)

# %% [markdown]
# Raise the penalty, and watch one true edge and one false one in all six people.

# %%
penalties = np.linspace(0.02, 2.2, 30)
path = group.path(scans, penalties)  # (penalties, people, regions, regions)

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(2, height=2.6, sharey=True)
for axis, (title, (i, j)) in zip(
    axes,
    {"A–B, a true edge": (0, 1), "A–D, a false one": (0, 3)}.items(),
    strict=True,
):
    axis.plot(penalties, path[:, :, i, j])
    axis.set(title=title, xlabel="λ₁")
axes[0].set(ylabel="Weight")
show(
    figure,
    "A line for each person. The six weights of an edge differ, but all reach zero at the same λ₁, and the false edge goes first.",
)

# %% [markdown]
# Every count above is zero or six. The library reaches the same optimum in far fewer steps by ADMM
# ([Boyd et al. 2011](../book/bibliography.md#Boyd-2011)), which replaces the gradient step by an
# exact least-squares step.
#
# ## On the cohort
#
# An edge's length grows with $\sqrt N$, so $\lambda_1$ must too. `group_lambda` converts a value
# for the paper's 137 people. We use the strongest one in its grid.

# %%
sample = run.sample(40).series  # about 40 people, drawn at random
shared = GroupSparseRepresentation(group_lambda(1.0, len(sample)), device=device)
networks = {
    "SR": SparseRepresentation(2**-3, device=device).fit_transform(sample) != 0,
    "Group": shared.fit_transform(sample) != 0,
}

# %% jupyter={"source_hidden": true} tags=["tops-fig-2"]
half = len(sample) // 2
parts = {"person 1": slice(0, 1), "person 2": slice(1, 2)}
if run.cohort.private:
    parts = {"first half": slice(half), "second half": slice(half, None)}
parts["everyone"] = slice(None)
present = {
    f"{name}: {who}": has[part].mean(0)
    for name, has in networks.items()
    for who, part in parts.items()
}
show(
    plotting.matrices(
        present, "Share of people with the edge", limit=1, atlas=run.cohort.atlas
    ),
    f"Individual against shared topology in {len(sample)} people of this cohort. "
    "It stands in for the paper's Fig. 2, which makes the point with drawings of faces.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
has = to_edges(networks["SR"])
overlap = (has[1:] & has[:-1]).sum() / max(has[1:].sum(), 1)
paper_best = GroupSparseRepresentation(
    group_lambda(0.5, len(sample)), device=device
).fit_transform(sample)
glue(
    r"""
    Under SR, {overlap} of one person's edges recur in the next person, where edges
    placed at random would give {by_chance}. Under the group penalty the topology is
    the same for all, but check how sparse it is: it has {strongest} of all possible
    edges at $\lambda_1 = 1$, and {best} at the paper's best value, $2^{-1}$. The
    fuller it is, the more the penalty acts by shrinking weights and the less by
    selecting them.
    """,
    overlap=f"{overlap:.0%}",
    by_chance=f"{has.mean():.0%}",
    strongest=f"{to_edges(networks['Group']).mean():.0%}",
    best=f"{(to_edges(paper_best) != 0).mean():.0%}",
)

# %% [markdown]
# ## A new person
#
# Eq. 6 needs everyone at once, so as written it can score a new patient only by refitting
# everyone's networks with their scan included. There is a way without that. The penalty's slope in
# one person's weight is $\lambda_1 h_{ij} / g_{ij}$. With $g$ held at its fitted value, that is the
# slope of a [ridge](../book/glossary.md#ridge) penalty, weak on edges that the group uses much and
# strong on those it hardly uses. At the optimum it cancels the slope of the error,
# $(GH - G)_{ji} + \lambda_1 h_{ji} / g_{ji} = 0$. Collected over $j$, that is a linear system for
# region $i$'s weights:
#
# $$(G_{SS} + \lambda_1 \, \mathrm{diag}(1 / g_{Si})) \, h_{Si} = G_{Si},$$
#
# where $G$ is that person's Gram matrix and $S$ lists the regions with $g_{ji} > 0$. Solving it
# gives back a training person's weights:

# %%
g, target = np.linalg.norm(H, axis=0), 1
S = np.flatnonzero(g[:, target])
ridge = np.linalg.solve(
    G[0][np.ix_(S, S)] + np.diag(lam / g[S, target]), G[0][S, target]
)

np.testing.assert_allclose(ridge, H[0, S, target], atol=1e-6)
np.testing.assert_allclose(group.transform(scans), (H + H.mT) / 2, atol=5e-3)


# %% [markdown]
# > **Departure from the paper.** `transform` solves this ridge problem for anyone, so under k-fold
# > cross-validation the topology comes from the training people alone. Under the paper's
# > leave-one-out protocol we fit it once on everyone, as the paper appears to, and mark the scores
# > [transductive](../book/glossary.md#transductive).
#
# ## Take-aways
#
# - The group penalty switches an edge on or off for everyone together.
# - The fitted lengths $g$ are all that a new person needs.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """The loss grows fourfold and each length twofold, so the penalty's weight
    must double."""
    return lam * np.sqrt(4)


@Exercise
def exercise_2():
    """The two correlate above 0.9, but a new person has an edge only as far as the
    training people had it: where g is zero, so is the weight."""
    return group.transform([unusual])[0, 0, 3]


@Exercise
def exercise_3():
    """The first edge keeps its direction, so the people keep their difference. The
    second goes in both."""
    lengths = np.linalg.norm(two_people, axis=0)
    return two_people * np.maximum(1 - 1 / lengths, 0)


# %% [markdown]
# **1.** List every person four times, as `scans * 4`. Which $\lambda_1$ gives the same networks as
# `lam` did?

# %% tags=["exercise"]
answer = ...
exercise_1.check(answer)

# %% [markdown]
# **2.** A new patient has a strong link between A and the fourth region. What weight does
# `group.transform` give that edge?

# %% tags=["exercise"]
unusual = rng.normal(size=(40, 4)) @ mixing
unusual[:, 3] = unusual[:, 0] + 0.3 * rng.normal(size=40)
answer = ...
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Write the group's soft threshold, `shorten(weights, amount)`, for an array of shape
# (people, edges). Each edge's vector over people loses `amount` of its length, or vanishes. Apply
# it with an amount of 1.


# %% tags=["exercise"]
def shorten(weights, amount):
    return ...


two_people = np.array([[3.0, 0.6], [4.0, -0.3]])
answer = shorten(two_people, 1)
exercise_3.check(answer)
