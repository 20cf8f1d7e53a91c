# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Confounds and harmonisation
#
# **Has the model learned the disease, or who tends to have it?**
#
# You will see a classifier score well on a disease that does not exist, and find that the usual
# cure, adjusting the features, can make matters worse. You will then build a score that such a
# classifier cannot earn. *Assumes:*
# [Combining the two, and crossing sites](16_combining.ipynb). *Time:* 30 minutes.

# %% jupyter={"source_hidden": true}
from dataclasses import replace

import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from fcnlab import plotting
from fcnlab.classifiers.adjustment import Adjustment
from fcnlab.data import simulate_cohort
from fcnlab.errors import InputError
from fcnlab.evaluation import compute_metrics, format_interval
from fcnlab.notebook import (
    Exercise,
    glue,
    note,
    show,
    show_cohort,
    show_scores,
    start,
    stored,
)

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## A third thing
#
# A [confound](../book/glossary.md#confound) differs between the groups and also changes the scan.
# Suppose that patients are older, and that one connection weakens with age in everyone. That
# connection then differs between the groups, although the disease never touched it.
#
# The usual cure is to *adjust* for age: fit a line to the edge against age, and keep what the line
# leaves over, which is called the *residual*. We try it on 400 invented people.

# %%
rng = np.random.default_rng(seed)
ill = np.arange(400) % 2
age = rng.normal(68 + 7 * ill, 5)
edge = 0.5 - 0.02 * (age - 70) + rng.normal(0, 0.05, 400)


def residual(values):
    line = np.polyfit(age, values, 1)  # no diagnosis goes in
    return values - np.polyval(line, age) + values.mean()


table = pd.DataFrame({"age": age})
library = Adjustment(["age"]).fit_transform(edge[:, None], participants=table)
np.testing.assert_allclose(residual(edge), library[:, 0], atol=0.005)


# %% jupyter={"source_hidden": true}
def against_age(before, after):
    figure, axes = plotting.panels(2, height=2.8, sharey=True)
    for axis, values in zip(axes, (before, after), strict=True):
        for label, name in enumerate(["controls", "patients"]):
            own, colour = ill == label, plotting.COLOURS[3 * label]
            axis.plot(
                age[own], values[own], ".", color=colour, alpha=0.5, label=name
            )
            axis.axhline(values[own].mean(), color=colour)
    axes[0].set(title="As measured", xlabel="Age", ylabel="One edge")
    axes[1].set(title="Adjusted for age", xlabel="Age")
    axes[0].legend()
    return figure


show(
    against_age(edge, residual(edge)),
    "Invented people. The lines are the groups' means, which differ only because the patients are older.",
)

# %% [markdown]
# Here it works, and the groups' means meet. With `adjust=`, the library does this for every feature
# inside each [fold](../book/glossary.md#fold): it fits the line to the training people, and
# subtracts it from the test people too. For a site, the "line" is one mean for each site, and
# adjusting for it is called *harmonisation*. [From a score to a finding](../docs/findings.md)
# describes two small rescalings, which explain the tolerance above.
#
# ## Adjusting can write the confound in
#
# The networks of this book are sparse, so most of their edges are exactly zero in most people. Take
# thirty such edges that are pure noise, and have nothing to do with age or with the diagnosis. A
# line fitted to noise is never exactly flat. So when we subtract it from a zero, what is left is
# that person's age, times a small number.

# %%
sparse = rng.normal(0, 0.05, (400, 30)) * (rng.random((400, 30)) < 0.1)
cleaned = np.column_stack([residual(values) for values in sparse.T])


def forest_scores(features):
    forest = RandomForestClassifier(50, min_samples_leaf=5, random_state=seed)
    return cross_val_predict(forest, features, ill, method="predict_proba")[:, 1]


before, after = forest_scores(sparse), forest_scores(cleaned)

