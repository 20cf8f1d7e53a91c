# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # DF-Pool
#
# **How can a network choose the regions that separate the groups, without seeing the test person's
# label?**
#
# Our second change drops half of the regions after each layer. You will compute the paper's
# differential focus pooling (DF-Pool) by hand on four people, add it to our network, and watch it
# work on the cohort. *Assumes:* [FAR-Conv](09_far_conv.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import torch
from sklearn.model_selection import train_test_split

from fcnlab import plotting
from fcnlab.gnn import DFPool
from fcnlab.notebook import Exercise, glue, show, slider, start
from fcnlab.notebook.untrained import untrained_example

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Score each region
#
# [Pooling](../book/glossary.md#pooling) shrinks a graph by dropping nodes. To decide which, project
# each region's features on a learned direction $v$,
#
# <a id="hf-eq-6"></a>
#
# $$f = \frac{H v}{\|v\|} \tag{6}$$
#
# and rescale the result to $[0, 1]$ within the person:
#
# <a id="hf-eq-7"></a>
#
# $$\tilde f = \frac{f - \min f}{\max f - \min f} \tag{7}$$
#
# $H$ is the output of FAR-Conv, with a row for each region, and $\tilde f$ is the regions' *focus
# score*. Here are two controls and two patients, with four regions and one feature. Region 0 is
# high in everyone. Region 2 is the one that differs.

# %%
H = torch.tensor([[10.0, 6, 1, 0], [10, 7, 2, 0], [10, 6, 5, 0], [10, 7, 6, 0]])
H = H[..., None]  # (people, regions, features)
labels = torch.tensor([0, 0, 1, 1])
pool = DFPool(n_features=1, n_regions=4, keep=1).requires_grad_(False)
pool.direction.fill_(2.0)

f = H @ pool.direction / pool.direction.norm()
focus = (f - f.amin(1, True)) / (f.amax(1, True) - f.amin(1, True))
torch.testing.assert_close(focus, pool.focus(H))
print("kept by focus alone:", pool(H).kept.argmax(dim=1))

# %% [markdown]
# Ordinary *top-k* pooling stops here and keeps the $k$ regions of highest focus. With $k = 1$ that
# is region 0, which says nothing about the diagnosis.
#
# ## Weigh by the group difference
#
# Average the scores in each class,
#
# <a id="hf-eq-8"></a>
#
# $$F_c = \frac{1}{|S_c|} \sum_{m \in S_c} \tilde f_m \tag{8}$$
#
# and favour regions that both differ and are high:
#
# <a id="hf-eq-9"></a>
#
# $$D = |F_1 - F_0| \odot \frac{F_1 + F_0}{2} \tag{9}$$
#
# $S_c$ holds the training people of class $c$, 0 for controls and 1 for patients, and $\odot$
# multiplies region by region.

# %%
F0, F1 = focus[labels == 0].mean(0), focus[labels == 1].mean(0)
D = (F1 - F0).abs() * (F1 + F0) / 2

pool.update_difference(focus, None, labels)
torch.testing.assert_close(D, pool.difference)
print("D =", D)

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(3, height=2.3)
for offset, means, name in ((-0.2, F0, "controls"), (0.2, F1, "patients")):
    axes[0].bar(np.arange(4) + offset, means, 0.4, label=name)
axes[0].legend()
axes[1].bar(range(4), D, color="0.5")
axes[2].bar(range(4), (focus * D).mean(0), color=plotting.COLOURS[2])
for axis, title in zip(axes, ["Focus, by group", "D", "Focus × D"], strict=True):
    axis.set(title=title, xlabel="Region", xticks=range(4))
show(
    figure,
    "Region 0 has the highest focus, but the same in both groups, so its D is zero. Region 2 wins.",
)

# %% [markdown]
# Now keep the regions, $\mathrm{idx}$, that are highest in
#
# <a id="hf-eq-10"></a>
#
# $$s = \tilde f \odot D \tag{10}$$
#
# and scale their features by their focus:
#
# <a id="hf-eq-11"></a>
#
# $$X' = (H \odot \tilde f)_{\mathrm{idx}} \tag{11}$$
#
# The scaling matters: a yes-or-no choice has no gradient, so scaling is the only route
# by which the diagnosis can train $v$.

# %%
kept = torch.nn.functional.one_hot((focus * D).argmax(dim=1), 4)

torch.testing.assert_close(pool(H).features, H * (focus * kept)[..., None])
print("kept by DF-Pool:", pool(H).kept.argmax(dim=1))


# %% [markdown]
# The adjacency is then cut down to the kept regions:
#
# <a id="hf-eq-12"></a>
#
# $$A' = A(\mathrm{idx}, \mathrm{idx}) \tag{12}$$
#
# The library leaves dropped regions in
# place with zero features. They send no message, so the result is the same, and index $i$ goes on
# meaning region $i$ in the second layer.

# %% [markdown]
# ## Our network, with pooling
#
# Here are both changes so far, for one person, with the dropped regions really taken out.


