# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A graph network from scratch
#
# **How can a neural network read a graph?**
#
# You will pass one message by hand, write a graph network in twenty lines, and train it with a loop
# that hides nothing. The next three chapters turn it into HF-BrainGNN, one change at a time.
# *Assumes:* [Correlation networks](03_correlation.ipynb); matrix products. *Time:* 30 minutes.

# %% jupyter={"source_hidden": true}
import warnings

import numpy as np
import torch
from sklearn.model_selection import train_test_split
from torch import nn

from fcnlab import plotting
from fcnlab.gnn import adjacency
from fcnlab.networks import Correlation
from fcnlab.notebook import Exercise, glue, show, start

with warnings.catch_warnings(action="ignore"):  # it asks for a progress widget
    from torch_geometric.nn import DenseGCNConv

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Five nodes
#
# A [graph](../book/glossary.md#graph) is a set of *nodes* joined by
# [edges](../book/glossary.md#edge). Its *adjacency matrix* $A$ has a 1 where two nodes are
# neighbours. Each node also carries some numbers, its *features*; here just one. We use torch,
# whose *tensors* work like NumPy's arrays.

# %%
A = torch.zeros(5, 5)
for i, j in [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)]:
    A[i, j] = A[j, i] = 1
x = torch.tensor([[4.0], [2], [1], [9], [0]])  # (nodes, features)

# %% [markdown]
# Every node sends its feature to its neighbours: a *message*. Then each takes the mean of what it
# has and what arrives. The middle node has 1 and receives 4, 2 and 9, so it becomes 16 / 4 = 4. For
# all nodes at once, that is a matrix product.

# %%
with_self = A + torch.eye(5)
degree = with_self.sum(dim=1, keepdim=True)  # neighbours, and oneself
once = with_self @ x / degree

assert once[2] == (1 + 4 + 2 + 9) / 4

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(3, height=2)
places = plotting.TOY_PLACES
titles = ["Features", "Messages to the middle", "After everyone's turn"]
for axis, title, values in zip(axes, titles, [x, x, once], strict=True):
    plotting.draw_graph(axis, places, A, values[:, 0], size=420)
    axis.set(title=title)
for sender in (0, 1, 3):
    plotting.draw_message(axes[1], places[sender], places[2])
show(
    figure,
    "One round of messages. Each node now knows something of its neighbours; after a second round it would know of theirs.",
)


# %% [markdown]
# ## A layer that can learn
#
# So far nothing can be learned. Two additions make it a layer of a
# [neural network](../book/glossary.md#neural-network).
#
# 1. Before sending, multiply the features by a matrix $W$, the *kernel*. It can mix many features into new
#    ones, and its entries are the *weights* that training will adjust.
# 2. Afterwards, set negative values to zero, which is called ReLU. Without such a bend, any number of
#    layers would amount to one matrix.
#
# The usual [graph convolution](../book/glossary.md#graph-convolution)
# ([Kipf and Welling 2017](../book/bibliography.md#Kipf-2017)) also shares the division between
# sender and receiver, by the roots of their degrees $d$:
#
# $$h_i = \mathrm{ReLU}\Big(\sum_j \frac{W x_j}{\sqrt{d_i d_j}}\Big)$$
#
# Here $j$ runs over node $i$ and its neighbours.


# %%
def convolve(x, A, W):
    with_self = A + torch.eye(A.shape[-1], device=A.device)
    root = with_self.sum(dim=-1, keepdim=True).sqrt()
    return (with_self @ (x @ W / root) / root).relu()


theirs = DenseGCNConv(1, 3, bias=False)  # PyTorch Geometric's version
W = theirs.lin.weight.T
torch.testing.assert_close(convolve(x, A, W), theirs(x, A)[0].relu())

# %% [markdown]
# ## A brain as a graph
#
# Each region is a node, and its features are its row of the correlation matrix $R$. Two regions are
# neighbours if their correlation is among the person's strongest 20%. As in HF-BrainGNN, we leave
# out the cerebellum.

# %%
people = run.sample(240)
matrices = Correlation(people.atlas.cerebral).transform(people.series)
R = torch.tensor(matrices, dtype=torch.float32, device=run.device)
graphs, y = adjacency(R), torch.tensor(people.labels, device=run.device)
print("(people, nodes, features):", tuple(R.shape))

# %% jupyter={"source_hidden": true}
atlas = run.cerebrum
example = torch.from_numpy(
    Correlation(people.atlas.cerebral).transform(run.examples).mean(0)
)
edges = adjacency(example[None])[0].numpy()
node = edges.sum(axis=0).argmax()
figure, (left, middle, right) = plotting.panels(
    3, height=3.1, width_ratios=[1.3, 1, 1]
)
plotting.draw_matrix(left, example, atlas, 0.8)
plotting.draw_brain(middle, atlas, edges, c="white")
own = np.arange(len(atlas)) == node
plotting.draw_brain(
    right, atlas, edges * (own[:, None] | own), c=np.where(own, "black", "white")
)
for axis, title in (
    (left, "Features: a row each"),
    (middle, "The graph"),
    (right, "One node's neighbours"),
):
    axis.set(title=title)
show(
    figure,
    f"What a graph network reads, for {run.example_name}. The black node will receive a message along each orange line.",
)


