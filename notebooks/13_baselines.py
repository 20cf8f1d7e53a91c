# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Baselines
#
# **Is HF-BrainGNN better than ten other classifiers on the same folds?**
#
# You will regenerate the paper's Table 3, and see why the usual test for "better" is too generous.
# *Assumes:* [Integration, losses and training](11_training.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import torch
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from fcnlab import plotting
from fcnlab.evaluation import (
    fold_t_tests,
    format_interval,
    paired_differences,
    roc_curves,
)
from fcnlab.evaluation.saved import COLUMNS
from fcnlab.gnn.baselines.mvs_gcn import MVSGCN
from fcnlab.gnn.graphs import as_tensor, fisher_z
from fcnlab.networks import Correlation
from fcnlab.notebook import (
    Exercise,
    glue,
    reported,
    show,
    show_beside_reference,
    show_claims,
    show_cohort,
    show_scores,
    start,
    stored,
)
from fcnlab.notebook.claims import baseline_claims, claims_table
from fcnlab.notebook.studies import GRAPH_METHODS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Four models that see a list
#
# A [baseline](../book/glossary.md#baseline) is a rival that a new method has to beat. The first
# four forget that the edges form a graph, and see each person as a point with one coordinate for
# each edge. They differ in the shapes of boundary that they can draw between the groups.

# %% jupyter={"source_hidden": true}
points, sides = make_moons(80, noise=0.25, random_state=0)


def show_boundaries(models, caption):
    figure, axes = plotting.panels(2, height=2.3)
    for axis, (name, model) in zip(axes, models.items(), strict=True):
        DecisionBoundaryDisplay.from_estimator(
            model.fit(points, sides),
            points,
            response_method="predict",
            eps=0.3,
            cmap="coolwarm",
            alpha=0.2,
            ax=axis,
        )
        axis.scatter(*points.T, 12, sides, cmap="coolwarm")
        axis.set(
            title=name, xticks=[], yticks=[], xlabel="One edge", ylabel="Another"
        )
    show(figure, caption)


show_boundaries(
    {"ridge": RidgeClassifier(), "svm": SVC(C=10)},
    "Invented people with two edges; patients are red. A flat boundary, and a smooth one.",
)

# %% [markdown]
# **`ridge`** adds up all edges with one weight each, and keeps the weights small. Its boundary is
# flat. That looks like a handicap here, but with 4,005 edges and 200 people there is always a flat
# boundary that fits, and the hard part is not to fit the noise.
#
# **`svm`** calls a new person what the training people near them were, with nearness measured over
# all edges by a bell curve. Only the people close to the boundary count, and it bends smoothly
# around them.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
forest = RandomForestClassifier(30, random_state=0)
dense = MLPClassifier(
    (16, 8), learning_rate_init=0.03, max_iter=1000, random_state=0
)
show_boundaries(
    {"random-forest": forest, "dnn": dense},
    "The same people. A boundary of steps, and one of straight pieces.",
)

# %% [markdown]
# **`random-forest`** grows 100 trees of yes-or-no questions, such as "is this edge above 0.3?".
# Each tree sees a random draw of people and edges, and they vote. A question is about one edge, so
# the boundary has steps.
#
# **`dnn`** is an [MLP](../book/glossary.md#MLP) with two layers. Each unit is a small linear model
# followed by ReLU, and together they fold a flat boundary into any shape, at the price of a million
# weights.
#
# ## Four models that see a graph of regions

# %% jupyter={"source_hidden": true}
places, toy = plotting.TOY_PLACES, np.zeros((5, 5))
toy[[0, 0, 1, 2, 3], [1, 2, 2, 3, 4]] = 1
figure, axes = plotting.panels(2, height=2.3)
for axis, name, shares in zip(
    axes, ["gcn", "gat"], [(0.29, 0.29, 0.29), (0.6, 0.05, 0.2)], strict=True
):
    plotting.draw_graph(axis, places, toy / 3)
    for sender, share in zip((0, 1, 3), shares, strict=True):
        plotting.draw_message(
            axis, places[sender], places[2], f"{share}", 0.5 + 6 * share
        )
    axis.set(title=name)
show(
    figure,
    "Drawn. How much the middle node takes from each neighbour: fixed by the graph, or learned.",
)

# %% [markdown]
# **`gcn`** ([Kipf and Welling 2017](../book/bibliography.md#Kipf-2017)) is
# [the network that you wrote](08c_from_scratch.ipynb). A neighbour's weight follows from how many
# neighbours the two nodes have, and from nothing that they say.
#
# **`gat`** ([Veličković et al. 2018](../book/bibliography.md#Velickovic-2018)) adds *attention*. A
# small learned function scores each pair of sender and receiver from their features, and a softmax
# turns a node's scores into its neighbours' weights. It does so four times in parallel.

