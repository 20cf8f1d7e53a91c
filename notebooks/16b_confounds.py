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
# You will see a classifier score well on a disease that does not exist, remove the cause, and then
# measure what removing it costs. *Assumes:*
# [Combining the two, and crossing sites](16_combining.ipynb). *Time:* 25
# minutes.

# %% jupyter={"source_hidden": true}
from dataclasses import replace

import numpy as np
import pandas as pd

from fcnlab import plotting
from fcnlab.classifiers.adjustment import Adjustment
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import format_interval
from fcnlab.notebook import (
    Exercise,
    glue,
    note,
    show,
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
# ## A third thing
#
# A [confound](../book/glossary.md#confound) differs between the groups and also changes the scan.
# Say that patients are older, and that one connection weakens with age in everyone. It then differs
# between the groups, though the disease never touched it. To *adjust* for age, fit a line to the
# edge against age, and keep what the line leaves over: the *residuals*.

# %%
rng = np.random.default_rng(seed)
ill = np.arange(400) % 2
age = rng.normal(68 + 8 * ill, 5)
edge = 0.5 - 0.02 * (age - 70) + rng.normal(0, 0.05, 400)

slope, intercept = np.polyfit(age, edge, 1)  # no diagnosis goes in
adjusted = edge - (slope * age + intercept) + edge.mean()

table = pd.DataFrame({"age": age})
library = Adjustment(["age"]).fit_transform(edge[:, None], participants=table)
np.testing.assert_allclose(adjusted, library[:, 0], atol=0.005)

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(2, height=2.8, sharey=True)
for axis, (title, values) in zip(
    axes, {"As measured": edge, "Adjusted for age": adjusted}.items(), strict=True
):
    for label, name in enumerate(["controls", "patients"]):
        axis.plot(
            age[ill == label],
            values[ill == label],
            ".",
            color=plotting.COLOURS[3 * label],
            alpha=0.5,
            label=name,
        )
        axis.axhline(values[ill == label].mean(), color=plotting.COLOURS[3 * label])
    axis.set(title=title, xlabel="Age")
axes[0].set(ylabel="One edge")
axes[0].legend()
show(
    figure,
    "Invented people. The lines are the groups' means, which differ only because the patients are older.",
)

# %% [markdown]
# The library does this for every feature and every covariate at once, inside each
# [fold](../book/glossary.md#fold). The line is fitted to the training people, and subtracted from
# the test people too. For a site, the "line" is one mean for each site, and adjusting for it is
# called *harmonisation*. Two small rescalings, which explain the tolerance above, keep the size of
# a residual from giving the site away; [the method](../docs/findings.md) has them.
#
# ## On this cohort
#
# First ask how the groups differ, and how far those differences alone go.

# %%
columns = [
    name for name, values in run.cohort.confounds.items() if values.nunique() > 1
]
plain = run.evaluate(run.possible(["confounds", "ridge"]))
cleaned = run.evaluate(["ridge"], adjust=columns)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_table(
    plain.findings.groups.drop(columns="study"),
    "The groups of this cohort: mean ± SD or counts, with a test of each difference.",
    index=False,
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
if columns:
    rows = pd.concat(
        [plain.metrics, cleaned.metrics.assign(method="ridge, adjusted")]
    ).query("metric == 'auc'")
    show(
        plotting.intervals(rows.assign(metric="AUC"), {"AUC": 0.5}),
        f"Ridge before and after adjusting for {', '.join(columns)}, with 95% intervals, beside the model that reads only those.",
    )
else:
    note(
        "People differ in none of site, age, sex, motion and scan length here, so there is nothing to adjust for."
    )

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Ridge has an AUC of {before} as it is, and {after} after adjusting. A clear fall
    would be owed to the covariates, or to something that cannot be told from them.
    A small change either way is noise.

    ## A disease that is really a scanner

    Site is the commonest confound, since patients are often scanned at a clinic and
    controls elsewhere. Make the worst case, from simulated people who have no
    disease at all: call everyone from one site a patient.
    """,
    before=format_interval(plain.score("ridge")),
    after=format_interval(cleaned.score("ridge")),
)

# %%
healthy = simulate_cohort(effect=0, seed=seed)
fake = replace(healthy, labels=(healthy.participants.site == "A").to_numpy(int))

fooled = run.evaluate(["ridge", "svm"], "1x5", fake)
cured = run.evaluate(["ridge", "svm"], "1x5", fake, adjust=["site"])

# %% jupyter={"source_hidden": true}
rows = pd.concat(
    [
        fooled.metrics,
        cured.metrics.assign(method=cured.metrics.method + ", adjusted"),
    ]
).query("metric == 'auc'")
show(
    plotting.intervals(rows.assign(metric="AUC"), {"AUC": 0.5}),
    "Simulated people whose diagnosis is only their site, before and after adjusting for site. The dashed line is chance.",
)

# %% [markdown]
# Cross-validation does not catch this, because every fold has the same scanners. After adjusting,
# the score can no longer be told from chance. It scatters widely, since a fold's test people all
# share the error of its site means.
#
# A popular tool, ComBat ([Johnson et al. 2007](../book/bibliography.md#Johnson-2007)), also matches
# each edge's spread between sites. [We measured it](../docs/findings.md) and it did no better, so
# the library leaves it out. Neither removes how edges vary *together* at a site, and on real sites
# a non-linear model can still use that. The surest test is a site that the model has never seen.
#
# ## What over-correction costs
#
# The adjustment never sees a diagnosis, so it cannot know how much of a site's mean is the scanner
# and how much is that site's patients. Now plant a real effect, and let the patients gather more
# and more at one of two invented sites, which differ in nothing else.

# %%
people, curve = simulate_cohort(), {}
draws = np.random.default_rng(seed).random(len(people))
for share in (0.5, 0.7, 0.85, 0.95, 1.0):
    at_clinic = np.where(draws < share, people.labels, 1 - people.labels)
    table = people.participants.assign(site=np.where(at_clinic, "clinic", "campus"))
    study = replace(people, participants=table)
    curve[share] = run.evaluate(["ridge"], "1x5", study, adjust=["site"]).score(
        "ridge"
    )
unadjusted = run.evaluate(["ridge"], "1x5", people).score("ridge").estimate

# %% jupyter={"source_hidden": true}
scores = pd.DataFrame(curve).T
figure, axis = plotting.panels(height=2.8)
axis.plot(scores.index, scores.estimate, "o-", label="adjusted for site")
axis.fill_between(scores.index, scores.low, scores.high, alpha=0.15)
axis.axhline(unadjusted, color=plotting.COLOURS[1], label="not adjusted")
axis.axhline(0.5, color="0.4", linestyle=":", linewidth=1)
axis.set(
    xlabel="Share of patients at the clinic, and of controls at the campus",
    ylabel="AUC",
)
axis.legend()
show(
    figure,
    "A real effect in simulated people, with 95% intervals. The more site and diagnosis go together, the more of the effect is removed with the site.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    With balanced sites the adjusted AUC is {balanced}, against {unadjusted} without
    adjusting. With all patients at one site it is {aligned}: the true effect can no
    longer be told from chance, just like the false one. No analysis can tell those
    two studies apart. Only recruiting both groups at every site can.

    It is tempting to protect the effect by telling the adjustment who is a patient,
    as ComBat allows. But a test person's label would then shape their own features,
    which is [leakage](../book/glossary.md#leakage). The same warning holds for a
    covariate that the disease itself changes: adjusting for a memory score would
    remove the disease.
    """,
    balanced=format_interval(scores.iloc[0]),
    aligned=format_interval(scores.iloc[-1]),
    unadjusted=unadjusted,
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    ## What the reference run showed

    On NYU, age, sex and head motion alone reach an AUC of {confounds}. Removing
    them takes ridge from {ridge} to {ridge_after}, and the tangent embedding from
    {tangent} to {tangent_after}. Both fall a little and stay above chance. So the
    scans hold something about autism beyond the straight-line effects of those
    three, and the unadjusted figures probably flatter it. Report both.
    """,
    confounds=stored("beyond", "confounds"),
    ridge=stored("beyond", "ridge"),
    ridge_after=stored("adjusted", "ridge"),
    tangent=stored("beyond", "tangent"),
    tangent_after=stored("adjusted", "tangent"),
)


# %% [markdown]
# ## Take-aways
#
# - Score the covariates alone, then adjust inside the fold and without the diagnosis.
# - Adjusting removes whatever goes with the covariate, true or false. A balanced design is the only free cure.

# %% [markdown]
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """A part of the true effect goes with age, and is removed with it."""
    left = real - np.polyval(np.polyfit(age, real, 1), age)
    return left[ill == 1].mean() - left[ill == 0].mean()


@Exercise
def exercise_2():
    """The person with the lower value is the higher one for their site. A site
    that training never saw has no mean: that is the next chapter's problem."""
    return (test.edge - test.site.map(train.groupby("site").edge.mean())).to_numpy()


# %% [markdown]
# **1.** In the first example, let the disease also lower the edge by 0.1. How much of that
# difference between the groups is left after adjusting for age?

# %% tags=["exercise"]
real = edge - 0.1 * ill
answer = ...  # patients' mean residual minus controls'
exercise_1.check(answer)


# %% [markdown]
# **2. Build.** Write harmonisation without a leak: learn each site's mean from the training people,
# and subtract it from the test people.


# %% tags=["exercise"]
def harmonise(train, test):
    return ...  # one number for each row of test


train = pd.DataFrame({"site": list("aabb"), "edge": [0.1, 0.3, 0.6, 0.8]})
test = pd.DataFrame({"site": list("ab"), "edge": [0.4, 0.6]})
answer = harmonise(train, test)
exercise_2.check(answer)