# %% [markdown]
# ## The whole network
#
# After two layers each region has 32 new features. A diagnosis is about the person, so we take each
# feature's mean and maximum over the regions, the *readout*. A last matrix turns that into two
# numbers, for control and for patient, and the larger one wins.
#
# In torch a network is an `nn.Module`, and calling it runs `forward`: the *forward pass*.
# `nn.Parameter` marks a tensor as learned, and `nn.Linear` is a learned matrix plus a constant.


# %%
class GCN(nn.Module):
    def __init__(self, regions, width=32):
        super().__init__()
        self.W1 = nn.Parameter(torch.randn(regions, width) / regions**0.5)
        self.W2 = nn.Parameter(torch.randn(width, width) / width**0.5)
        self.last = nn.Linear(2 * width, 2)

    def forward(self, x, A):
        for W in (self.W1, self.W2):
            x = convolve(x, A, W)
        readout = torch.cat([x.mean(dim=1), x.amax(dim=1)], dim=1)
        return self.last(readout)


# %% [markdown]
# ## Training
#
# The weights start at random. To improve them we need one number for how wrong the network is, the
# [loss](../book/glossary.md#loss). We use the *cross-entropy*:
# [softmax](../book/glossary.md#softmax) turns the two outputs into probabilities, and the loss is
# minus the logarithm of the one given to the true diagnosis. A coin toss has $\log 2 = 0.69$.
#
# torch records each step of the calculation, so `backward` can work out the
# [gradient](../book/glossary.md#gradient): how the loss would change with each weight. The
# *optimiser*, here one called Adam, then moves every weight the other way, by a step that the
# *learning rate* `lr` sets. Each step sees one *batch* of people, and one pass through all of them
# is an [epoch](../book/glossary.md#epoch). We keep a quarter of the people out, to see what carries
# over.

# %%
fit, held = train_test_split(
    range(len(y)), stratify=people.labels, random_state=seed
)
fit, held = torch.tensor(fit), torch.tensor(held)


def loss_of(network, who):
    return nn.functional.cross_entropy(network(R[who], graphs[who]), y[who])


network = GCN(R.shape[1]).to(run.device)
optimiser = torch.optim.Adam(network.parameters(), lr=0.005)
history = []
for _ in range(60):
    for batch in fit[torch.randperm(len(fit))].split(32):
        optimiser.zero_grad()  # forget the last gradient
        loss_of(network, batch).backward()  # compute the new one
        optimiser.step()  # move the weights
    with torch.no_grad():
        history.append([loss_of(network, who).item() for who in (fit, held)])

# %% jupyter={"source_hidden": true}
figure, axis = plotting.panels(height=2.8)
axis.plot(range(1, 61), history, label=["people it trains on", "people kept out"])
axis.axhline(np.log(2), color="0.4", linestyle=":", label="a coin toss")
axis.set(xlabel="Epoch", ylabel="Loss")
axis.legend()
show(
    figure,
    "Training our network. The gap between the two lines is what it has learned about its own people only.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    After 60 epochs the loss is {trained} on its own people and {held} on the
    others, for whom it was lowest at epoch {best}. The network has {weights}
    weights and {people} people to learn from, so it can lower its loss by
    memorising them. That is [overfitting](../book/glossary.md#overfitting). The
    usual guard is *early stopping*: watch some
    [validation](../book/glossary.md#validation) people, and keep the epoch that was
    best for them. Those people have then helped to choose the model, so the test
    needs yet others.
    """,
    trained=history[-1][0],
    held=history[-1][1],
    best=np.argmin(history, axis=0)[1] + 1,
    weights=f"{sum(w.numel() for w in network.parameters()):,}",
    people=len(fit),
)


# %% [markdown]
# ## Three changes to come
#
# | Chapter | Our network | HF-BrainGNN |
# | --- | --- | --- |
# | [FAR-Conv](09_far_conv.ipynb) | One kernel for all regions | A kernel for each region, and a gate on each edge |
# | [DF-Pool](10_df_pool.ipynb) | Keeps every region | Drops half of them after each layer |
# | [Integration](11_training.ipynb) | Reads out the last layer | Mixes both layers' readouts, and adds two losses |
#
# ## Take-aways
#
# - A graph convolution is two matrix products: one mixes features, and one mixes neighbours.
# - A falling training loss shows only that the network can learn its own people.

# %% [markdown]
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """Every node ends up the same. This is why graph networks have few layers, and
    why a dense graph can blur what it was meant to show."""
    values = x
    for _ in range(100):
        values = with_self @ values / degree
    return float(values.max() - values.min())


@Exercise
def exercise_2():
    """It finds the nodes that stand above their surroundings, which an averaging
    layer cannot do."""
    return (x - A @ x / A.sum(dim=1, keepdim=True)).relu().numpy()


# %% [markdown]
# **1.** Repeat the mean over neighbours a hundred times on the five nodes. How far apart are the
# highest and the lowest node?

# %% tags=["exercise"]
values = x
answer = ...  # use with_self and degree
exercise_1.check(answer)


# %% [markdown]
# **2. Build.** Write a layer that keeps a node apart from its neighbours: `x @ W_own` plus the mean
# over its neighbours alone of `x @ W_others`, then ReLU. Apply it to the five nodes with the
# kernels 1 and −1.


# %% tags=["exercise"]
def contrast(x, A, W_own, W_others):
    return ...


answer = contrast(x, A, torch.ones(1, 1), -torch.ones(1, 1))
exercise_2.check(answer)
