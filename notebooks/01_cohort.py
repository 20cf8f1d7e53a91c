# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The question and the cohort
#
# **Can a few minutes of resting brain activity tell a patient from a control?**
#
# You will meet the people behind every number in this book, and learn what score a method must beat
# before it has shown anything. *Assumes:* [Look at a brain](00_brain.ipynb). *Time:* 15 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import seaborn as sns

from fcnlab import plotting
from fcnlab.data import flat_regions, simulate_cohort
from fcnlab.data.disclosure import counted, counted_among
from fcnlab.notebook import (
    Exercise,
    glue,
    note,
    show,
    show_cohort,
    show_scores,
    show_table,
    start,
)

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The task
#
# Given one person's resting-state scan, say whether they have [MCI](../book/glossary.md#MCI) or are
# a healthy *control*. A program that learns to do so from people whose diagnosis is known is a
# *classifier*, and the people of a study are its *cohort*.
#
# The papers share a plan. Cut the brain into [regions](../book/glossary.md#region), estimate which
# regions work together, and hand that network to a classifier. Ho-FCN_Tops
# ([Zhang et al. 2024](../book/bibliography.md#Zhang-2024)) puts its effort into the network and
# keeps the classifier plain. [HF-BrainGNN](../book/bibliography.md#HF-BrainGNN-paper) keeps the
# network plain and puts its effort into the classifier.
#
# The field uses the word *network* for three things: a matrix of connections between regions, a
# [functional network](../book/glossary.md#functional-network) (a set of regions that tend to work
# together), and a neural network that classifies. Unqualified, it means the first, except in the
# chapters on HF-BrainGNN, where it is usually the third.
#
# ## The people
#
# Both papers use [ADNI](../book/glossary.md#ADNI), which may not be passed on. This book therefore
# runs on a simulated cohort, on the open [ABIDE](../book/glossary.md#ABIDE) autism study, or on
# [your own scans](../book/your_cohort.md). The line at the top of each page says which. In every
# case a cohort is three things in the same order: scans, labels and a table of participants.
#
#

