# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Why leave-one-out looked so good
#
# **How can one method be far above chance under leave-one-out, and at chance under five folds?**
#
# You will rule out the obvious suspects, find a handful of edges that decide everyone's score at
# once, and see what still speaks for the paper. *Assumes:*
# [Sensitivity and discriminative edges](08_sensitivity.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import warnings

import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.model_selection import LeaveOneOut, cross_val_score

from fcnlab import plotting
from fcnlab.classifiers.edge_svm import TTestSelector, edge_svm, t_test
from fcnlab.evaluation import leave_one_out_scores, shuffle_labels
from fcnlab.notebook import (
    Exercise,
    glue,
    reference,
    show,
    show_claims,
    show_table,
    start,
)
from fcnlab.notebook.borderline import borderline_votes
from fcnlab.notebook.claims import claims_table, luck_claims
from fcnlab.sweeps import shared_edges, sweep

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)
warnings.filterwarnings("ignore", "In some splits no edge passed")  # as noise would


# %% [markdown]
# ## The puzzle


# %% jupyter={"source_hidden": true} tags=["remove-input"]
def stored_accuracy(table):
    scores = reference(f"{table}.csv").set_index(["method", "metric"]).estimate
    return scores["ho-fcn-tops", "accuracy"]


luck, by_folds = reference("luck.json"), reference("luck.csv")
glue(
    """
    In the reference run, on ABIDE's NYU site, Ho-FCN_Tops has an accuracy of
    {nested} under the paper's nested leave-one-out and {k_fold} under 5-fold
    cross-validation. Yet its 49 cells average only {mean_cell} under leave-one-out.
    A few are high, the best at {best_cell}, and the inner loop finds them, since it
    shares all but one person with the outer loop. So the question is why any cell
    is that high.

    The first suspect is that the networks were fitted on everyone, test person
    included. To check, keep those very networks and that best cell, and change only
    the number of folds.
    """,
    nested=stored_accuracy("networks"),
    k_fold=stored_accuracy("networks-k-fold"),
    mean_cell=luck["mean cell"],
    best_cell=luck["best cell"],
)

# %%
people = run.loo_cohort
many = min(35, np.bincount(people.labels).min())
protocols = {5: "5x5", many: f"2x{many}", len(people): "loo"}
accuracy = {
    folds: sweep(people, run.paper_cell, cv, seed).correct.mean()
    for folds, cv in protocols.items()
}

# %% jupyter={"source_hidden": true}
figure, axis = plotting.panels(height=3)
for (cell, part), style in zip(by_folds.groupby("cell"), ["o-", "s-"], strict=True):
    axis.plot(part.folds, part.accuracy, style, label=f"Reference run: {cell}")
