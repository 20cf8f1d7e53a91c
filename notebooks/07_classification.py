# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Classification
#
# **Does any of the six networks tell patients from controls?**
#
# You will run the paper's own protocol, nested leave-one-out, and regenerate its Table 2.
# *Assumes:* {doc}`06_embedding`; the t-test. *Time:* 20 minutes.

# %% tags=["hide-input"]
import warnings

import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from fcnlab import plotting
from fcnlab.classifiers.edge_svm import edge_svm
from fcnlab.evaluation import (
    format_interval,
    nested_leave_one_out,
    paired_differences,
)
from fcnlab.evaluation.results import HEADINGS
from fcnlab.notebook import (
    glue,
    note,
    reported,
    show,
    show_beside_reference,
    show_scores,
    show_table,
    start,
)
from fcnlab.studies import NETWORK_METHODS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% tags=["remove-input"]
show_table(
    run.cohort_table(), "Table 1: the cohort. Counts, or mean ± standard deviation."
)
if len(run.loo_cohort) < len(run.cohort):
    note(
        f"The quick profile runs leave-one-out on a random {len(run.loo_cohort)} of these people."
    )

# %% [markdown]
# ## The classifier
#
# Each edge is a feature, and there are far more of them than people. So a t-test first compares
# patients with controls on each edge, and keeps those with $p < 0.01$: a difference that chance
# alone would reach in one edge of a hundred. Each is scaled to $[-1, 1]$, and a linear {term}`SVM`
# with $C = 1$ separates the groups (section 3.1.2).
#
# The network has knobs too, such as $\lambda_1$ and $\lambda_2$. We call one choice of them a
# *setting*, and each setting gives other features. Here are 24 invented people with 50 edges under
# two settings. Only the second setting carries a group difference, in three edges.

# %%
rng = np.random.default_rng(seed)
labels = np.arange(24) % 2
features = rng.normal(size=(2, 24, 50))  # (settings, people, edges)
features[1, :, :3] += 2 * labels[:, None]

p = stats.ttest_ind(features[1, labels == 1], features[1, labels == 0]).pvalue
selector = edge_svm().fit(features[1], labels)[0]
assert (selector.get_support() == (p < 0.01)).all()
print("edges kept:", np.flatnonzero(p < 0.01))

# %% [markdown]
# ## The protocol
#
# {term}`Leave-one-out <leave-one-out>` tests each person on a model fitted to everyone else. But we
# must also choose a setting, and that choice may not see the test person either. So it is made by a
# second leave-one-out among the others: {term}`nested cross-validation`.

# %% tags=["remove-input"]
lanes = {
    "Outer loop: for each person i": [
        ("Set i aside", "n − 1 people\nremain"),
        ("Choose a setting", "by the inner loop,\nwithout i"),
        ("Fit", "t-test, scaling, SVM\non all n − 1"),
        ("Predict i", "the only prediction\nthat is reported"),
    ],
    "Inner loop: for each setting and each remaining person j": [
        ("Set j aside", "n − 2 people\nremain"),
        ("Fit", "t-test, scaling, SVM\non all n − 2"),
        ("Predict j", "count the errors\nover all j"),
        ("Fewest errors", "ties go to the\nstronger penalty"),
    ],
}
show(
    plotting.flow(lanes), "Nested leave-one-out. Our drawing of the paper's Fig. 3."
)

# %% [markdown]
# For the first person, in plain scikit-learn:


# %%
def inner_accuracy(edges):
    guesses = cross_val_predict(edge_svm(), edges[1:], labels[1:], cv=LeaveOneOut())
    return np.mean(guesses == labels[1:])


with warnings.catch_warnings(action="ignore"):  # often no edge passes
    chosen = np.argmax([inner_accuracy(edges) for edges in features])
    nested = nested_leave_one_out(features, labels)
model = edge_svm().fit(features[chosen, 1:], labels[1:])
score = model.decision_function(features[chosen, :1])

assert nested.setting[0] == chosen
np.testing.assert_allclose(nested.score[0], score, atol=0.01)

