# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How to fool yourself
#
# **How high can accuracy go when there is nothing to find?**
#
# You will shuffle the diagnoses, so that the truth is a coin toss, and then take five tempting
# shortcuts. We do not claim that either paper took them, beyond what each says itself. *Assumes:*
# [Classification](07_classification.ipynb) and
# [Integration, losses and training](11_training.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import warnings

import numpy as np
import pandas as pd
import seaborn as sns
import torch
from scipy import stats
from sklearn.model_selection import train_test_split

from fcnlab import plotting
from fcnlab.classifiers.edge_svm import BestSettingSVM, TTestSelector, edge_svm
from fcnlab.evaluation import mean_interval
from fcnlab.gnn import (
    HFBrainGNN,
    adjacency,
    edge_gate,
    network_memberships,
    regional_affinity,
)
from fcnlab.gnn.trainer import Training, train_all
from fcnlab.networks import (
    Correlation,
    GroupSparseRepresentation,
    NetworkGrid,
    group_lambda,
    to_edges,
)
from fcnlab.notebook import Exercise, glue, show, show_table, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)
warnings.filterwarnings("ignore", "In some splits no edge passed")  # as noise would

# %% [markdown]
# ## The set-up
#
# Take up to 137 people, the size of the Ho-FCN_Tops study. In each trial, deal out two equal groups
# at random and hold a fifth out for testing. An honest method scores 0.5 on average. Staying
# reliably above that, over many shuffles, is [leakage](../book/glossary.md#leakage).

# %%
series = run.sample(137).series
trials = []
for trial in range(run.pick(8, 50)):
    y = np.random.default_rng([seed, trial]).permutation(np.arange(len(series)) % 2)
    fit, test = train_test_split(
        np.arange(len(y)), test_size=0.2, stratify=y, random_state=trial
    )
    trials.append((y, fit, test))


def svm_accuracy(features, y, fit, test):
    return edge_svm().fit(features[fit], y[fit]).score(features[test], y[test])


# %% [markdown]
# Each function below returns the honest accuracy and then the leaky one. The leaky code exists only
# on this page.
#
# ## 1. Select edges before splitting
#
# The t-test feels like preparation, so it is easily run once, on everyone. The edges it keeps are
# then those that happen to separate the test people too.

# %%
edges = to_edges(Correlation().transform(series))


def select_first(y, fit, test):
    selected = TTestSelector().fit_transform(edges, y)  # sees the test labels
    scale_and_svm = edge_svm()[1:].fit(selected[fit], y[fit])
    leaky = scale_and_svm.score(selected[test], y[test])
    return svm_accuracy(edges, y, fit, test), leaky


# %% [markdown]
# ## 2. Report the best cell of a grid
#
# Every cell is honest. Their maximum is not.

# %%
grid = NetworkGrid(
    "correlation", np.linspace(0.99, 0, 11), device=device
).transform(series)


def best_cell(y, fit, test):
    honest = BestSettingSVM().fit(grid[fit], y[fit]).score(grid[test], y[test])
    return honest, max(
        svm_accuracy(cell, y, fit, test) for cell in grid.swapaxes(0, 1)
    )


# %% [markdown]
# ## 3. Fit the shared topology for each class
#
# Patients and controls might be wired differently, so why not give each its own topology? Because a
# test person's label then decides which fit they join, and the fit leaves its fingerprint on their
# network.


# %%
def group_networks(people):
    estimator = GroupSparseRepresentation(
        group_lambda(2**-1, len(people)), device=device
    )
    return estimator, to_edges(estimator.fit_transform([series[i] for i in people]))


def topology_per_class(y, fit, test):
    honest, leaky = np.empty((2, *edges.shape))
    estimator, honest[fit] = group_networks(fit)
    honest[test] = to_edges(estimator.transform([series[i] for i in test]))
    for label in (0, 1):
        members = np.flatnonzero(y == label)  # uses the test labels
        leaky[members] = group_networks(members)[1]
    return svm_accuracy(honest, y, fit, test), svm_accuracy(leaky, y, fit, test)


# %% [markdown]
# ## 4 and 5. Pick the epoch on the test fold; compute D on everyone
#
# The first happens whenever the "validation" set is the test fold. The second lets test labels
# steer DF-Pool. `network_accuracies` trains a network for each trial, and scores the trial's
# test people. It stops early on a fifth of the training people, unless told otherwise.

# %%
affinity = regional_affinity(run.cerebrum)
R = torch.from_numpy(
    Correlation(run.cohort.atlas.cerebral).transform(series)
).float()
graphs = [
    R.to(run.device),
    (adjacency(R) * torch.from_numpy(edge_gate(affinity)).float()).to(run.device),
]


def network_accuracies(kind, stop_on_test=False):
    labels = torch.tensor(np.array([y for y, _, _ in trials]))
    memberships = torch.from_numpy(network_memberships(affinity)).float()
    members, effort = [], run.pick({"max_epochs": 15}, {})
    for own_labels, (y, fit, test) in zip(labels, trials, strict=True):
        fit, stop = train_test_split(
            fit, test_size=0.2, stratify=y[fit], random_state=seed
        )
        torch.manual_seed(seed)
        network = kind(len(affinity), memberships)
        network.register_buffer("all_labels", own_labels)
        parts = torch.tensor(fit), torch.tensor(test if stop_on_test else stop)
        members.append(Training(network, *parts, seed, **effort))
    train_all(members, graphs, labels.to(run.device), 32)  # on a GPU, as one stack
    return [
        np.mean(
            member.network(*graphs).argmax(dim=1).cpu().numpy()[test] == y[test]
        )
        for member, (y, _, test) in zip(members, trials, strict=True)
    ]


