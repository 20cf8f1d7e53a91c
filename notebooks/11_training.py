# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Integration, losses and training
#
# **How do two pooled graphs become one diagnosis, and what is the network rewarded for?**
#
# You will finish HF-BrainGNN, weigh its three losses against each other, and train it.
# *Assumes:* {doc}`10_df_pool`; gradient descent. *Time:* 20 minutes.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns
import torch

from fcnlab import plotting
from fcnlab.gnn import (
    HFBrainGNN,
    HierarchicalIntegration,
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
    glue,
    reported,
    show,
    show_beside_reference,
    show_scores,
    show_table,
    start,
)

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Read out each layer
#
# A classifier needs one vector for the person, not one for each region. So after each pooling $l$,
# take each feature's mean and its maximum over the remaining regions, and put them side by side
# ($\|$, Eq. 13):
#
# $$S^{(l)} = \mathrm{mean}(X^{(l)}) \;\|\; \max(X^{(l)}).$$

# %%
X = torch.tensor([[[1.0, 4], [0, 0], [3, 2]]])  # the middle region was dropped
S = torch.cat([X[:, [0, 2]].mean(dim=1), X[:, [0, 2]].amax(dim=1)], dim=1)

torch.testing.assert_close(S, readout(X, count=2))
print(S)

# %% [markdown]
# Project each layer's summary, mix them with learned weights $e$, and classify the mixture with a
# small ordinary neural network, an {term}`MLP` (Eqs. 14 to 16):
#
# $$\Psi = \sum_l \mathrm{softmax}(e)_l \; \mathrm{Proj}_l(S^{(l)}), \qquad
# \hat y = \mathrm{softmax}(\mathrm{MLP}(\Psi)).$$

# %%
head, layers = HierarchicalIntegration(width=4, n_layers=2), [S, 2 * S]

weights = head.importance.softmax(dim=0)
psi = sum(weights[i] * head.projections[i](layers[i]) for i in (0, 1))
torch.testing.assert_close(head.output(head.hidden(psi).relu()), head(layers))

# %% [markdown]
# ## Three losses
#
# The first is the cross-entropy $L_{CE}$, minus the logarithm of the probability given to the true
# diagnosis (Eq. 17). The *focus separation* loss rewards a gap between a person's $k$ highest focus
# scores and the rest (Eq. 18), and the *consistency* loss punishes differences between people of
# one class (Eq. 19):
#
# $$L_{FS} = -\frac1M \sum_m \Big(\frac1k \sum_{i \le k} \tilde f_{m,(i)}
# - \frac1{N-k} \sum_{j > k} \tilde f_{m,(j)}\Big),$$
#
# $$L_{CR} = \sum_c \frac1{|I_c|^2} \sum_{m,n \in I_c} \|\tilde f_m - \tilde f_n\|_1.$$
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

# %% [markdown]
# The total is $L_{CE} + \lambda_1 L_{FS} + \lambda_2 L_{CR}$ (Eq. 20), with both weights 0.1. That
# sounds like a gentle nudge. Measure the three terms on a batch, before any training.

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

# %% tags=["remove-input"]
table = pd.DataFrame(
    {"Value": terms, "Weighted": terms * [1, 0.1, 0.1]},
    ["Cross-entropy", "Focus separation", "Consistency"],
)
show_table(
    table, f"The three losses of an untrained network on {len(batch)} people."
)

# %% tags=["remove-cell"]
glue(ratio=f"{0.1 * terms[2] / terms[0]:.1f}")

# %% [markdown]
# The weighted consistency loss is {glue:text}`ratio` times the cross-entropy, because it is a sum
# over regions. The easiest way to lower it is to give everybody the same scores. Our fourth repair
# divides it by the number of regions.
#
# ## Training
#
# Adam is a form of gradient descent, each step of which sees one *batch* of people; *weight decay*
# is a {term}`ridge` penalty on the weights. Following section 3.2, Adam starts at a rate of 0.001,
# halved every 30 {term}`epochs <epoch>`, with weight decay 0.0005 and batches of up to 32. A fifth
# of each training {term}`fold` is set aside for {term}`validation`; training stops when its
# accuracy has not improved for 15 epochs, or after 120, and the best epoch is restored with its
# $D$. The quick {term}`profile` stops sooner. The full one also tries 0.01 for either loss weight,
# and keeps what does best in validation.

# %%
result = run.evaluate(["hf-braingnn", "ridge"])

# %% tags=["hide-input"]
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
    f"Training HF-BrainGNN as published, with a line for each of five folds ({profile} profile). If the training loss falls and the validation loss does not, nothing learned carries over to new people.",
)

# %% tags=["remove-input"]
show_scores(
    result,
    "HF-BrainGNN beside a linear model on the same correlations.",
    ("accuracy", "sensitivity", "specificity", "auc"),
)
table_3 = reported.HF_TABLE_3.to_dict()
show_beside_reference(result, "graphs", table_3["accuracy"], table_3["auc"])

# %% tags=["remove-cell"]
glue(
    validation=np.mean(
        [fold["validation_accuracy"] for fold in result.details["hf-braingnn"]]
    ),
    test=result.score("hf-braingnn", "accuracy").estimate,
)

# %% [markdown]
# The restored epochs average {glue:text}`validation` in validation accuracy, and score
# {glue:text}`test` on the test folds. The first number is the maximum of a noisy curve, so only the
# second is an estimate.
#
# ```{admonition} Departure from the paper
# The sizes of the projections and the MLP, and the {term}`dropout` of 0.5, are ours. $L_{FS}$ is
# averaged over both layers, and $L_{CR}$ uses the first. Ties in validation accuracy go to the
# lower validation loss, and count as an improvement.
# ```
#
# ## Take-aways
#
# - A loss's weight means nothing until you know the loss's scale.
# - Early stopping is a choice, so the people it uses cannot also be the test.
#
# ## Exercises
#
# **1.** Eq. 17 is written for a single probability. Show that it equals PyTorch's two-class
# cross-entropy.

# %% tags=["solution"]
logits, y = torch.tensor([[0.2, 1.0], [0.5, -1.0]]), torch.tensor([1, 0])
p = logits.softmax(dim=1)[:, 1]
print(
    -(y * p.log() + (1 - y) * (1 - p).log()).mean(),
    torch.nn.functional.cross_entropy(logits, y),
)

# %% [markdown]
# **2.** Find focus scores that minimise both extra losses and hold no information about anyone.

# %% tags=["solution"]
same_for_all = torch.tensor([[1.0, 1, 0, 0]]).repeat(6, 1)
print("separation:", focus_separation(same_for_all, 2, 4).item())
print("consistency:", consistency(same_for_all, torch.arange(6) % 2).item())
