# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your project
#
# **Can you invent a method, and find out honestly whether it works?**
#
# You will take one idea from a hunch to a report, in the order that keeps you from fooling
# yourself. Then you will replace our idea with your own. *Assumes:*
# [What to use instead](16c_instead.ipynb) and [How to fool yourself](15_fooling.ipynb). *Time:* an
# afternoon.

# %% jupyter={"source_hidden": true}
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fcnlab import plotting
from fcnlab.evaluation import format_interval, paired_differences, shuffle_labels
from fcnlab.networks import Correlation
from fcnlab.notebook import Exercise, glue, show, show_scores, start
from fcnlab.notebook.verdicts import judge
from fcnlab.report import write_report

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## 1. Lock some people away
#
# You are about to try things and keep what works, and each try spends a little of the test. So
# first set half of the people aside, and do not look at them until step 5.

# %%
everyone = run.sample(240)
halves = train_test_split(
    range(len(everyone)), test_size=0.5, stratify=everyone.labels, random_state=seed
)
workshop, vault = (everyone.subset(half, "in the other half") for half in halves)


# %% [markdown]
# ## 2. Say what you expect
#
# Write it down before any run, with its rival and its measure. Ours:
#
# > **Our claim.** A disease weakens whole regions, so each region's mean absolute correlation
# > should say as much as all the edges, with less noise. In the vault, its AUC will be above that
# > of `ridge`.
#
# ## 3. Build it
#
# A method is a scikit-learn pipeline, from signals to a diagnosis. Anything that is learned from
# people goes inside it, so that each fold learns it anew.


# %%
def strengths(matrices):  # (people, regions, regions) to (people, regions)
    return np.abs(matrices).mean(axis=2)


mine = make_pipeline(
    Correlation(),
    FunctionTransformer(strengths),
    StandardScaler(),
    LogisticRegression(C=0.1),
)

# %% jupyter={"source_hidden": true}
values = strengths(Correlation().transform(workshop.series)).mean(axis=0)
show(
    plotting.brain_values(
        {"": values}, workshop.atlas, "Mean absolute correlation"
    ),
    "Our method's features, averaged over the workshop's people: one number for each region.",
)


# %% [markdown]
# ## 4. Try to break it
#
# In the workshop, try whatever you like. Then shuffle the labels a few times: if the method still
# works, it leaks.


# %%
def auc(people):
    return run.evaluate({"mine": mine}, "1x5", people).score("mine").estimate


enough = np.bincount(workshop.labels).min() >= 7  # for five folds
tried = workshop if enough else everyone
true, shuffled = auc(tried), [auc(shuffle_labels(tried, k)) for k in range(10)]

# %% jupyter={"source_hidden": true}
show(
    plotting.against_shuffles(true, np.array(shuffled), "AUC in the workshop"),
    "The shuffles should lie around 0.5. The true score is only a hint, if you have tried several ideas on these people.",
)

# %% [markdown]
# ## 5. Open the vault, once
#
# Fit on the workshop and score the vault, with the rival beside you. The vault's people come from
# the same cohort, so this tests the idea and not how it travels. Whatever comes out is the result.

# %%
methods = {"mine": mine, "ridge": "ridge"}
if enough:
    result = run.evaluate(methods, cohort=workshop, test=vault, permutations=199)
else:  # a cohort too small to halve allows one idea, cross-validated
    result = run.evaluate(methods)
lead = paired_differences(result.predictions).query("method == 'mine'").iloc[0]

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(result, "The one test of our claim.", ("balanced_accuracy", "auc"))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Our lead over ridge in AUC is {lead}, so the claim is {verdict}. If that
    disappoints, the honest next step is new people, and not a second idea on the
    same vault.

    ## 6. Write it up

    Save the run, and `fcnlab report` turns it into one page: who took part, the
    scores beside a no-scan model that it adds itself, the edges that differ, and a
    Methods paragraph. In Python that is `write_report`. Use a folder of your own in
    place of this temporary one, and open its `report/index.html`.
    """,
    lead=format_interval(lead, signed=True),
    verdict=judge(lead.low, lead.high, 0),
)

# %%
with tempfile.TemporaryDirectory() as folder:
    result.save(folder)
    print(*(file.name for file in write_report(Path(folder))), sep=", ")


# %% [markdown]
# The page cannot know four things, so add them yourself: the claim as you first wrote it; how many
# ideas you tried in the workshop; the result, in words that say no more than its interval; and whom
# it is about. Simulated people and autism are not MCI.
#
# ## Your turn
#
# Change `seed` for a fresh split, write a new claim, and replace `strengths`. A new split of the
# same people is only practice, once you have seen their results. Some ideas, from easy to hard:
#
# - Average the edges within and between the [functional networks](../book/glossary.md#functional-network).
# - Keep only the edges between a region and its twin in the other hemisphere.
# - Cut each scan into windows, and use how much each edge *varies*.
# - Feed the [tangent embedding](../book/glossary.md#tangent-embedding) to [your own graph network](18_recipes.ipynb).
#
# ## Take-aways
#
# - Fix the claim, the rival and the test people before the first run.
# - A clear negative result, reported in full, is a finished project.

# %% [markdown]
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """That is why the vault is opened once, and why the number of tries belongs in
    the report."""
    return 1 - 0.95**20


@Exercise
def exercise_2():
    """On AAL that leaves 36 different numbers out of 6,670. Flatten them, and put
    the function in place of strengths."""
    average = member / member.sum(axis=0)
    return average.T @ person @ average


# %% [markdown]
# **1.** You try 20 useless ideas, each with a 5% chance of passing its test. What is the chance
# that at least one passes?

# %% tags=["exercise"]
answer = ...
exercise_1.check(answer)


# %% [markdown]
# **2. Build.** Write the first idea. With `member`, a matrix with a row for each region and a 1 in
# its network's column, turn each person's correlations into the mean of each block. Apply it to the
# one person below.


# %% tags=["exercise"]
def block_means(matrices, member):
    return ...  # (people, networks, networks)


member = np.array([[1, 0], [1, 0], [0, 1]])
person = np.array([[[1, 0.6, 0.2], [0.6, 1, 0.0], [0.2, 0.0, 1]]])
answer = block_means(person, member)
exercise_2.check(answer)
