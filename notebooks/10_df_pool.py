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
# You will compute the paper's differential focus pooling (DF-Pool) by hand on four people, then
# watch it work on the cohort. *Assumes:* [FAR-Conv](09_far_conv.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import torch

from fcnlab import plotting
from fcnlab.gnn import DFPool
from fcnlab.notebook import Exercise, glue, show, slider, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-fig-3"]
lanes = {
    "After each epoch, from the training people": [
        ("Focus scores", "of every person\nEqs. 6, 7"),
        ("Class means F", "controls and patients\nEq. 8"),
        ("Difference D", "stored with the weights\nEq. 9"),
    ],
    "For any person, with no label": [
        ("Focus scores", "of this person\nEqs. 6, 7"),
        ("Rank by focus × D", "keep the top half\nEq. 10"),
        ("Smaller graph", "features scaled by focus\nEqs. 11, 12"),
    ],
}
show(
    plotting.flow(lanes),
    "The two halves of DF-Pool. Our drawing of the paper's Fig. 3.",
)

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
#
# ## On the cohort
#
# Train the network on most of the cohort, and see which regions the rest keep.

# %%
unseen = np.arange(len(run.cohort)) % 5 == 0
train, test = run.cohort.subset(~unseen), run.cohort.subset(unseen)
model = run.variant().fit(train.series, train.labels)  # HF-BrainGNN as published
explanation = model.classifier_.explain(model.features_.transform(test.series))

# %% jupyter={"source_hidden": true}
difference = explanation.difference
rank = (-explanation.focus * difference).argsort(axis=1).argsort(axis=1)
plain_rank = (-explanation.focus).argsort(axis=1).argsort(axis=1)
order, frames = np.argsort(-difference), {}
for share in (0.1, 0.25, 0.5, 0.75, 0.9):
    frames[f"{share:.0%}"], axis = plotting.panels(height=2.8)
    axis.bar(
        range(len(order)),
        (rank < share * len(order)).mean(0)[order],
        1,
        label="focus × D",
    )
    axis.plot(
        (plain_rank < share * len(order)).mean(0)[order],
        ".",
        color=plotting.COLOURS[1],
        label="focus alone",
    )
    axis.set(
        xlabel="Regions, from the largest D to the smallest",
        ylabel="Share of people keeping it",
        ylim=(0, 1.03),
    )
    axis.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
slider(
    frames,
    "Regions kept",
    f"How often the first pooling would keep each region in {len(test)} unseen people. Where bars and dots differ, D changed the choice. The model was trained at 50%.",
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
    agreement=f"{np.mean((rank < len(order) / 2) == (plain_rank < len(order) / 2)):.0%}",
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
