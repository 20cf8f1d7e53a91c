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
from sklearn.model_selection import RepeatedStratifiedKFold

from fcnlab import plotting
from fcnlab.evaluation import (
    fold_t_tests,
    format_interval,
    paired_differences,
    roc_curves,
)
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
    show_scores,
    show_table,
    start,
)
from fcnlab.notebook.claims import baseline_claims, claims_table
from fcnlab.studies import GRAPH_METHODS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The field
#
# | Name | What sets it apart |
# | --- | --- |
# | `ridge`, `svm`, `random-forest` | A linear model, an SVM with a curved (Gaussian) boundary and 100 trees on the vector of edges. |
# | `dnn` | Two dense layers on the same vector. |
# | `gcn` ([Kipf and Welling 2017](../book/bibliography.md#Kipf-2017)) | Averages over neighbours, with one kernel for all regions. |
# | `gat` ([Veličković et al. 2018](../book/bibliography.md#Velickovic-2018)) | Learns how much to attend to each neighbour. |
# | `braingnn` ([Li et al. 2021](../book/bibliography.md#Li-2021)) | Learns a kernel per region, and pools with three extra losses. HF-BrainGNN's nearest relative. |
# | `mvs-gcn` ([Wen et al. 2022](../book/bibliography.md#Wen-2022)) | Thresholds the correlations three times and merges regions into a few supernodes. |
# | `population-gcn` ([Parisot et al. 2018](../book/bibliography.md#Parisot-2018)) | Its nodes are *people*, joined by similar scans, sex and site. |
# | `hi-gcn` ([Jiang et al. 2020](../book/bibliography.md#Jiang-2020)) | A network over each person's regions feeds one over the people. |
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
show_table(
    run.cohort_table(), "Table 2: the cohort. Counts, or mean ± standard deviation."
)

# %% [markdown]
# ## Table 3

# %%
result = run.evaluate(GRAPH_METHODS)

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-table-3"]
show_scores(
    result,
    "Table 3: eleven classifiers.",
    ("accuracy", "sensitivity", "specificity", "auc", "f1"),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
auc = result.metrics.query("metric == 'auc'").set_index("method").estimate
auc = auc.drop(result.cut_off)
glue(
    """
    HF-BrainGNN's [AUC](../book/glossary.md#AUC) is {hf}, which puts it in place {rank} of {ranked}. The order is that of the estimates, most of whose intervals overlap. The highest is that of {leader}, {leading}.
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
show(
    plotting.roc(curves.assign(method=curves.method.map(result.label))),
    "ROC curves from the test folds. Each traces a method's sensitivity and specificity as the line between patient and control is moved, and the area under it is the AUC. The grey diagonal is chance.",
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
    f"Learning curves of the eight networks in five folds ({profile} profile). The training loss includes each network's own extra terms.",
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
leads = paired_differences(result.predictions, "accuracy").query(
    "method == 'hf-braingnn'"
)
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
# The paper uses a paired t-test over folds instead. Let two methods differ in accuracy by $d$ in
# each of $J$ folds, with mean $\bar d$ and variance $s_d^2$:
#
# $$t = \frac{\bar d}{\sqrt{s_d^2 / J}}$$
#
# That assumes independent folds, but repeats reuse the same people
# ([Nadeau and Bengio 2003](../book/bibliography.md#Nadeau-2003)). Try it where the truth is known.
# Two equally useless methods each read their own noise, and name the group whose mean is nearer.


# %% jupyter={"source_hidden": true}
def useless_predictions(rng, labels):
    tables = []
    folds = list(
        RepeatedStratifiedKFold(n_repeats=5, random_state=0).split(labels, labels)
    )
    for method in "ab":
        noise, rows = rng.normal(size=(len(labels), 20)), []
        for number, (train, test) in enumerate(folds):
            m0, m1 = (noise[train][labels[train] == k].mean(axis=0) for k in (0, 1))
            scores = (noise[test] - (m0 + m1) / 2) @ (m1 - m0)
            rows += [
                (method, *divmod(number, 5), i, labels[i], s, s > 0)
                for i, s in zip(test, scores, strict=True)
            ]
        tables += rows
    columns = [
        "method",
        "repeat",
        "fold",
        "participant_id",
        "label",
        "score",
        "predicted",
    ]
    return pd.DataFrame(tables, columns=columns)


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
    $p < 0.05$ in {plain}, and our interval in {ours}. A sound test would in about five.
    """,
    plain=t_test_alarms,
    ours=interval_alarms,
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
    """Anything above 2 passes. The same people, dealt out often enough, make any
    difference significant."""
    return 0.02 / np.sqrt(0.06**2 / np.array([5, 100]))


@Exercise
def exercise_2():
    """A fold of 44 people cannot be as steady as 0.014. That is the spread between
    repeats, which share all their people."""
    correct = rows.label == rows.predicted
    return correct.groupby([rows.repeat, rows.fold]).mean().std()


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