# %% jupyter={"source_hidden": true}
steepest = np.ptp(cleaned - sparse, axis=0).argmax()
figure = against_age(sparse[:, steepest], cleaned[:, steepest])
figure.axes[0].set(ylim=(-0.02, 0.02))
show(
    figure,
    "The edge of noise that adjusting changed most, seen close to zero. Its zeros now lie on a sloping line, from which a person's age can be read exactly.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    A random forest has an AUC of {before} on the noise as it was, and of {after}
    once the noise has been adjusted for age. The cure has created a finding. This
    is called *confound leakage*
    ([Hamdan et al. 2023](../book/bibliography.md#Hamdan-2023)). Adjusting can also
    do too little: it removes each site's mean, but leaves the way in which edges
    vary together at that site, and a model that is not linear can use that.

    ## Control the confound in the score

    Since we cannot be sure of what a model reads, we change what it is rewarded
    for. The [AUC](../book/glossary.md#AUC) is the share of pairs of a patient and a
    control in which the patient scores higher. If the patients and controls in
    those pairs were alike in age, knowing someone's age would win no more pairs
    than it lost.
    """,
    before=roc_auc_score(ill, before),
    after=roc_auc_score(ill, after),
)

# %% [markdown]
# Weights can make them alike. Fit a logistic regression of the diagnosis on the covariates, which
# gives each person's probability $p$ of being a patient. Then weigh a patient by $1 - p$ and a
# control by $p$, so that whoever could have been in either group counts most. These are *overlap
# weights* ([Li et al. 2018](../book/bibliography.md#Li-2018)), and the
# [matched AUC](../book/glossary.md#matched-AUC) counts each pair by their product:
#
# $$\frac{\sum_{i,j} w_i w_j \, [s_i > s_j]}{\sum_{i,j} w_i w_j},$$
#
# where $i$ runs over the patients, $j$ over the controls, and $s$ is the model's score.

# %%
terms = np.c_[age - 70, (age - 70) ** 2]
p = LogisticRegression(C=1000).fit(terms, ill).predict_proba(terms)[:, 1]
weight = np.where(ill == 1, 1 - p, p)

wins = (1 + np.sign(after[ill == 1, None] - after[ill == 0])) / 2  # a tie is a half
matched = np.average(wins, weights=np.outer(weight[ill == 1], weight[ill == 0]))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
rows = pd.DataFrame({"label": ill, "score": after, "weight": weight}).assign(
    method="forest", repeat=0, fold=0, participant_id=range(400), predicted=0
)
library = compute_metrics(rows).set_index("metric").loc["matched_auc"]
assert np.isclose(matched, library.estimate)

figure, axes = plotting.panels(2, height=2.6, sharey=True)
for axis, (title, weights) in zip(
    axes, {"As recruited": np.ones(400), "Weighted": weight}.items(), strict=True
):
    for label, name in enumerate(["controls", "patients"]):
        own, colour = ill == label, plotting.COLOURS[3 * label]
        sns.kdeplot(
            x=age[own], weights=weights[own], color=colour, label=name, ax=axis
        )
    axis.set(title=title, xlabel="Age", yticks=[])
axes[0].legend()
show(figure, "The ages of the invented people, without and with overlap weights.")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The forest's matched AUC is {matched}, where its AUC was {after}. The price is
    precision: old patients and young controls now count for little, so the 400
    people are worth an *effective* {people}.

    The weights use the test people's diagnoses, but only to count pairs. No model
    of the scans ever sees them, so nothing can leak. The library fits a small
    spline for each number, in case a covariate acts along a curve, and takes its
    pairs within each fold. It can match only what was recorded, however. A confound
    that is not in the table is untouched.

    ## On this cohort

    First ask how the groups differ. Then compare each method's AUC with its matched
    AUC, which every run reports if it has covariates.
    """,
    matched=matched,
    after=roc_auc_score(ill, after),
    people=int(library.people),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_cohort(run.cohort, "The groups of this cohort.")

# %%
plain = run.evaluate(run.possible(["confounds", "ridge"]))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(plain, "Ridge, and the covariates alone if there are any.", ("auc",))

# %% [markdown]
# The `confounds` model reads nothing but the covariates, so its matched AUC should be near 0.5
# whatever its AUC is. For ridge, the gap between the two columns is the part of its score that the
# covariates could explain.
#
# ## A disease that is really a scanner
#
# Site is the commonest confound, since patients are often scanned at a clinic and controls
# elsewhere. Take simulated people who have no disease at all, and call 80% of one site patients, but
# only 20% of the others.

# %%
healthy = simulate_cohort(effect=0, seed=seed)
at_clinic = (healthy.participants.site == "A").to_numpy()
called_ill = rng.random(len(healthy)) < np.where(at_clinic, 0.8, 0.2)
fake = replace(healthy, labels=called_ill.astype(int))

fooled = run.evaluate(["ridge", "svm"], "1x5", fake)

# %% jupyter={"source_hidden": true}
rows = fooled.metrics[fooled.metrics.metric.isin(["auc", "matched_auc"])]
names = {"auc": "AUC", "matched_auc": "Matched AUC"}
show(
    plotting.intervals(
        rows.assign(metric=rows.metric.map(names)),
        dict.fromkeys(names.values(), 0.5),
    ),
    "Simulated people whose diagnosis only follows their site, with 95% intervals. The dashed line is chance.",
)

# %% [markdown]
# Cross-validation rewards a model that recognises the site, because every fold has the same
# scanners. The matched AUC does not. But it needs both groups at some site. If all patients come from the clinic, then no weights
# can make the groups alike, and no analysis can tell a disease from a scanner. So there is no
# matched AUC, and the library refuses to adjust.

# %%
hopeless = replace(healthy, labels=at_clinic.astype(int))
try:
    run.evaluate(["ridge"], "1x5", hopeless, adjust=["site"])
except InputError as refusal:
    note(str(refusal))

# %% [markdown]
# ## What a confounded design costs
#
# Adjusting is still worth trying, because a model that cannot lean on the confound has to look for
# the disease. An adjusted run is judged by its matched AUC alone. To see what a lopsided design
# does to a real effect, we let the simulator's patients gather more and more at one of two invented
# sites, which differ in nothing else.

# %%
people, curve = simulate_cohort(), {}
draws = np.random.default_rng(seed).random(len(people))
for share in (0.5, 0.65, 0.8, 0.9):
    at_clinic = np.where(draws < share, people.labels, 1 - people.labels)
    table = people.participants.assign(site=np.where(at_clinic, "clinic", "campus"))
    study = replace(people, participants=table)
    result = run.evaluate(["ridge"], "1x5", study, adjust=["site"])
    curve[share] = result.score("ridge")

# %% jupyter={"source_hidden": true}
scores = pd.DataFrame(curve).T
figure, axis = plotting.panels(height=2.8)
axis.plot(scores.index, scores.estimate, "o-")
axis.fill_between(scores.index, scores.low, scores.high, alpha=0.15)
axis.axhline(0.5, color="0.4", linestyle=":", linewidth=1)
axis.set(
    xlabel="Share of patients at the clinic, and of controls at the campus",
    ylabel="Matched AUC",
)
show(
    figure,
    "Ridge on a real effect in simulated people, adjusted for site, with 95% intervals.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    With balanced sites the matched AUC is {balanced}. With nine patients in ten at
    one site it is {lopsided}. Fewer people have a counterpart in the other group,
    so the interval widens. The adjustment also never sees a diagnosis, so it takes
    part of the disease's effect for the clinic's, and removes it.

    That last loss can be avoided without a leak. Fit each feature on the covariates
    *and* the diagnosis in the training people, and then subtract only the
    covariates' terms. A test person's label is never needed, since their diagnosis
    term stays in. ComBat
    ([Johnson et al. 2007](../book/bibliography.md#Johnson-2007)) can protect a
    variable in this spirit, but it leaks if it is given the test people's labels
    too. The library keeps to the simpler form, and the second exercise builds the
    other.

    Choose the covariates with care in either case. If the disease itself changes
    one, as it does a memory score, then adjusting for it or matching on it removes
    the disease.
    """,
    balanced=format_interval(scores.iloc[0]),
    lopsided=format_interval(scores.iloc[-1]),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    ## What the reference run showed

    At NYU, age, sex and head motion alone identify autism with an AUC of
    {confounds}, and as they should, they have a matched AUC of only
    {confounds_matched}. Matching takes ridge from {ridge} to {ridge_matched}, and
    the tangent embedding from {tangent} to {tangent_matched}. With the features
    adjusted as well, their matched AUCs are {ridge_adjusted} and
    {tangent_adjusted}. So those three covariates probably flatter both methods a
    little, but the scans hold something about autism beyond them.
    """,
    **{name: stored("beyond", name) for name in ("confounds", "ridge", "tangent")},
    **{
        f"{name}_matched": stored("beyond", name, "matched_auc")
        for name in ("confounds", "ridge", "tangent")
    },
    ridge_adjusted=stored("adjusted", "ridge", "matched_auc"),
    tangent_adjusted=stored("adjusted", "tangent", "matched_auc"),
)


# %% [markdown]
# ## Take-aways
#
# - Adjusting the features does not prove that a confound is gone, and it can even write one in.
# - Report the matched AUC beside the AUC, with the effective number of people that it rests on.
# - Nothing can rescue a study whose groups do not overlap, so recruit both groups at every site.

# %% [markdown]
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """A part of the true effect goes with age, and is removed with it."""
    return residual(real)[ill == 1].mean() - residual(real)[ill == 0].mean()


@Exercise
def exercise_2():
    """With the diagnosis in the fit, the slope is that of age within each group.
    So the whole effect, about -0.1, is left between the test people's groups."""

    def protect(train, test):
        terms = np.c_[train.age, train.ill, np.ones(len(train))]
        slope = np.linalg.lstsq(terms, train.edge)[0][0]
        return test.edge - slope * test.age

    left = protect(train, test)
    return left[ill[300:] == 1].mean() - left[ill[300:] == 0].mean()


@Exercise
def exercise_3():
    """The 20 patients at the campus now weigh as much as the 80 at the clinic, so
    the 100 patients are worth far fewer."""
    w = np.repeat([1 - 0.8, 1 - 0.2], [80, 20])
    return w.sum() ** 2 / (w**2).sum()


# %% [markdown]
# **1.** In the first example, let the disease also lower the edge by 0.1. How much of that
# difference between the groups is left after adjusting for age?

# %% tags=["exercise"]
real = edge - 0.1 * ill
answer = ...  # patients' mean residual minus controls'
exercise_1.check(answer)


# %% [markdown]
# **2. Build.** Protect that effect. Fit the edge on age and diagnosis together in the training
# people, and subtract only age's term from the test people, whose table has no diagnosis.


# %% tags=["exercise"]
def protect(train, test):
    return ...  # one number for each row of test


everyone = pd.DataFrame({"age": age, "edge": real, "ill": ill})
train, test = everyone[:300], everyone[300:].drop(columns="ill")
answer = protect(train, test)
if answer is not ...:
    answer = answer[ill[300:] == 1].mean() - answer[ill[300:] == 0].mean()
exercise_2.check(answer)

# %% [markdown]
# **3.** A clinic has 80 patients and 20 controls, and a campus has 20 patients and 80 controls. A
# weighted group is worth $(\sum w)^2 / \sum w^2$ people. How many patients is this study worth,
# once it is matched for site?

# %% tags=["exercise"]
answer = ...
exercise_3.check(answer, within=0.5)