# %% [markdown]
# For the paper's 137 people and 49 settings that loop makes $137 \times 136 \times 49$ fits, nearly
# a million. `nested_leave_one_out` gets the same predictions with far less work. Leaving out $i$
# then $j$ is the same as $j$ then $i$; the t-test follows from running sums; each SVM starts from
# its neighbours' solutions; and a setting that can no longer win is dropped.
#
# ## The metrics
#
# All seven come from four counts (Eqs. 11 to 17): the patients who are found ($TP$) and missed
# ($FN$), and the controls who are cleared ($TN$) and wrongly called patients ($FP$).
#
# $$\mathrm{ACC} = \frac{TP + TN}{n}, \quad \mathrm{SEN} = \frac{TP}{TP + FN}, \quad
# \mathrm{SPE} = \frac{TN}{TN + FP}, \quad \mathrm{BAC} = \frac{\mathrm{SEN} + \mathrm{SPE}}{2},$$
#
# $$\mathrm{PPV} = \frac{TP}{TP + FP}, \quad \mathrm{NPV} = \frac{TN}{TN + FN}, \quad
# F_1 = \frac{2\,TP}{2\,TP + FN + FP}.$$
#
# Balanced accuracy (BAC) gives both groups equal weight. The predictive values (PPV and NPV) say
# how often a verdict of patient, or of control, is right. They depend on the share of patients, so
# they do not carry over from a study to a clinic.

# %%
result = run.evaluate(NETWORK_METHODS, cv="loo")

rows = result.predictions.query("method == 'ho-fcn-tops'")
tn, fp, fn, tp = np.bincount(2 * rows.label + rows.predicted, minlength=4)
assert np.isclose(
    result.score("ho-fcn-tops", "f1").estimate, 2 * tp / (2 * tp + fn + fp)
)

# %% [markdown]
# ## Table 2

# %% tags=["remove-input"]
seven = tuple(metric for metric in HEADINGS if metric != "auc")
show_scores(result, "Table 2: six networks under nested leave-one-out.", seven)

# %% tags=["remove-input"]
scores = result.metrics.query("metric != 'auc'")
scores = scores.assign(
    method=scores.method.map(result.label), metric=scores.metric.map(HEADINGS)
)
show(
    plotting.intervals(scores, {"ACC": result.majority_rate, "BAC": 0.5}),
    "The same scores with their 95% intervals, in place of the paper's Fig. 7. Dashed lines mark guessing the larger group.",
)

# %% tags=["remove-cell"]
accuracy = result.metrics.query("metric == 'accuracy'").set_index("method").estimate
against = (
    paired_differences(result.predictions, "accuracy")
    .query("method == 'ho-fcn-tops'")
    .set_index("other")
)
glue(
    tops=format_interval(result.score("ho-fcn-tops", "accuracy")),
    leader=accuracy.idxmax(),
    leading=f"{accuracy.max():.3f}",
    ahead=int((against.low > 0).sum()),
    behind=int((against.high < 0).sum()),
    against_cope=format_interval(against.loc["ho-fcn-cope"], signed=True),
)

# %% [markdown]
# In this run Ho-FCN_Tops has an accuracy of {glue:text}`tops`, and the highest is that of
# {glue:text}`leader`, {glue:text}`leading`. Compared person by person, Ho-FCN_Tops is clearly ahead
# of {glue:text}`ahead` of the other five and clearly behind {glue:text}`behind`, where "clearly"
# means that the 95% interval of the difference excludes zero. Its difference from `ho-fcn-cope`,
# which lacks only the shared topology, is {glue:text}`against_cope`.

# %% tags=["remove-input"]
show_beside_reference(result, "networks", reported.TOPS_ACCURACY)

# %% [markdown]
# Our text of the paper gives only that one accuracy from its Table 2.
#
# ```{admonition} Departure from the paper
# The paper names neither the kernel, the scaling nor the kind of t-test. If no edge passes, we keep
# the best one. Rows marked {term}`transductive` fitted the shared topology on everyone's signals,
# without labels; {doc}`08_sensitivity` has the score without that.
# ```
#
# ## Take-aways
#
# - Selection, scaling and tuning are all part of the fit, and all belong inside the loop.
# - Claim a difference between two methods only if its paired interval excludes zero.
#
# ## Exercises
#
# **1.** The paper reports 122 of 137 correct. How wide is the 95% interval of that accuracy?

# %% tags=["solution"]
low, high = stats.binomtest(122, 137).proportion_ci()
print(f"{122 / 137:.3f}, from {low:.3f} to {high:.3f}")

# %% [markdown]
# **2.** If one setting were clearly the best, nearly every outer fold would choose it. Do they?

# %% tags=["solution"]
choices = {
    name: pd.Series([fold["setting"] for fold in folds])
    for name, folds in result.details.items()
}
agreement = {
    name: picks.value_counts(normalize=True).max()
    for name, picks in choices.items()
}
figure, axis = plotting.panels(height=2.2)
sns.barplot(agreement, orient="h", ax=axis)
axis.set(
    xlabel="Share of outer folds that chose the commonest setting", xlim=(0, 1)
)
show(
    figure,
    "How stable each method's choice of setting is. A short bar means no clear winner. A long one proves little, since outer folds share nearly everyone and would agree on a lucky setting too.",
)