# %%
def blocks(network, x, e):
    """After each layer: the features, and which regions are left."""
    regions = torch.arange(len(x))
    for conv, pool in zip(network.convolutions, network.pools, strict=True):
        mixture = conv.memberships[regions]
        kernels = conv.shared + torch.einsum("nk,kio->nio", mixture, conv.bases)
        messages = torch.einsum("ni,nio->no", x, kernels)
        h = (messages + e @ messages).relu()  # FAR-Conv, as before

        f = h @ pool.direction / pool.direction.norm()  # Eq. 6
        f = (f - f.min()) / (f.max() - f.min())  # Eq. 7
        idx = (f * pool.difference[regions]).topk(pool.keep).indices  # Eq. 10
        x, e, regions = (h * f[:, None])[idx], e[idx][:, idx], regions[idx]
        yield x, regions


network, R, gated = untrained_example(seed)  # the library's, with a person
for (x, regions), theirs in zip(
    blocks(network, R[0], gated[0]), network.layers(R, gated), strict=True
):
    torch.testing.assert_close(x, theirs.features[0, regions], atol=1e-5, rtol=1e-5)

# %% [markdown]
# ## On the cohort
#
# Train the network on most of the cohort, and see which regions the rest keep.

# %%
parts = train_test_split(
    range(len(run.cohort)),
    test_size=max(len(run.cohort) // 5, 5),
    stratify=run.cohort.labels,
    random_state=seed,
)
train, test = (run.cohort.subset(part) for part in parts)
model = run.variant().fit(train.series, train.labels)  # HF-BrainGNN as published
explanation = model.classifier_.explain(model.features_.transform(test.series))

# %%
difference = explanation.difference
# Each person's regions in order: 0 is the first to be kept.
rank = (-explanation.focus * difference).argsort(axis=1).argsort(axis=1)
plain_rank = (-explanation.focus).argsort(axis=1).argsort(axis=1)
size = len(difference)

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-fig-3"]
steps = {
    "Mean focus": explanation.focus.mean(0),
    "× D (scaled to 1)": difference / (difference.max() or 1),
    "→ kept by layer 1": (rank < size / 2).mean(0),
    "→ and by layer 2": explanation.selected.mean(0),
}
show(
    plotting.brain_values(steps, run.cerebrum, "Score, or share of people", 1),
    f"DF-Pool on the brain, our version of the paper's Fig. 3, averaged over {len(test)} unseen people. Focus is each person's own; D comes from the training people's labels, and is frozen.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
frames = {
    f"{share:.0%}": plotting.brain_values(
        {
            "By focus alone": (plain_rank < share * size).mean(0),
            "By focus × D": (rank < share * size).mean(0),
        },
        run.cerebrum,
        "Share of people keeping it",
        1,
    )
    for share in (0.1, 0.25, 0.5, 0.75)
}
slider(
    frames,
    "Regions kept",
    f"How often the first pooling would keep each region in {len(test)} unseen people. Where the two brains differ, D changed the choice. The model was trained at 50%.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The largest $D$ in this model is {largest_d}. Multiplying all of $D$ by a
    constant changes nothing, so even a tiny difference made of noise decides who is
    kept. At the paper's rate of one half, DF-Pool and plain top-k agree on
    {agreement} of the decisions.
    """,
    largest_d=f"{difference.max():.3f}",
    agreement=f"{np.mean((rank < size / 2) == (plain_rank < size / 2)):.0%}",
)


# %% [markdown]
# > **Departure from the paper.** The paper computes $D$ from the training set and freezes it for
# > testing, but does not say how often it is updated. We start it at one and recompute it after
# > each [epoch](../book/glossary.md#epoch) from the training people, never from the validation or
# > test people. In the second layer, a region is averaged over those who still have it. Half of 45
# > is rounded up.
#
# ## Take-aways
#
# - $D$ is the only place where labels enter the forward pass, and it is frozen at test time.
# - $D$ chooses regions and gets no gradient.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """D is |F1² - F0²| / 2, so they are not. The paper's section 3.5.1 describes
    them as mean focus scores."""
    a, b = np.meshgrid(np.linspace(0, 1, 101), np.linspace(0, 1, 101))
    return (np.abs(a - b) * (a + b) / 2).max()


@Exercise
def exercise_2():
    """D is frozen, so a score does not depend on who else is scored."""
    alone = [model.decision_function([scan])[0] for scan in test.series]
    return np.abs(alone - together).max()


@Exercise
def exercise_3():
    """Unlike Eq. 9, it knows a steady difference from a noisy one. With two people
    in a group, it also shows how wild such an estimate can be."""
    well, ill = focus[labels == 0], focus[labels == 1]
    spread = ((well.var(0) + ill.var(0)) / 2).sqrt() + 0.001
    return ((ill.mean(0) - well.mean(0)).abs() / spread).numpy()


# %% [markdown]
# **1.** What is the largest value that $D$ can take? The paper's Table 4 lists "differential
# scores" from 0.52 to 0.88. Can they be $D$?

# %% tags=["exercise"]
answer = ...
exercise_1.check(answer)

# %% [markdown]
# **2.** Score the unseen people one at a time. What is the largest change from scoring them
# together?

# %% tags=["exercise"]
together = model.decision_function(test.series)
answer = ...
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Write another $D$: Cohen's d of the focus scores, the groups' absolute difference
# over the root of their mean variance (use torch's `var`, and add 0.001 to that root). Give it for
# the four regions of the toy example.


# %% tags=["exercise"]
def effect_size(focus, labels):
    return ...


answer = effect_size(focus, labels)
exercise_3.check(answer, within=0.05)
