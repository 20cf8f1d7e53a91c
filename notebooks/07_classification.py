# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Classification
#
# **Does any of the six networks tell patients from controls?**
#
# You will run the paper's own protocol, nested leave-one-out, regenerate its Table 2, and then test
# its claims under k-fold cross-validation. *Assumes:*
# [Embedding and high-order networks](06_embedding.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import warnings

import numpy as np
from scipy import stats
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

from fcnlab import plotting
from fcnlab.classifiers.edge_svm import edge_svm
from fcnlab.evaluation import (
    nested_leave_one_out,
)
from fcnlab.evaluation.metrics import HEADINGS
from fcnlab.notebook import (
    Exercise,
    glue,
    note,
    reference,
    reported,
    show,
    show_beside_reference,
    show_claims,
    show_cohort,
    show_scores,
    start,
    stored,
)
from fcnlab.notebook.claims import claims_table, network_claims
from fcnlab.notebook.studies import NETWORK_METHODS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% jupyter={"source_hidden": true} tags=["remove-input", "tops-table-1"]
show_cohort(run.cohort, "Table 1: the cohort.")
if len(run.loo_cohort) < len(run.cohort):
    note(
        f"The quick profile runs leave-one-out on a random {len(run.loo_cohort)} of these people."
    )

# %% [markdown]
# ## The classifier
#
# Each edge is a feature, and there are far more of them than people. So a
# [t-test](../book/glossary.md#t-test) first compares patients with controls on each edge, and keeps
# those with $p < 0.01$: a difference that chance alone would reach in one edge of a hundred. Each
# is scaled to $[-1, 1]$, and a linear [SVM](../book/glossary.md#SVM) with $C = 1$ separates the
# groups (section 3.1.2).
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

# %% jupyter={"source_hidden": true}
figure, (left, right) = plotting.panels(2, height=2.8, width_ratios=[1.5, 1])
left.bar(
    range(50),
    -np.log10(p),
    color=[plotting.COLOURS[3] if each < 0.01 else "0.7" for each in p],
)
left.axhline(2, color="0.3", linestyle="--", linewidth=1)
left.set(title="The t-test keeps a few edges", xlabel="Edge", ylabel="−log₁₀ p")
two = features[1][:, np.argsort(p)[:2]]
DecisionBoundaryDisplay.from_estimator(
    SVC(kernel="linear").fit(two, labels),
    two,
    response_method="predict",
    cmap="coolwarm",
    alpha=0.2,
    ax=right,
)
right.scatter(*two.T, 22, labels, cmap="coolwarm")
right.set(title="The SVM draws a line", xlabel="Best edge", ylabel="Second best")
show(
    figure,
    "The classifier, on the invented people. Edges above the dashed line are kept. With two of them the SVM's boundary is a line; patients are red.",
)

# %% [markdown]
# ## The protocol
#
# [Leave-one-out](../book/glossary.md#leave-one-out) tests each person on a model fitted to everyone
# else. But we must also choose a setting, and that choice may not see the test person either. So it
# is made by a second leave-one-out among the others:
# [nested cross-validation](../book/glossary.md#nested-cross-validation).

# %% jupyter={"source_hidden": true} tags=["remove-input", "tops-fig-3"]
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
# All seven come from four counts: the patients who are found ($TP$) and missed
# ($FN$), and the controls who are cleared ($TN$) and wrongly called patients ($FP$).
#
# <a id="tops-eq-11"></a>
#
# $$\mathrm{ACC} = \frac{TP + TN}{TP + TN + FP + FN} \tag{11}$$
#
# <a id="tops-eq-12"></a>
#
# $$\mathrm{SEN} = \frac{TP}{TP + FN} \tag{12}$$
#
# <a id="tops-eq-13"></a>
#
# $$\mathrm{SPE} = \frac{TN}{TN + FP} \tag{13}$$
#
# <a id="tops-eq-14"></a>
#
# $$\mathrm{BAC} = \frac{\mathrm{SEN} + \mathrm{SPE}}{2} \tag{14}$$
#
# <a id="tops-eq-15"></a>
#
# $$\mathrm{PPV} = \frac{TP}{TP + FP} \tag{15}$$
#
# <a id="tops-eq-16"></a>
#
# $$\mathrm{NPV} = \frac{TN}{TN + FN} \tag{16}$$
#
# <a id="tops-eq-17"></a>
#
# $$F_1 = \frac{2\,TP}{2\,TP + FN + FP} \tag{17}$$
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