# %%
people = run.cohort
print(people, "on", people.atlas)
if people.has_signals:
    print("median time points:", np.median([len(scan) for scan in people.series]))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_cohort(
    run.cohort,
    "The cohort, in the form of Ho-FCN_Tops' Table 1 and HF-BrainGNN's Table 2. "
    "MMSE is a cognitive test out of 30, SRS a rating of autistic traits, and a site a scanning centre.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
with_flat = sum(flat_regions(scan).any() for scan in people.series)
glue(
    """
    Read the table for differences other than the diagnosis. If patients are older,
    or move more in the scanner
    ([Power et al. 2012](../book/bibliography.md#Power-2012)), a classifier can
    score well by noticing that. It can also score {majority} here by always naming
    the larger group, so that is the accuracy to beat, not 50%.

    Scans are rarely perfect. A region outside the scanner's field of view is flat;
    the number of people here with such a region is {with_flat}. We keep them and
    treat the region as unconnected, unless more than half of their regions are
    flat. People or scans left out for any reason: {excluded}.
    """,
    majority=f"{np.bincount(people.labels).max() / len(people):.1%}",
    with_flat=counted_among(with_flat, len(people), people.private),
    excluded=counted(len(people.exclusions), people.private),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
if people.exclusions and people.private:
    note(
        "`fcnlab check` lists who was left out and why. This site holds no participant's id."
    )
elif people.exclusions:
    reasons = pd.Series(people.exclusions, name="Reason").to_frame()
    show_table(reasons, "Who was left out, and why.")

# %% [markdown]
# ## How a method is scored
#
# With thousands of connections and a few hundred people, a classifier can always fit the people it
# was trained on. So it is judged on others. In 5-fold
# [cross-validation](../book/glossary.md#cross-validation) we deal the people into five
# [folds](../book/glossary.md#fold), train on four, give each person of the fifth a score, and
# rotate. Here is the plainest method of this book: correlations between regions, fed to a linear
# model called [ridge](../book/glossary.md#ridge). It learns a weight for each correlation, and a
# person's score is the weighted sum.

# %% jupyter={"source_hidden": true}
figure, axis = plotting.panels(height=1.9)
is_test = np.arange(25) // 5 == np.arange(5)[:, None]
sns.heatmap(
    is_test,
    cmap=["0.88", plotting.COLOURS[3]],
    cbar=False,
    linewidths=2,
    xticklabels=False,
    yticklabels=[f"Model {k}" for k in range(1, 6)],
    ax=axis,
)
axis.tick_params(axis="y", rotation=0, length=0)
axis.set(xlabel="People")
show(
    figure,
    "Five-fold cross-validation. Each model learns from the grey people and scores the orange ones, so everyone gets one score from a model that never saw them.",
)

# %%
result = run.evaluate(["ridge"])
held_out = result.predictions.query("repeat == 0")  # one score for each person

# %% jupyter={"source_hidden": true}
figure, axis = plotting.panels(height=2.6)
groups = {
    name: held_out.score[held_out.label == label]
    for label, name in enumerate(reversed(people.group_names.values()))
}
sns.kdeplot(groups, fill=True, ax=axis)
axis.axvline(0, color="0.3", linestyle="--", linewidth=1)
axis.set(xlabel="Score from a model that never saw this person", ylabel="Density")
show(
    figure,
    f"The held-out scores of a linear model, smoothed. People to the right of the dashed line are called {people.group_names['patients']}.",
)

# %% [markdown]
# Every metric is a summary of that picture. *Accuracy* (ACC) is the share of people on the correct
# side of the line; [sensitivity](../book/glossary.md#sensitivity) (SEN) and
# [specificity](../book/glossary.md#specificity) (SPE) are that share among patients and among
# controls. The [AUC](../book/glossary.md#AUC) ignores the line: it is the chance that a random
# patient scores higher than a random control.

# %%
patients, controls = (
    held_out.score[held_out.label == k].to_numpy() for k in (1, 0)
)
print(f"AUC of these scores: {np.mean(patients[:, None] > controls):.3f}")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(
    result, "A first result.", ("accuracy", "sensitivity", "specificity", "auc")
)

# %% [markdown]
# The table compares only people of the same fold, so its AUC differs a little from ours. In its
# caption, `1x5` means one repeat of five folds.
#
# Look at the brackets as much as at the scores. Another sample of people would train other models
# and test them on others, and would give another score. Each bracket is a 95%
# [interval](../book/glossary.md#interval) for the average of all those scores.
# [How often they hold it](../docs/coverage.md) has been measured. Many differences between methods
# are far smaller than a bracket.
#
# ## A cohort where the answer is known
#
# With real scans nobody knows the true network, so nobody can check that a method found it. Our
# simulator starts from a sparse network, varies it by site and person, and weakens twelve
# connections in patients. They are the twelve that HF-BrainGNN reports, around the
# [hippocampus](../book/glossary.md#hippocampus) and the
# [default mode network](../book/glossary.md#default-mode-network). **Finding them in simulated data
# is no evidence about MCI.** It shows only that a method can find what is there.

# %%
simulated = simulate_cohort(n_patients=1, n_controls=1)
truth, aal = simulated.truth, simulated.atlas
planted = pd.DataFrame(truth.edges, columns=["first", "second"]).assign(weight=-1.0)
n_true = np.count_nonzero(truth.network) // 2
print(f"{n_true} true connections, of which {len(planted)} differ")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show(
    plotting.brain_edges(planted, aal),
    "The simulator's planted connections on a transparent brain, seen from the side, behind and "
    "above. Dots are the 116 regions of the AAL atlas, coloured by our eight functional networks.",
)


# %% [markdown]
# The effect's size was fixed once, before either paper's method was run, so that correlation with
# logistic regression reaches an AUC between 0.75 and 0.85.
#
# ## Take-aways
#
# - A score means little until you know who was scored and what else sets the groups apart.
# - Simulated data test the method; ABIDE tests it on real noise; neither tests it on MCI.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """One of the two is perfect and the other zero, which is why neither means
    anything alone."""
    guess = np.bincount(people.labels).argmax()
    return float(guess == 1), float(guess == 0)


@Exercise
def exercise_2():
    """MMSE follows the diagnosis, as in a clinic, where it helps to make the
    diagnosis. A method that read it would need no scan."""
    means = null.groupby("group").mmse.mean()
    return means["control"] - means["patient"]


@Exercise
def exercise_3():
    """Every method in this book is this loop, with more inside it."""
    guesses = np.empty(100)
    for fold in range(5):
        test = np.arange(100) % 5 == fold
        means = [measure[~test & (y == k)].mean() for k in (0, 1)]
        guesses[test] = np.abs(measure[test, None] - means).argmin(axis=1)
    return np.mean(guesses == y)


# %% [markdown]
# **1.** A classifier names the larger group for everyone. What are its
# [sensitivity](../book/glossary.md#sensitivity) and [specificity](../book/glossary.md#specificity)
# on this cohort?

# %% tags=["exercise"]
answer = ..., ...  # sensitivity, specificity
exercise_1.check(answer)

# %% [markdown]
# **2.** With `effect=0`, the simulator's scans no longer depend on the diagnosis. By how many
# points is the patients' mean [MMSE](../book/glossary.md#MMSE) still below the controls'? Why must
# no method read it?

# %% tags=["exercise"]
null = simulate_cohort(50, 50, effect=0).participants  # has group and mmse
answer = ...
exercise_2.check(answer, within=0.06)

# %% [markdown]
# **3. Build.** Write the loop yourself. Person `i` is in fold `i % 5`. For each fold, find the mean
# of `measure` in the *other* folds' patients and controls, and give each test person the group
# whose mean is nearer. What is the accuracy?

# %% tags=["exercise"]
y = np.arange(100) % 2
measure = y + np.random.default_rng(0).normal(size=100)
answer = ...
exercise_3.check(answer)