axis.plot(
    accuracy.keys(), accuracy.values(), "^--", label="This run: the paper's cell"
)
axis.set(xscale="log", xlabel="Folds", ylabel="Accuracy")
ticks = sorted(set(by_folds.folds))
axis.set_xticks(ticks, ticks)
axis.minorticks_off()
axis.legend()
show(
    figure,
    "Accuracy of one cell against the number of folds, on networks that were fitted once on everyone. The last point of each line is leave-one-out.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
best = by_folds.query("cell == 'the best cell'").set_index("folds").accuracy
glue(
    """
    With the same networks, the reference run's best cell scores {loo} under
    leave-one-out, {many} under 35 folds and {five} under 5. So the cause is not
    that the networks saw the test person. Nor can the size of the training set
    explain the first drop: 35 folds train on all but five people. The second drop
    may owe something to it. The luck can also go the other way, so this run's line
    need not rise.

    ## A few edges decide for everyone

    That leaves the t-test, whose threshold is hard: an edge is in or out. Take one
    person away, and most edges that passed on everyone *stay*. A few that had just
    failed now *enter*.
    """,
    loo=best.iloc[-1],
    many=best[35],
    five=best[5],
)

# %%
[edges], labels = shared_edges(people, run.paper_cell), people.labels
on_everyone = t_test(edges, labels)[1] < 0.01
without_first = t_test(edges[1:], labels[1:])[1] < 0.01

votes = borderline_votes(edges, labels)  # the same for each person in turn
assert votes.staying[0] == np.sum(without_first & on_everyone)
assert votes.entering[0] == np.sum(without_first & ~on_everyone)
print(votes.mean().round(2).to_string())


# %% [markdown]
# An edge *votes* for a person's true diagnosis if they lie on their own group's side of it. Both
# kinds of edge are biased, in opposite ways.
#
# - A staying edge passed with this person's help, so it tends to vote **for** them. This is the [leakage](../book/glossary.md#leakage) of selecting edges on everyone.
# - An entering edge passes only because this person is gone. They must have gone against it, so it votes **against** them, and strongly.
#
# On pure noise the two cancel on average, which is why leave-one-out does not cheat. But how many
# edges happen to sit just inside the threshold, and how many just outside, is drawn once for the
# whole cohort. If the staying votes outweigh the entering ones, everyone's score is too good at
# once; if not, everyone's is too bad. Shuffle the labels, so that there is nothing to find, and
# compare.


# %%
def held_out_accuracy(features, y, threshold=0.01):
    [scores] = leave_one_out_scores([features], y, threshold)
    return np.mean((scores > 0) == y)


shuffles = [
    shuffle_labels(people, [seed, k]).labels for k in range(run.pick(30, 200))
]
trials = pd.DataFrame(borderline_votes(edges, y).mean() for y in shuffles)
trials["net_vote"] = trials.staying_vote + trials.entering_vote
trials["accuracy"] = [held_out_accuracy(edges, y) for y in shuffles]

# %% jupyter={"source_hidden": true}
figure, (left, right) = plotting.panels(2, height=3)
kinds = {"staying_vote": "Staying", "entering_vote": "Entering", "net_vote": "Both"}
sns.stripplot(trials[list(kinds)].rename(columns=kinds), size=4, ax=left)
left.axhline(0, color="0.4", linestyle="--", linewidth=1)
left.set(ylabel="Mean vote for the true diagnosis")
right.plot(trials.net_vote, trials.accuracy, "o", color=plotting.COLOURS[2], ms=4)
right.axhline(0.5, color="0.4", linestyle="--", linewidth=1)
right.set(xlabel="Mean vote of both kinds", ylabel="Leave-one-out accuracy")
show(
    figure,
    f"Each dot is one of {len(trials)} shuffles of the labels. The two kinds of edge cancel only on average (left), and what is left over sets the accuracy (right).",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    On shuffled labels the accuracy runs from {lowest} to {highest}, and correlates
    with the net vote at {here}. In the reference run, across the 49 cells on the
    true labels, that correlation is {there}. The best cell has a net vote of
    {entering}, and the average cell {usual}.

    ## Take the threshold away

    A correlation is not yet a cause. If the threshold is to blame, leave-one-out
    should calm down when as many edges are chosen without looking at the labels. It
    should also calm down under five folds, where a fifth of the people leave at
    once, many edges cross the threshold, and each fold draws its luck anew.
    """,
    lowest=trials.accuracy.min(),
    highest=trials.accuracy.max(),
    here=trials.accuracy.corr(trials.net_vote),
    there=luck["correlation with the net vote"],
    entering=f"{luck['net vote, best cell']:+.1f}",
    usual=f"{luck['net vote, mean cell']:+.1f}",
)

# %%
most_varied = edges[:, np.argsort(-edges.std(axis=0))[: max(on_everyone.sum(), 1)]]
scores = {
    "Leave-one-out, t-test": trials.accuracy,
    "Leave-one-out, no t-test": [
        held_out_accuracy(most_varied, y, threshold=1) for y in shuffles
    ],
    "Five folds, t-test": [
        cross_val_score(edge_svm(), edges, y).mean() for y in shuffles
    ],
}
scatter = pd.DataFrame(scores).std()
scatter["A coin for each person"] = 0.5 / np.sqrt(len(people))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_table(
    scatter.to_frame("Standard deviation of the accuracy"),
    f"How far the accuracy scatters over {len(shuffles)} shuffles of the labels of {len(people)} people.",
)

# %% [markdown]
# As far as the second row lies below the first, the threshold is the cause; a few dozen shuffles
# measure that only roughly. An interval that treats people as independent assumes the last row, and
# the first is the one that applies. Even without a threshold the people are not independent, since
# each trains the others' models. That is why this book prints no interval under leave-one-out.
#
# ## In favour of the paper
#
# A noisy score is not a false one. The authors chose their setting on other people, so on ours it
# is a prediction made in advance, and a [permutation test](../book/glossary.md#permutation-test) of
# it is fair whatever the scatter. The best cell, which we pick afterwards, has to beat the best
# cells of the shuffles.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_claims(claims_table(luck_claims(run)))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
own = by_folds[by_folds.cell == "the paper's cell"].set_index("folds").accuracy
glue(
    """
    In the reference run their own setting scored {own} and beat {beaten} of {count}
    shuffles. That is evidence that these networks hold something about the
    diagnosis. It is no estimate of the accuracy on new people: for that, the same
    cell has {five} under five folds.
    """,
    own=own.iloc[-1],
    five=own[5],
    beaten=luck["shuffles beaten"],
    count=luck["shuffles"],
)


# %% [markdown]
# ## Take-aways
#
# - Leave-one-out is nearly unbiased, but after a hard selection its errors are shared by everyone, so its luck does not average out.
# - Estimate an accuracy by repeated k-fold. Give a leave-one-out score a permutation test.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """With only the votes in favour left, noise looks like a discovery."""
    selected = TTestSelector().fit_transform(edges, y)
    return cross_val_score(edge_svm()[1:], selected, y, cv=LeaveOneOut()).mean()


@Exercise
def exercise_2():
    """Under this protocol the cohort is worth no more than that many independent
    people."""
    return (0.5 / trials.accuracy.std()) ** 2


@Exercise
def exercise_3():
    """Each of these edges will vote against that very person."""
    without = [
        t_test(np.delete(edges, i, 0), np.delete(labels, i))[1] for i in range(3)
    ]
    return [np.sum((p < 0.01) & ~on_everyone) for p in without]


# %% [markdown]
# **1.** Let no edge enter or leave: select once on everyone, then run leave-one-out with the
# scaling and SVM alone, `edge_svm()[1:]`. What accuracy do the *shuffled* labels `y` reach?

# %% tags=["exercise"]
y = shuffles[0]
answer = ...  # TTestSelector().fit_transform selects
exercise_1.check(answer)

# %% [markdown]
# **2.** A coin tossed for each of $n$ people has a standard deviation of $0.5 / \sqrt n$. For which
# $n$ would it scatter as much as leave-one-out does here?

# %% tags=["exercise"]
answer = ...  # use trials.accuracy
exercise_2.check(answer, within=3)


# %% [markdown]
# **3. Build.** Count the entering edges yourself: those that fail the t-test on everyone, and pass
# without one person. Give the count for each of the first three people.


# %% tags=["exercise"]
def entering(person):
    return ...  # np.delete(edges, person, 0) leaves one out


answer = [entering(person) for person in range(3)]
exercise_3.check(answer)