# %% jupyter={"source_hidden": true} tags=["remove-input", "tops-table-2"]
seven = tuple(metric for metric in HEADINGS if metric != "auc")
show_scores(result, "Table 2: six networks under nested leave-one-out.", seven)

# %% jupyter={"source_hidden": true} tags=["remove-input", "tops-fig-7"]
scores = result.metrics.query("metric != 'auc'")
scores = scores.assign(
    method=scores.method.map(result.label), metric=scores.metric.map(HEADINGS)
)
figure = plotting.intervals(scores, {"ACC": result.majority_rate, "BAC": 0.5})
for axis in figure.axes:
    axis.set(xlim=(-0.05, 1.05), xticks=[0, 0.5, 1], xticklabels=["0", ".5", "1"])
show(
    figure,
    "Fig. 7: the same scores, drawn. Dashed lines mark guessing the larger group.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
accuracy = result.metrics.query("metric == 'accuracy'").set_index("method").estimate
glue(
    """
    Here Ho-FCN_Tops has an accuracy of {tops}, and the highest is that of {leader},
    {leading}. The table has no brackets, because we know of no interval that holds
    under leave-one-out. A score there can lie far from the truth in either
    direction, and [a later chapter](08b_leave_one_out.ipynb) shows why. So read it
    as what the paper's protocol gives, and rank nothing by it.
    """,
    tops=f"{accuracy['ho-fcn-tops']:.3f}",
    leader=accuracy.idxmax(),
    leading=f"{accuracy.max():.3f}",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_beside_reference(result, "networks", reported.TOPS_ACCURACY)

# %% [markdown]
# Our text of the paper gives only that one accuracy from its Table 2.
#
# > **Departure from the paper.** The paper names neither the kernel, the scaling nor the kind of
# > t-test. If no edge passes, we keep the best one. Rows marked
# > [transductive](../book/glossary.md#transductive) fitted the shared topology on everyone's
# > signals, without labels.
#
# ## The same six under k-fold
#
# Under k-fold [cross-validation](../book/glossary.md#cross-validation) every step, the shared
# topology included, sees the training people alone, and scores have intervals.

# %%
k_fold = run.evaluate(NETWORK_METHODS)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(
    k_fold,
    "The six networks with every step inside the fold.",
    ("accuracy", "sensitivity", "specificity", "auc"),
)
show_beside_reference(k_fold, "networks-k-fold")

# %% [markdown]
# Two methods are compared on the same people, so much of the luck cancels in their *paired*
# difference. A claim is *supported* if the interval of that difference lies above zero, and
# *contradicted* if it lies below; [the claims chapter](17_claims.ipynb#The-rules) has the rules in
# full.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_claims(claims_table(network_claims(run)))

# %% [markdown]
# ## Other readings of the shared topology
#
# A method should not be judged on one reading of its paper. We take each λ as an absolute value.
# BrainNetClass, a toolbox of this field, takes it as a *ratio*: a share of the value that would
# leave a region unconnected. At one half, that keeps few edges, where the absolute value keeps
# nearly all. We also try the shared topology alone, with no embedding and no second SR.

# %%
readings = run.evaluate(run.readings())

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(
    readings,
    "Three readings, each choosing its lambdas inside the fold.",
    ("accuracy", "auc"),
)
show_beside_reference(readings, "readings")


# %% jupyter={"source_hidden": true} tags=["remove-input"]
record = reference("networks.json")
majority = record["controls"] / (record["controls"] + record["patients"])
glue(
    """
    ## What the reference run showed

    On real scans from ABIDE, Ho-FCN_Tops leads its five baselines under its own
    protocol, with an accuracy of {loo}. With every step inside five folds it has
    {folds}, where always naming the larger group has {majority}, and plain thinned
    correlation has {pc}. Reading λ as a ratio does not rescue it: {ratio}. The
    shared topology alone has {alone}.

    Here is a possible reason, which we did not test. The lasso and the embedding
    make a few strong edges out of many weak ones, and which edges survive changes
    from person to person. If a group difference is spread thinly over thousands of
    edges, as that of autism seems to be, little of it is left for a t-test that
    keeps one edge in a hundred.

    So this run gives no support to the method's claims, and one reason to distrust
    the protocol behind them. It does not refute them: MCI may be a sharper effect,
    on scans that suit the method better.
    """,
    loo=stored("networks", "ho-fcn-tops", "accuracy"),
    folds=stored("networks-k-fold", "ho-fcn-tops", "accuracy"),
    pc=stored("networks-k-fold", "pc", "accuracy"),
    ratio=stored("readings", "with each lambda as a ratio", "accuracy"),
    majority=majority,
    alone=stored("readings", "group SR alone", "accuracy"),
)


# %% jupyter={"source_hidden": true} tags=["remove-input"]
folds, loo = (
    reference(f"{name}.csv").query("metric == 'accuracy'")
    for name in ("networks-k-fold", "networks")
)
figure = plotting.intervals(folds.assign(metric="Accuracy"), {"Accuracy": majority})
axis = figure.axes[0]
axis.plot(loo.estimate, loo.method, "D", color=plotting.COLOURS[1])
figure.legend(
    axis.lines,
    ["Five folds", "Guessing the larger group", "Leave-one-out"],
    loc="outside upper right",
    ncols=3,
)
show(
    figure,
    "The reference run on ABIDE, with 95% intervals. The method that is first under the paper's protocol is last under five folds.",
)

# %% [markdown]
# ## Take-aways
#
# - Selection, scaling and tuning are all part of the fit, and all belong inside the loop.
# - Claim a difference between two methods only if its paired interval excludes zero.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """About half of those called patients would be healthy, although nine in ten
    were right in the study."""
    found, false_alarms = 0.1 * 0.8824, 0.9 * (1 - 0.8986)
    return found / (found + false_alarms)


@Exercise
def exercise_2():
    """A small share means no clear winner. A large one proves little, since these
    folds share nearly everyone and would agree on a lucky setting too."""
    return np.bincount(choices).max() / len(choices)


@Exercise
def exercise_3():
    """It needs only sums and sums of squares, which is why leaving a person out
    costs almost nothing."""
    ill, well = (features[1, labels == k, :3] for k in (1, 0))
    spread = np.sqrt((ill.var(axis=0, ddof=1) + well.var(axis=0, ddof=1)) / 12)
    return (ill.mean(axis=0) - well.mean(axis=0)) / spread


# %% [markdown]
# **1.** The paper reports a sensitivity of 0.8824 and a specificity of 0.8986. In a clinic where
# one person in ten has MCI, what would its PPV be?

# %% tags=["exercise"]
answer = ...
exercise_1.check(answer)

# %% [markdown]
# **2.** What share of the leave-one-out folds of `ho-fcn-tops` chose its commonest setting?

# %% tags=["exercise"]
choices = [fold["setting"] for fold in result.details["ho-fcn-tops"]]
answer = ...
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Write the t statistic: the patients' mean minus the controls', over
# $\sqrt{(s_1^2 + s_0^2) / n}$, for two groups of $n$ with the variances $s^2$. Give it for the
# first three edges of the second setting.


# %% tags=["exercise"]
def t_statistic(edges, y):
    return ...  # use ddof=1 in the variances


answer = t_statistic(features[1, :, :3], labels)
exercise_3.check(answer)
