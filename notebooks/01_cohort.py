# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The question and the cohort
#
# **Can a few minutes of resting brain activity tell a patient from a control?**
#
# You will meet the people behind every number in this book, and learn what score a method must beat
# before it has shown anything. *Assumes:* Python and NumPy. *Time:* 15 minutes.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns

from fcnlab import plotting
from fcnlab.data import flat_regions, simulate_cohort
from fcnlab.notebook import glue, note, show, show_scores, show_table, start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The task
#
# {term}`MCI` is a loss of memory or thinking that can be measured but still leaves daily life
# intact. It often comes before Alzheimer's disease, so there is good reason to detect it early.
# Both of our papers try to do so from resting-state fMRI, in which a person lies still while the
# scanner takes a picture of the whole brain every two or three seconds.
#
# The brain is never idle. Even at rest its activity rises and falls over tens of seconds, and some
# distant parts do so in step. The hope is that disease changes *which* parts keep step, before
# anything shows on a picture of the anatomy.
#
# The papers share a plan. Cut the brain into {term}`regions <region>`, estimate which regions work
# together, and hand that network to a classifier. Ho-FCN_Tops {cite:p}`zhang2024` puts its effort
# into the network and keeps the classifier plain. {doc}`HF-BrainGNN <../bibliography>` keeps the
# network plain and puts its effort into the classifier.
#
# The field uses the word *network* for three things: a matrix of connections between regions, a
# {term}`functional network` (a set of regions that tend to work together), and a neural network
# that classifies. Unqualified, it means the first, except in the chapters on HF-BrainGNN, where it
# is usually the third.
#
# ## The people
#
# Both papers use {term}`ADNI`, which may not be passed on. This book therefore runs on a simulated
# cohort, on the open {term}`ABIDE` autism study, or on {doc}`your own scans <../your_cohort>`.
# The line at the top of each page says which. In every case a cohort is three things in the same
# order: scans, labels and a table of participants.
#
# ```{admonition} Reading the code
# :class: tip
# Every page starts by making `run`, which holds the cohort (`run.cohort`) and how much work to
# spend on it (the {term}`profile`). Where we compute something by hand, a line with `assert` checks
# it against the library: no output means that the two agree. Numbers in **bold** in the text were
# computed for this build.
# ```

# %%
people = run.cohort
print(people, "on", people.atlas)
if people.has_signals:
    print("median time points:", np.median([len(scan) for scan in people.series]))

# %% tags=["remove-input"]
show_table(
    run.cohort_table(),
    "The cohort, in the form of Ho-FCN_Tops' Table 1 and HF-BrainGNN's Table 2. "
    "Values are counts, or mean ± standard deviation among those who have one.",
)

# %% tags=["remove-cell"]
with_flat = sum(flat_regions(scan).any() for scan in people.series)
glue(
    majority=f"{np.bincount(people.labels).max() / len(people):.1%}",
    with_flat=with_flat,
    excluded=len(people.exclusions),
)

# %% [markdown]
# Read the table for differences other than the diagnosis. If patients are older, or move more in
# the scanner {cite:p}`power2012`, a classifier can score well by noticing that. It can also score
# {glue:text}`majority` here by always naming the larger group, so that is the accuracy to beat, not
# 50%.
#
# Scans are rarely perfect. A region outside the scanner's field of view is flat; the number of
# people here with such a region is {glue:text}`with_flat`. We keep them and treat the region as
# unconnected, unless more than half of their regions are flat. People or scans left out for any
# reason: {glue:text}`excluded`.

# %% tags=["remove-input"]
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
# was trained on. So it is judged on others. In 5-fold {term}`cross-validation` we deal the people
# into five {term}`folds <fold>`, train on four, give each person of the fifth a score, and rotate.
# Here is the plainest method of this book: correlations between regions, fed to a linear model
# called {term}`ridge`.

# %%
result = run.evaluate(["ridge"])
held_out = result.predictions.query("repeat == 0")  # one score for each person

# %% tags=["hide-input"]
figure, axis = plotting.panels(height=2.6)
groups = {
    name: held_out.score[held_out.label == label]
    for label, name in enumerate(["controls", "patients"])
}
sns.kdeplot(groups, fill=True, ax=axis)
axis.axvline(0, color="0.3", linestyle="--", linewidth=1)
axis.set(xlabel="Score from a model that never saw this person", ylabel="Density")
show(
    figure,
    "The held-out scores of a linear model, smoothed. People to the right of the dashed line are called patients.",
)

# %% [markdown]
# Every metric is a summary of that picture. *Accuracy* (ACC) is the share of people on the correct
# side of the line; {term}`sensitivity` (SEN) and {term}`specificity` (SPE) are that share among
# patients and among controls. The {term}`AUC` ignores the line: it is the chance that a random
# patient scores higher than a random control.

# %%
patients, controls = (
    held_out.score[held_out.label == k].to_numpy() for k in (1, 0)
)
print(f"AUC of these scores: {np.mean(patients[:, None] > controls):.3f}")

# %% tags=["remove-input"]
show_scores(
    result, "A first result.", ("accuracy", "sensitivity", "specificity", "auc")
)

# %% [markdown]
# Look at the brackets as much as at the scores. They show how far a score could move if the same
# models met other test people. A whole new study would move it further, and many differences
# between methods are smaller than either.
#
# ## A cohort where the answer is known
#
# With real scans nobody knows the true network, so nobody can check that a method found it. Our
# simulator starts from a sparse network, varies it by site and person, and weakens twelve
# connections in patients. They are the twelve that HF-BrainGNN reports, around the
# {term}`hippocampus` and the {term}`default mode network`. **Finding them in simulated data is no
# evidence about MCI.** It shows only that a method can find what is there.

# %%
simulated = simulate_cohort(n_patients=1, n_controls=1)
truth, aal = simulated.truth, simulated.atlas
planted = pd.DataFrame(truth.edges, columns=["first", "second"]).assign(weight=-1.0)
n_true = np.count_nonzero(truth.network) // 2
print(f"{n_true} true connections, of which {len(planted)} differ")

# %% tags=["remove-input"]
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
#
# **1.** A classifier names the larger group for everyone. What are its {term}`sensitivity` and
# {term}`specificity` on this cohort?

# %% tags=["solution"]
guess = np.full(len(people), np.bincount(people.labels).argmax())
print("sensitivity:", np.mean(guess[people.labels == 1] == 1))
print("specificity:", np.mean(guess[people.labels == 0] == 0))

# %% [markdown]
# **2.** Simulate 200 people with `effect=0`. Their scans no longer depend on the diagnosis. Does
# their {term}`MMSE`? Why must no method be allowed to read it?

# %% tags=["solution"]
null = simulate_cohort(100, 100, effect=0).participants
figure, axis = plotting.panels(height=2.4)
sns.histplot(null, x="mmse", hue="group", discrete=True, multiple="dodge", ax=axis)
axis.set(xlabel="MMSE", ylabel="People")
show(
    figure,
    "MMSE in simulated patients and controls. It follows the diagnosis, as in a clinic, where it helps to make the diagnosis.",
)
