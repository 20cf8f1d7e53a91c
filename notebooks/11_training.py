# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Integration, losses and training
#
# **How do two pooled graphs become one diagnosis, and what is the network rewarded for?**
#
# Our last change is to the readout. You will assemble HF-BrainGNN, check it against the library's,
# weigh its three losses against each other, and train it. *Assumes:* [DF-Pool](10_df_pool.ipynb).
# *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import seaborn as sns
import torch

from fcnlab import plotting
from fcnlab.gnn import (
    HFBrainGNN,
    adjacency,
    consistency,
    edge_gate,
    focus_separation,
    network_memberships,
    readout,
    regional_affinity,
)
from fcnlab.networks import Correlation
from fcnlab.notebook import (
    Exercise,
    glue,
    reported,
    show,
    show_beside_reference,
    show_scores,
    show_table,
    start,
    stored,
)
from fcnlab.notebook.untrained import untrained_example

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Read out each layer
#
# A classifier needs one vector for the person, not one for each region. So after each pooling $l$,
# take each feature's mean and its maximum over the remaining regions, and put them side by side,
# which $\|$ denotes:
#
# <a id="hf-eq-13"></a>
#
# $$S^{(l)} = \mathrm{mean}(X^{(l)}) \;\|\; \max(X^{(l)}) \tag{13}$$

# %%
X = torch.tensor([[[1.0, 4], [0, 0], [3, 2]]])  # the middle region was dropped
S = torch.cat([X[:, [0, 2]].mean(dim=1), X[:, [0, 2]].amax(dim=1)], dim=1)

torch.testing.assert_close(S, readout(X, count=2))
print(S)


# %% [markdown]
# Learned numbers $e$ give each layer a weight,
#
# <a id="hf-eq-14"></a>
#
# $$\alpha_l = \mathrm{softmax}(e)_l \tag{14}$$
#
# with which the layers' projected summaries are mixed:
#
# <a id="hf-eq-15"></a>
#
# $$\Psi = \sum_l \alpha_l \, \mathrm{Proj}_l(S^{(l)}) \tag{15}$$
#
# This $e$ and $\alpha$ are new: `head.importance` in the code, and its softmax. $\mathrm{Proj}_l$
# is one learned matrix for each layer. A small ordinary neural network, an
# [MLP](../book/glossary.md#MLP), classifies the mixture:
#
# <a id="hf-eq-16"></a>
#
# $$\hat y = \mathrm{softmax}(\mathrm{MLP}(\Psi)) \tag{16}$$

# %% [markdown]
# ## The whole of HF-BrainGNN
#
# With that, our network has had all three changes. This is all of it.


# %%
def hf_braingnn(network, x, e):
    regions, head, psi = torch.arange(len(x)), network.head, 0
    for depth, (conv, pool) in enumerate(
        zip(network.convolutions, network.pools, strict=True)
    ):
        mixture = conv.memberships[regions]  # FAR-Conv: Eqs. 3 and 5
        kernels = conv.shared + torch.einsum("nk,kio->nio", mixture, conv.bases)
        messages = torch.einsum("ni,nio->no", x, kernels)
        h = (messages + e @ messages).relu()

        f = h @ pool.direction / pool.direction.norm()  # DF-Pool: Eqs. 6 to 12
        f = (f - f.min()) / (f.max() - f.min())
        idx = (f * pool.difference[regions]).topk(pool.keep).indices
        x, e, regions = (h * f[:, None])[idx], e[idx][:, idx], regions[idx]

        summary = torch.cat([x.mean(dim=0), x.amax(dim=0)])  # new: Eqs. 13 to 15
        psi += head.importance.softmax(0)[depth] * head.projections[depth](summary)
    return head.output(head.hidden(psi).relu())  # Eq. 16, before its softmax


library, R, gated = untrained_example(seed)
ours = hf_braingnn(library, R[0], gated[0])
torch.testing.assert_close(ours, library(R, gated)[0], atol=1e-5, rtol=1e-5)