# %% jupyter={"source_hidden": true}
figure, (left, right) = plotting.panels(2, height=2.3)
tints = ["#a6cee3", "#a6cee3", "#fdbf6f", "#b2df8a", "white"]
plotting.draw_graph(left, places, toy, ["W₁", "W₁", "W₂", "W₃", "✕"], tints)
left.set(title="braingnn")
plotting.draw_graph(
    right, places, toy, colours=["#a6cee3"] * 3 + ["#fdbf6f"] * 2, size=150
)
merged = np.array([[6.6, 0], [8.6, 0]])
plotting.draw_graph(
    right, merged, np.eye(2, k=1), colours=["#a6cee3", "#fdbf6f"], size=650
)
plotting.draw_message(right, (4.2, 0), (6.1, 0))
right.set(title="mvs-gcn")
show(
    figure,
    "Drawn. Left, regions learn which kernel to use, and low scorers are dropped. Right, regions are merged into a few supernodes.",
)

# %% [markdown]
# **`braingnn`** ([Li et al. 2021](../book/bibliography.md#Li-2021)) is HF-BrainGNN's nearest
# relative. It too has a kernel for each region, but *learns* the communities that the kernels are
# mixed from, and does not take them from anatomy. It drops the regions of lowest score, with no
# $D$.
#
# **`mvs-gcn`** ([Wen et al. 2022](../book/bibliography.md#Wen-2022)) does not trust one threshold,
# so it makes three graphs of each person, from dense to sparse. It learns to merge the regions into
# eight *supernodes*, the same in everyone, and classifies from the links between those.
#
# ## Two models that see a graph of people

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(2, height=2.4)
tints = ["#f4a6a0", "#f4a6a0", "white", "#a6cee3", "#a6cee3"]
plotting.draw_graph(
    axes[0], places, toy, ["ill", "ill", "?", "well", "well"], tints, size=900
)
plotting.draw_graph(axes[1], places, toy, colours=tints, size=1300)
for number, place in enumerate(places):
    inner = np.random.default_rng(number).random((4, 4)) < 0.7
    plotting.draw_graph(
        axes[1],
        place + 0.2 * np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]]),
        0.3 * inner,
        colours="0.2",
        size=10,
    )
for collection in axes[1].collections[2:]:
    collection.set(zorder=5, linewidth=0.8)
for axis, name in zip(axes, ["population-gcn", "hi-gcn"], strict=True):
    axis.set(title=name)
show(
    figure,
    "Drawn. Each node is now a person, joined to similar people. On the right, each person's features come from a network over their own regions.",
)

# %% [markdown]
# **`population-gcn`** ([Parisot et al. 2018](../book/bibliography.md#Parisot-2018)) makes one graph
# for the whole cohort. People are neighbours if their scans are alike and they share a sex or a
# site, so a new person is judged together with those who resemble them.
#
# **`hi-gcn`** ([Jiang et al. 2020](../book/bibliography.md#Jiang-2020)) stacks the two ideas. A
# network over each person's regions makes a short summary, that summary is the person's node in a
# graph of people, and both are trained together.

# %% [markdown]
#
#
# ## A fair race
#
# The last two put the test people into their graph, without labels, so they are
# [transductive](../book/glossary.md#transductive). They never read a clinical score. BrainGNN and
# Hi-GCN are our reconstructions. The library's tests show that every network learns an easy
# simulated effect, so a score near chance here is not that of a network that cannot learn.
#
# All methods share the folds and, for the networks, the trainer and its stopping rule. A network
# that was still improving when its 120 epochs ran out, in most folds, is marked *cut off* and is
# not ranked. Under the full profile each tries four settings on the validation part of each fold.
# `ridge`, `svm` and `random-forest` are then refitted on the whole training fold, while a network
# learns from four fifths of it and stops on the rest: a small handicap that comes with early
# stopping.

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-table-2"]
show_cohort(run.cohort, "Table 2: the cohort.")

# %% [markdown]
# ## Table 3