# %%
class LeakyPooling(HFBrainGNN):
    def end_epoch(self, inputs, people, labels):
        self.update_differences([inputs], self.all_labels)  # the test people's too


honest = network_accuracies(HFBrainGNN)
stopped_on_test = network_accuracies(HFBrainGNN, stop_on_test=True)
d_on_everyone = network_accuracies(LeakyPooling)

# %% [markdown]
# ## What each shortcut yields

# %%
rows = []
for k, trial in enumerate(trials):
    rows += [
        ("Select edges first", *select_first(*trial)),
        ("Best cell of a grid", *best_cell(*trial)),
        ("Topology per class", *topology_per_class(*trial)),
        ("Epoch on the test fold", honest[k], stopped_on_test[k]),
        ("D on everyone", honest[k], d_on_everyone[k]),
    ]
outcomes = pd.DataFrame(rows, columns=["shortcut", "honest", "leaky"])

# %% jupyter={"source_hidden": true}
figure, axis = plotting.panels(height=3.2)
sns.pointplot(
    outcomes.melt("shortcut", var_name="protocol"),
    y="shortcut",
    x="value",
    hue="protocol",
    markers=["o", "s"],
    linestyle="none",
    dodge=0.3,
    linewidth=1.5,
    errorbar=lambda values: tuple(mean_interval(values).drop("estimate")),
    ax=axis,
)
axis.axvline(0.5, color="0.4", linestyle="--", linewidth=1)
axis.set(xlabel="Accuracy on random labels", ylabel=None)
show(
    figure,
    f"Five shortcuts beside the honest protocol. Means over {len(trials)} shuffles of {len(series)} people, with 95% intervals for the mean over all shuffles ({profile} profile).",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
leaky = outcomes.groupby("shortcut").leaky.mean()
glue(
    """
    The honest protocols average {honest}. The most flattering shortcut is
    "{worst}", at {most}, and the least is "{mildest}", at {least}. A leak that adds
    little here is still a leak, and its size is unknown until it is measured.

    The size follows from how many choices the test labels get to make. Selecting
    edges is thousands of choices, and a topology for each class writes the label
    into every edge. A grid or an epoch is one choice among a dozen or so, and $D$
    only reorders regions for a network that must still learn from its training
    people. None of this depends on the disease, since the labels here are noise.
    """,
    honest=outcomes.honest.mean(),
    worst=leaky.idxmax(),
    most=leaky.max(),
    mildest=leaky.idxmin(),
    least=leaky.min(),
)

# %% [markdown]
# ## Honest and still lucky
#
# Without any leak, an accuracy is a count of successes in $n$ people, and scatters accordingly
# ([Varoquaux 2018](../book/bibliography.md#Varoquaux-2018)). Suppose a method is right 70% of the
# time.

# %%
scatter = pd.DataFrame(
    {
        n: np.array(stats.binom.interval(0.95, n, 0.7)) / n
        for n in (44, 137, 218, 1000)
    },
    ["From", "To"],
).T

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_table(
    scatter.rename_axis("People").reset_index(),
    "Where 95% of measured accuracies fall if the true one is 0.70. The papers have 137 and 218 people, and one of five folds of 218 has 44.",
    index=False,
)


# %% [markdown]
# Cross-validation usually scatters more than this, since its predictions share training data.
#
# ## Take-aways
#
# - Anything that reads a label is part of the fit.
# - Run your whole pipeline on many shuffles of the labels. If it beats chance on average, it leaks. A small leak can pass that test, so read the code too.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """So it could not. Leave-one-out scatters far more than a coin, but even its
    best cell on shuffled labels stays well short of 0.93."""
    tosses = np.random.default_rng(0).binomial(137, 0.5, (10_000, 49))
    return tosses.max(axis=1).mean() / 137


@Exercise
def exercise_2():
    """It needs only more features than people."""
    selected = TTestSelector().fit_transform(noise, y)
    return edge_svm()[1:].fit(selected[fit], y[fit]).score(selected[test], y[test])


@Exercise
def exercise_3():
    """Run this on any pipeline before you run it on the true labels. It needs no
    knowledge of where the leak is."""
    return np.mean([select_first(*trial) for trial in trials], axis=0)


# %% [markdown]
# **1.** How good is the best of 49 settings on average, if each is an independent coin toss on 137
# people? Could that alone explain 0.93?

# %% tags=["exercise"]
answer = ...  # simulate it
exercise_1.check(answer, within=0.01)

# %% [markdown]
# **2.** Does the first shortcut need brain data at all? Give its accuracy on pure noise.

# %% tags=["exercise"]
y, fit, test = trials[0]
noise = np.random.default_rng(seed).normal(size=edges.shape)
answer = ...
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Write a leak detector: the mean test accuracy of a procedure over all of `trials`.
# Give it for the honest and the leaky result of `select_first`.


# %% tags=["exercise"]
def on_shuffles(procedure):
    return ...


answer = on_shuffles(select_first)
exercise_3.check(answer)