# %% [markdown]
# ## Three losses
#
# The first is the cross-entropy, minus the logarithm of the probability given to the true diagnosis
# $y$:
#
# <a id="hf-eq-17"></a>
#
# $$\begin{aligned} L_{CE} = {} & {-\frac1M} \sum_m \big[ y_m \log \hat y_m \\ & + (1 - y_m) \log(1 - \hat y_m) \big] \end{aligned} \tag{17}$$
#
# The *focus separation* loss rewards a gap between a person's $k$ highest focus scores and the
# rest:
#
# <a id="hf-eq-18"></a>
#
# $$\begin{aligned} L_{FS} = {} & {-\frac1M} \sum_m \Big( \frac1k \sum_{i \le k} \tilde f_{m,(i)} \\ & - \frac1{N-k} \sum_{j > k} \tilde f_{m,(j)}\Big) \end{aligned} \tag{18}$$
#
# The *consistency* loss punishes differences between people of one class:
#
# <a id="hf-eq-19"></a>
#
# $$L_{CR} = \sum_c \frac1{|I_c|^2} \!\sum_{m,n \in I_c}\! \|\tilde f_m - \tilde f_n\|_1 \tag{19}$$
#
# The batch has $M$ people, of whom $I_c$ are in class $c$. Of $N$ regions, $k$ are kept, and
# $\tilde f_{m,(i)}$ is person $m$'s $i$-th highest score. Each paper keeps its own symbols, so this
# $m$, $N$ and the $\lambda$s below are unrelated to those of Ho-FCN_Tops.
#
# Two people of one class, each with a perfect gap but on opposite regions, should give
# $L_{FS} = -1$ and $L_{CR} = (0 + 4 + 4 + 0)/4 = 2$.

# %%
focus, labels = torch.tensor([[1.0, 1, 0, 0], [0, 0, 1, 1]]), torch.tensor([1, 1])

ordered = focus.sort(dim=1, descending=True).values
separation = -(ordered[:, :2].mean() - ordered[:, 2:].mean())
distance = torch.cdist(focus, focus, p=1).mean()
assert separation == focus_separation(focus, keep=2, n_present=4) == -1
assert distance == consistency(focus, labels) == 2

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(3, height=2.2, sharey=True)
ramp, step = np.linspace(1, 0, 8), np.repeat([0.95, 0.05], 4)
cases = {
    "Neither loss is content": (ramp, np.roll(ramp, 3)),
    "Separation: a clear gap": (step, np.roll(step, 3)),
    "Consistency too: all alike": (step, step),
}
for axis, (title, two) in zip(axes, cases.items(), strict=True):
    for offset, scores in zip((-0.2, 0.2), two, strict=True):
        axis.bar(np.arange(8) + offset, scores, 0.4)
    axis.set(title=title, xlabel="Region", xticks=[])
axes[0].set(ylabel="Focus")
show(
    figure,
    "What the two extra losses ask of two people of one class, in blue and orange. Neither asks that the scores say anything about the diagnosis.",
)

# %% [markdown]
# The total has both weights at 0.1:
#
# <a id="hf-eq-20"></a>
#
# $$L = L_{CE} + \lambda_1 L_{FS} + \lambda_2 L_{CR} \tag{20}$$
#
# That sounds like a gentle nudge. Measure the three terms on a batch, before any training.

# %%
batch, affinity = run.sample(32), regional_affinity(run.cerebrum)
R = torch.from_numpy(
    Correlation(batch.atlas.cerebral).transform(batch.series)
).float()
edges = adjacency(R) * torch.from_numpy(edge_gate(affinity)).float()

network = HFBrainGNN(
    len(affinity), torch.from_numpy(network_memberships(affinity)).float()
)
terms = network.loss_terms([R, edges], torch.tensor(batch.labels)).detach().numpy()