# %%
result = run.evaluate(GRAPH_METHODS)

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-table-3"]
show_scores(
    result,
    "Table 3: eleven classifiers. F1 rewards finding patients with few false alarms.",
    ("accuracy", "sensitivity", "specificity", "auc", "f1"),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
auc = result.metrics.query("metric == 'auc'").set_index("method").estimate
auc = auc.drop(result.cut_off)
glue(
    """
    HF-BrainGNN's [AUC](../book/glossary.md#AUC) is {hf}, which puts it in place
    {rank} of {ranked}. The order is that of the estimates, most of whose intervals
    overlap. The highest is that of {leader}, {leading}.
    """,
    hf=format_interval(result.score("hf-braingnn")),
    rank=auc.rank(ascending=False, method="min")
    .astype(int)
    .get("hf-braingnn", "none"),
    ranked=len(auc),
    leader=auc.idxmax(),
    leading=f"{auc.max():.3f}",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
table_3 = reported.HF_TABLE_3.to_dict()
show_beside_reference(result, "graphs", table_3["accuracy"], table_3["auc"])

# %% jupyter={"source_hidden": true} tags=["remove-input"]
curves = roc_curves(result.predictions)
figure = plotting.roc(curves.assign(method=curves.method.map(result.label)))
for line, name in zip(
    figure.axes[0].lines[1:], curves.method.unique(), strict=True
):
    line.set(linewidth=2.5 if name in ("ridge", "gcn", "hf-braingnn") else 0.6)
show(
    figure,
    "ROC curves from the test folds, thick for ridge, gcn and HF-BrainGNN. Each traces a method's sensitivity and specificity as the line between patient and control is moved, and the area under it is the AUC. The grey diagonal is chance.",
)

# %% [markdown]
# ## How the networks learn
#
# A validation loss that rises while the training loss falls is a network memorising its training
# people.

# %% jupyter={"source_hidden": true}
histories = {
    name: [f["history"] for f in folds]
    for name, folds in result.details.items()
    if "history" in folds[0]
}
figure, axes = plotting.panels(4, 2, height=4.2)
for axis, (name, folds) in zip(axes.flat, histories.items(), strict=True):
    for history in folds[:5]:
        axis.plot(
            history.epoch,
            history.train_loss / history.train_loss[0],
            "--",
            color=plotting.COLOURS[0],
            linewidth=0.8,
        )
        axis.plot(
            history.epoch,
            history.validation_loss / history.validation_loss[0],
            color=plotting.COLOURS[1],
            linewidth=0.8,
        )
    axis.set(title=name)
figure.legend(
    axis.lines[:2], ["training", "validation"], loc="outside upper right", ncols=2
)
figure.supxlabel("Epoch", size="medium")
figure.supylabel("Loss, relative to the first epoch", size="medium")
show(
    figure,
    f"Learning curves of the eight networks in five folds ({profile} profile). The training loss includes each network's own extra terms; in mvs-gcn one of them is so large and steady that the line looks flat.",
)

# %% [markdown]
# ## A penalty that silences a network
#
# MVS-GCN merges regions into supernodes by learned weights, and its paper puts penalties on those
# weights. Its authors' code computes the penalties but passes no gradient through them, so we leave
# them off unless validation prefers them. Here is why that matters.

# %%
people = run.sample(32)
z = fisher_z(as_tensor(Correlation(people.atlas.cerebral).transform(people.series)))
for penalty in (0.0, 1.0):
    torch.manual_seed(seed)
    network = MVSGCN(z.shape[1], supernodes=8, penalty=penalty)
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    for _ in range(200):
        optimiser.zero_grad()
        network.loss([z], torch.tensor(people.labels), None).backward()
        optimiser.step()
    weight = network.assignments.detach().relu().mean()
    print(f"penalty {penalty}: mean weight after 200 steps {weight:.4f}")

# %% [markdown]
# The penalties pull every weight towards zero in every step, and the diagnosis pulls back only
# faintly. Once the weights are zero, everyone has the same empty graph and the same score. With the
# penalties on, it therefore stays at chance even on the simulator.
#
# ## Is the difference real
#
# Each claim gets the book's one test, the interval of a paired difference
# ([the rules](17_claims.ipynb#The-rules)).

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_claims(claims_table(baseline_claims(run)))

# %% jupyter={"source_hidden": true}
leads = result.differences("accuracy").query("method == 'hf-braingnn'")
metric = "Accuracy of HF-BrainGNN, minus that of the row"
show(
    plotting.intervals(
        leads.assign(metric=metric, other=leads.other.map(result.label)),
        {metric: 0},
        rows="other",
    ),
    "HF-BrainGNN's lead over each baseline, with paired 95% intervals.",
)


# %% [markdown]
# The paper uses a paired [t-test](../book/glossary.md#t-test) over folds instead, whose
# [p-value](../book/glossary.md#p-value) says how often luck alone would give so large a difference.
# Let two methods differ in accuracy by $d$ in each of $J$ folds, with mean $\bar d$ and variance
# $s_d^2$:
#
# $$t = \frac{\bar d}{\sqrt{s_d^2 / J}}$$
#
# That assumes independent folds, but repeats reuse the same people
# ([Nadeau and Bengio 2003](../book/bibliography.md#Nadeau-2003)). Try it where the truth is known.
# Two equally useless methods each read their own noise, and name the group whose mean is nearer.


# %%
def useless_predictions(rng, labels):
    folds = RepeatedStratifiedKFold(n_repeats=5, random_state=0).split(
        labels, labels
    )
    noises, rows = {name: rng.normal(size=(len(labels), 20)) for name in "ab"}, []
    for number, (train, test) in enumerate(folds):
        for name, noise in noises.items():
            m0, m1 = (noise[train][labels[train] == k].mean(axis=0) for k in (0, 1))
            scores = (noise[test] - (m0 + m1) / 2) @ (m1 - m0)
            for i, s in zip(test, scores, strict=True):
                rows.append((name, *divmod(number, 5), i, labels[i], s, s > 0))
    return pd.DataFrame(rows, columns=COLUMNS)  # those of result.predictions


# %%
rng, t_test_alarms, interval_alarms = np.random.default_rng(seed), 0, 0
for _ in range(100):
    predictions = useless_predictions(rng, labels=np.arange(100) % 2)
    t_test_alarms += fold_t_tests(predictions, "a").p_plain[0] < 0.05
    lead = paired_differences(predictions, "accuracy").iloc[0]
    interval_alarms += lead.low > 0 or lead.high < 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Of 100 such studies under 5 × 5 folds, the t-test finds a difference at
    $p < 0.05$ in {plain}, and our interval in {ours}. A sound test would in about
    five.
    """,
    plain=t_test_alarms,
    ours=interval_alarms,
)


# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    ## What the reference run showed

    On ABIDE the paper's order does not hold. The models that see a
    list have AUCs from {forest} for the forest to {ridge} for ridge. HF-BrainGNN
    has {hf}, and the plain GCN {gcn}. The one graph network that keeps up,
    `population-gcn` at {population}, also reads each person as a list of edges.

    The likely reason is what each model can tell apart. A flat model has a weight
    for every edge, so it can add up thousands of faint differences. A network that
    averages over neighbours, and then over regions, has lost track of which edge
    was which. Most neighbouring rows overlap, so do not rank them; but before
    believing that a graph helps, ask to see a well-regularised linear model on the
    same folds.
    """,
    forest=stored("graphs", "random-forest"),
    ridge=stored("graphs", "ridge"),
    hf=stored("graphs", "hf-braingnn"),
    gcn=stored("graphs", "gcn"),
    population=stored("graphs", "population-gcn"),
)


# %% [markdown]
# > **Departure from the paper.** The paper gives no sizes for its baselines, so they are ours;
# > [Departures from the papers](../book/departures.md) lists them. It counts Hi-GCN as a model of
# > single people, whereas we follow Hi-GCN's own code, which has a population graph. Flat models
# > see each edge once (4,005 features on AAL90, not 8,100). It searches widths and pooling ratios
# > for every model; we search four settings each, for HF-BrainGNN those of its loss weights.
#
# ## Take-aways
#
# - Put a linear model in every comparison.
# - Repeating a cross-validation does not add people.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """The bar is 2.78 for five folds, and 1.98
    for a hundred. The same people, dealt out often enough, make any
    difference significant."""
    return 0.02 / np.sqrt(0.06**2 / np.array([5, 100]))


@Exercise
def exercise_2():
    """A fold of 44 people cannot be as steady as 0.014. That may be the
    spread between
    repeats, which share all their people."""
    correct = rows.label == rows.predicted
    return correct.groupby([rows.repeat, rows.fold]).mean().std()


@Exercise
def exercise_3():
    """The neighbour that resembles the node gets most of the weight. GAT learns
    the scoring in place of this dot product."""
    weights = np.exp(neighbours @ node)
    return weights / weights.sum() @ neighbours


# %% [markdown]
# **1.** Two methods differ by 0.02, with a standard deviation of 0.06 over folds. What is $t$ for
# one run of five folds, and for twenty repeats of it?

# %% tags=["exercise"]
answer = ..., ...
exercise_1.check(answer, within=0.02)

# %% [markdown]
# **2.** What is the standard deviation of HF-BrainGNN's accuracy from one test fold to the next?
# The paper's Table 3 gives about 0.014.

# %% tags=["exercise"]
rows = result.predictions.query("method == 'hf-braingnn'")
answer = ...  # group by repeat and fold
exercise_2.check(answer, within=0.01)


# %% [markdown]
# **3. Build.** Write attention for one node. Score each neighbour by the dot product of its
# features with the node's, take the softmax of the scores, and return the weighted mean of the
# neighbours.


# %% tags=["exercise"]
def attend(node, neighbours):
    return ...


node, neighbours = np.array([1.0, 0]), np.array([[2.0, 0], [0, 2], [-2, 0]])
answer = attend(node, neighbours)
exercise_3.check(answer)
