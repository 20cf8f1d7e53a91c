# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What to use instead
#
# **What is the strongest simple method, and does it hold at another hospital?**
#
# You will derive the tangent embedding on two regions, see what it follows in the cohort, and test
# it on a site that it has never seen. *Assumes:*
# [Confounds and harmonisation](16b_confounds.ipynb);
# [eigenvectors](../book/glossary.md#eigenvector). *Time:* 30 minutes.

# %% jupyter={"source_hidden": true}
from dataclasses import replace

import numpy as np
import pandas as pd
import seaborn as sns

from fcnlab import plotting
from fcnlab.biomarkers.importance import important_edges
from fcnlab.classifiers.tangent import TangentSpace
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import format_interval
from fcnlab.notebook import (
    Exercise,
    glue,
    reference,
    show,
    show_scores,
    show_table,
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
# ## Equal steps that are not equal
#
# Take a brain of two regions. Its [covariance](../book/glossary.md#covariance) matrix has their
# variances on the diagonal and, for signals of variance one, their correlation $r$ off it:
#
# $$C = \begin{pmatrix} 1 & r \\ r & 1 \end{pmatrix}$$
#
# Plot one signal against the other, and the cloud is an ellipse. Its axes are the eigenvectors of
# $C$, along the two diagonals, and the eigenvalues $1 + r$ and $1 - r$ are its variances along
# them.


# %%
def covariance(r):
    return np.array([[1, r], [r, 1]])


def on_eigenvalues(function, matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors @ np.diag(function(values)) @ vectors.T


# %% jupyter={"source_hidden": true}
turn = np.linspace(0, 2 * np.pi, 100)


def draw_ellipse(axis, matrix, *style, **more):
    axis.plot(
        *on_eigenvalues(np.sqrt, matrix) @ [np.cos(turn), np.sin(turn)],
        *style,
        **more,
    )
    axis.set(aspect=1, xlim=(-1.9, 1.9), ylim=(-1.9, 1.9), xticks=[], yticks=[])


figure, axes = plotting.panels(2, height=2.8)
for axis, pair in zip(axes, [(0.0, 0.15), (0.8, 0.95)], strict=True):
    for r in pair:
        draw_ellipse(axis, covariance(r), label=f"r = {r}")
    axis.set(xlabel="One region", ylabel="The other")
    axis.legend(loc="upper left")
show(
    figure,
    "Two steps of 0.15. The first hardly changes the cloud. The second halves its width.",
)

# %% [markdown]
# A linear model on correlations treats those two steps alike. It would be better to ask *by what
# factor* a person's ellipse differs from the usual one, and that takes two moves.
#
# 1. **Whiten.** Stretch the plane so that the group's mean covariance $G$ becomes a circle. A person's $C$ becomes
#    $G^{-1/2} C G^{-1/2}$, whose eigenvalues are those factors.
# 2. **Take the logarithm** of the eigenvalues. Twice as wide and half as wide are then equal and opposite, and the
#    mean itself is zero.
#
# $$T = \log\big(G^{-1/2} C G^{-1/2}\big)$$
#
# The entries of $T$ are the [tangent embedding](../book/glossary.md#tangent-embedding)
# ([Varoquaux et al. 2010](../book/bibliography.md#Varoquaux-2010)). The name comes from geometry:
# covariances lie on a curved surface, and this is its flat map around $G$. The right $G$ is the
# *geometric* mean, the one at which everyone's $T$ averages zero.

# %%
group = [covariance(r) for r in (0.5, 0.7, 0.8, 0.95)]
space = TangentSpace().fit(group)

whiten = on_eigenvalues(lambda values: values**-0.5, space.mean_)
T = [on_eigenvalues(np.log, whiten @ C @ whiten) for C in group]

np.testing.assert_allclose(np.mean(T, axis=0), 0, atol=1e-5)
np.testing.assert_allclose([t[1, 0] for t in T], space.transform(group)[:, 1])

# %% jupyter={"source_hidden": true}
figure, axes = plotting.stages(
    ["Four people", "Whitened", "After the logarithm"], 3, height=2.7
)
for C, t in zip(group, T, strict=True):
    draw_ellipse(axes[0], C)
    draw_ellipse(axes[1], whiten @ C @ whiten)
    axes[2].plot(C[0, 1], t[0, 1], "o", zorder=3)
draw_ellipse(axes[0], space.mean_, "k--")
draw_ellipse(axes[1], np.eye(2), "k--")
steps = np.linspace(0, 0.98, 50)
axes[2].plot(
    steps, space.transform([covariance(r) for r in steps])[:, 1], color="0.6"
)
axes[2].set(xlabel="Correlation", ylabel="Off-diagonal entry of T")
show(
    figure,
    "The tangent embedding of two regions. The dashed mean becomes a circle, and each person is described by how they depart from it. The same step counts for more where the correlation is already high.",
)

# %% [markdown]
# With many regions, whitening does a second job. It divides out the patterns that everyone shares,
# as [partial correlation](../book/glossary.md#partial-correlation) does for one person, so the
# entries of $T$ repeat each other much less than correlations do. But $G$ is estimated from all the
# training people, so it adds little noise. A short scan has too few time points for its own $C$ to
# have a logarithm, so each is first blended with a little of the identity matrix. `tangent` is
# that, followed by logistic regression, a linear model.
#
# ## On this cohort

# %%
best = "tangent" if run.cohort.has_signals else "ridge"  # matrices are not enough
result = run.evaluate(run.possible(["confounds", "ridge", "tangent"]))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(
    result,
    "The tangent embedding, beside plain correlations and no scan at all.",
    ("accuracy", "auc"),
)

# %% [markdown]
# To see what a linear model follows, do not read its weights. An edge can get a large weight only
# because it cancels noise in another (exercise 1). Read its *pattern*: how each edge correlates
# with the model's score ([Haufe et al. 2014](../book/bibliography.md#Haufe-2014)).

# %%
patterns = result.findings.importances[best]  # (folds, edges)
top = important_edges(patterns, run.cohort.atlas).head(15)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show(
    plotting.brain_edges(top.assign(weight=top.pattern), run.cohort.atlas),
    f"The 15 edges with the strongest pattern under {best}. Blue lines are lower in those whom it calls patients. A model of noise would have 15 too, so believe them only as far as the AUC above allows.",
)


# %% [markdown]
# ## A site that it has never seen
#
# The test that matters is to fit once, and score another study. We hold out this cohort's largest
# site, or use the simulator's if there are not two sites with enough of both groups.


# %%
def split_off_a_site(people):
    sites = people.participants.reindex(columns=["site"]).site
    is_new = sites.isin(sites.mode()[:1]).to_numpy()
    counts = np.bincount(2 * is_new + people.labels, minlength=4)
    return counts.min() >= 10 and (people.subset(~is_new), people.subset(is_new))


own = run.cohort.has_signals and split_off_a_site(run.sample(400))
known, new = own or split_off_a_site(simulate_cohort())
tests = {"As scanned": run.evaluate(["tangent"], cohort=known, test=new)}
if tests["As scanned"].run["matching"][
    "why"
]:  # too few alike there to adjust below
    own, (known, new) = False, split_off_a_site(simulate_cohort())
    tests = {"As scanned": run.evaluate(["tangent"], cohort=known, test=new)}


# %% [markdown]
# Another laboratory would also clean its scans in another way. Imitate that by adding a
# [global signal](../book/glossary.md#global-signal) to the new people. Then try a remedy: *centre*
# the new site, by subtracting its own mean features, which needs no diagnosis.


# %%
def with_global_signal(scan):
    return scan + scan.std(axis=0) * rng.normal(size=(len(scan), 1))


rng = np.random.default_rng(seed)
other = replace(new, series=[with_global_signal(scan) for scan in new.series])
for name, adjust in {
    "Cleaned differently": [],
    "The same, centred": ["site"],
}.items():
    tests[name] = run.evaluate(["tangent"], cohort=known, test=other, adjust=adjust)

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(1, 3, height=4.4, sharex=True)
for axis, (name, test) in zip(axes, tests.items(), strict=True):
    groups = {
        who: test.predictions.score[test.predictions.label == k]
        for k, who in enumerate(reversed(new.group_names.values()))
    }
    sns.kdeplot(groups, fill=True, legend=axis is axes[0], ax=axis)
    axis.axvline(0, color="0.3", linestyle="--", linewidth=1)
    axis.set(xlabel="Score", ylabel=None, yticks=[])
    axis.set_title(name, loc="left")
whose = "this cohort" if own else "the simulated cohort"
show(
    figure,
    f"The scores of {len(new)} people from an unseen site of {whose}, smoothed. Right of the dashed line means patient. A change of pipeline can slide everyone along, and leave their order much as it was.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
rows = {
    name: {
        "Shift": test.run["shift"],
        "Scores above zero": f"{(test.predictions.score > 0).mean():.0%}",
        "AUC": format_interval(test.score("tangent", "auc")),
        "Balanced accuracy": "no classes"
        if test.predictions.predicted.isna().all()
        else format_interval(test.score("tangent", "balanced_accuracy")),
    }
    for name, test in tests.items()
}
show_table(
    pd.DataFrame(rows).T,
    f"One fit of tangent, tested three times. Of the new people, {new.labels.mean():.0%} are patients. The shift is how far their mean network lies from the training people's, where 1 is as far as one person's does.",
)

# %% [markdown]
# An order can travel where a threshold does not. So when the new people lie far outside its
# training data, `evaluate` gives scores and no classes. Centring undoes the slide, though it cannot
# mend a threshold that was already off. It uses the test people's scans, so it is marked
# [transductive](../book/glossary.md#transductive). It also assumes that the new site has about the
# same share of patients: a clinic of patients alone would get the same mean score as a mixed one.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
unseen = reference("unseen.csv").set_index("quantity")
later = unseen[unseen.sites.str.startswith("Added")]
glue(
    """
    ## What the reference run showed

    On NYU the tangent embedding has the highest AUC of any method, {nyu}, though
    it is not shown to beat ridge at {ridge}. Trained on the rest of ABIDE and
    scored once on seven further sites, it has {later} and ridge {ridge_later}. So a
    linear model on a sound description of the network does carry over to new
    scanners, and these data cannot say which description is better. An AUC
    near 0.7 is a finding about groups, and far from a test for one person.
    """,
    nyu=stored("beyond", "tangent"),
    ridge=stored("beyond", "ridge"),
    later=format_interval(later.loc["tangent"]),
    ridge_later=format_interval(later.loc["ridge"]),
)


# %% [markdown]
# ## Take-aways
#
# - Describe a network by the factors by which it differs from the mean, and keep the classifier linear.
# - Interpret patterns, not weights.
# - Test on another study, and expect the order to travel better than the threshold.

# %% [markdown]
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """The second edge has as large a weight as the first, and nothing to do with
    the diagnosis. Its pattern says so."""
    return np.corrcoef(edges.T, edges @ [1, -1])[2, :2]


@Exercise
def exercise_2():
    """It is the library's mean. Its diagonal is below 1: a geometric mean of
    ellipses is smaller than their plain mean."""
    G = np.mean(group, axis=0)
    for _ in range(20):
        root = on_eigenvalues(np.sqrt, G)
        inverse = np.linalg.inv(root)
        logs = [on_eigenvalues(np.log, inverse @ C @ inverse) for C in group]
        G = root @ on_eigenvalues(np.exp, np.mean(logs, axis=0)) @ root
    return G


# %% [markdown]
# **1.** The first edge is signal plus noise, and the second is that noise alone. The best weights
# are 1 and −1. What is each edge's correlation with the score?

# %% tags=["exercise"]
signal, noise = np.random.default_rng(0).normal(size=(2, 5000))
edges = np.column_stack([signal + noise, noise])
answer = ..., ...
exercise_1.check(answer)


# %% [markdown]
# **2. Build.** Write the geometric mean. Start from the plain mean $G$. Twenty times, average
# everyone's $T$ at the present $G$, and set $G$ to $G^{1/2} \exp(\bar T) \, G^{1/2}$. Apply it to
# `group`.


# %% tags=["exercise"]
def geometric_mean(matrices):
    return ...  # on_eigenvalues gives roots, log and exp


answer = geometric_mean(group)
exercise_2.check(answer)