# %% jupyter={"source_hidden": true} tags=["remove-input"]
table = pd.DataFrame(
    {"Value": terms, "Weighted": terms * [1, 0.1, 0.1]},
    ["Cross-entropy", "Focus separation", "Consistency"],
)
show_table(
    table, f"The three losses of an untrained network on {len(batch)} people."
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The weighted consistency loss is {ratio} times the cross-entropy, because it is
    a sum over regions. The easiest way to lower it is to give everybody the same
    scores. Our fourth repair divides it by the number of regions.
    """,
    ratio=f"{0.1 * terms[2] / terms[0]:.1f}",
)

# %% [markdown]
# ## Training
#
# The loop is [the one that you wrote](08c_from_scratch.ipynb#Training), with early stopping.
# *Weight decay* is a [ridge](../book/glossary.md#ridge) penalty on the weights. Following section
# 3.2, Adam starts at a rate of 0.001, halved every 30 [epochs](../book/glossary.md#epoch), with
# weight decay 0.0005 and batches of up to 32. A fifth of each training
# [fold](../book/glossary.md#fold) is set aside for [validation](../book/glossary.md#validation);
# training stops when its accuracy has not improved for 15 epochs, or after 120, and the best epoch
# is restored with its $D$. The full [profile](../book/glossary.md#profile) also tries 0.01 for
# either loss weight, and keeps what does best in validation.

# %%
result = run.evaluate(["hf-braingnn", "ridge"])

# %% jupyter={"source_hidden": true}
history = pd.concat(
    fold["history"].assign(fold=i)
    for i, fold in enumerate(result.details["hf-braingnn"][:5])
)
figure, axes = plotting.panels(3, height=2.6)
names = {
    "train_loss": "Training loss (Eq. 20)",
    "validation_loss": "Validation cross-entropy",
    "validation_accuracy": "Validation accuracy",
}
for axis, (column, name) in zip(axes, names.items(), strict=True):
    sns.lineplot(
        history,
        x="epoch",
        y=column,
        hue="fold",
        palette="colorblind",
        linewidth=1,
        legend=False,
        ax=axis,
    )
    axis.set(xlabel="Epoch", ylabel=name)
show(
    figure,
    f"Training HF-BrainGNN as published, with a line for each of five folds ({profile} profile). If the training loss falls and the validation loss does not, the network is growing sure of things that do not carry over.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(
    result,
    "HF-BrainGNN beside a linear model on the same correlations.",
    ("accuracy", "sensitivity", "specificity", "auc"),
)
table_3 = reported.HF_TABLE_3.to_dict()
show_beside_reference(result, "graphs", table_3["accuracy"], table_3["auc"])

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The restored epochs average {validation} in validation accuracy, and score
    {test} on the test folds. The first number is the maximum of a noisy curve, so
    only the second is an estimate.
    """,
    validation=np.mean(
        [fold["validation_accuracy"] for fold in result.details["hf-braingnn"]]
    ),
    test=result.score("hf-braingnn", "accuracy").estimate,
)


# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    ## What the reference run showed

    On ABIDE, HF-BrainGNN as published has an AUC of {hf}, and the linear model
    {ridge}. The first interval includes chance; the second does not. So the
    correlations hold something that this network did not find. It has tens of
    thousands of weights and about 110 people to learn them from, and most of its
    loss asks for tidy focus scores, not for a diagnosis.
    [The next chapter](12_ablations.ipynb) tests which part is to blame.
    """,
    hf=stored("graphs", "hf-braingnn"),
    ridge=stored("graphs", "ridge"),
)


# %% [markdown]
# > **Departure from the paper.** The sizes of the projections and the MLP, and the
# > [dropout](../book/glossary.md#dropout) of 0.5, are ours. $L_{FS}$ is averaged over both layers,
# > and $L_{CR}$ uses the first. Ties in validation accuracy go to the lower validation loss, and
# > count as an improvement.
#
# ## Take-aways
#
# - A loss's weight means nothing until you know the loss's scale.
# - Early stopping is a choice, so the people it uses cannot also be the test.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """The two agree: Eq. 17 is the two-class case, written for the probability of
    being a patient."""
    p = logits.softmax(dim=1)[:, 1]
    return float(-(y * p.log() + (1 - y) * (1 - p).log()).mean())


@Exercise
def exercise_2():
    """Both are at their minimum. Neither loss asks the scores to carry any
    information."""
    separation = focus_separation(same_for_all, keep=2, n_present=4)
    return float(separation), float(consistency(same_for_all, torch.arange(6) % 2))


@Exercise
def exercise_3():
    """With few validation people the curve is this noisy, so the patience decides
    which model you get."""
    kept = []
    for patience in (3, 5):
        best = 0
        for epoch, accuracy in enumerate(curve):
            best = epoch if accuracy > curve[best] else best
            if epoch - best >= patience:
                break
        kept.append(best)
    return kept


# %% [markdown]
# **1.** Compute Eq. 17 for these two people, and compare it with
# `torch.nn.functional.cross_entropy(logits, y)`.

# %% tags=["exercise"]
logits, y = torch.tensor([[0.2, 1.0], [0.5, -1.0]]), torch.tensor([1, 0])
answer = ...
exercise_1.check(answer)

# %% [markdown]
# **2.** Give six people the same focus scores, which therefore say nothing about anyone. What are
# the two extra losses, with two of four regions kept?

# %% tags=["exercise"]
same_for_all = torch.tensor([[1.0, 1, 0, 0]]).repeat(6, 1)
answer = ..., ...  # separation, consistency
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Write early stopping. Go through a list of validation accuracies, and stop once
# `patience` epochs in a row have not beaten the best so far. Which epoch is kept, counted from 0,
# with a patience of 3 and of 5?


# %% tags=["exercise"]
def kept_epoch(curve, patience):
    return ...


curve = [0.5, 0.6, 0.55, 0.58, 0.6, 0.57, 0.7, 0.65]
answer = kept_epoch(curve, 3), kept_epoch(curve, 5)
exercise_3.check(answer)
