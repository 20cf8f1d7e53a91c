# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Combining the two, and crossing sites
#
# **What should you use on your own data, and will it work at another hospital?**
#
# You will join the two papers' methods, set them against the field's simple baselines, and try four
# controls on the quicker of them. *Assumes:* {doc}`08_sensitivity` and {doc}`13_baselines`. *Time:*
# 20 minutes.

# %% tags=["hide-input"]
import numpy as np

from fcnlab import plotting
from fcnlab.errors import InputError
from fcnlab.evaluation import (
    format_interval,
    learning_curve,
    make_splits,
    paired_differences,
    permutation_test,
)
from fcnlab.notebook import (
    glue,
    note,
    show,
    show_beside_reference,
    show_scores,
    start,
)
from fcnlab.studies import BEYOND_METHODS, CROSS_SITE_METHODS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Four more methods
#
# `ho-hf-braingnn`
# : One paper has a better graph, it says, and the other a better way to read one. This gives the
#   repaired HF-BrainGNN the strongest 20% of the Ho-FCN_Tops network as its edges. The shared
#   topology is fitted inside each fold.
#
# `tangent`
# : Neither paper compares with the method that did best in a large benchmark of simple pipelines
#   {cite:p}`dadi2019`. It describes each person's covariance $C$ by how it departs from the group's
#   mean $\bar C$, as $\log(\bar C^{-1/2} C \, \bar C^{-1/2})$ {cite:p}`varoquaux2010`, and fits a
#   logistic regression. The matrix logarithm flattens the curved space of covariances near their
#   mean, so that a linear model suits it.
#
# `recommended`
# : Our attempt to beat that, with a result that is mixed (see the warning below). It takes four
#   views of a scan: correlations with all frequencies made about equally strong, correlations of
#   the slowest frequencies (both treated as in `tangent`), which regions lead which, and each
#   region's amplitude. It fits a ridge model to each, and weights each by how well it predicts
#   held-out training people.
#
# `confounds`
# : A control that never sees a scan: only site, age, sex and {term}`head motion`, or whichever of
#   them are known.


# %% tags=["hide-input"]
def possible(names):
    """The methods that this cohort's files allow."""
    return [
        name
        for name in names
        if run.cohort.has_signals or not run.method(name).needs_signals
    ]


# %%
result = run.evaluate(possible(BEYOND_METHODS))

# %% tags=["remove-input"]
show_scores(
    result,
    "The combination, its two parents and the simple methods.",
    ("accuracy", "sensitivity", "specificity", "auc"),
)
if not run.cohort.has_signals:
    note(
        "This cohort has only correlation matrices. The tangent method needs signals, and the recommended one has just one of its views."
    )
known = run.cohort.participants.filter(["site", "age", "sex", "mean_fd"]).columns
note(
    f"The confounds model knows {', '.join(known)}."
    if len(known)
    else "This cohort has none of those four columns, so the confounds model can only guess, and rules out nothing."
)

# %% tags=["remove-cell"]
differences = paired_differences(result.predictions).set_index(["method", "other"])
glue(
    over_tops=format_interval(
        differences.loc["ho-hf-braingnn", "ho-fcn-tops"], signed=True
    ),
    over_hf=format_interval(
        differences.loc["ho-hf-braingnn", "hf-braingnn-repaired"], signed=True
    ),
    confounds=format_interval(result.score("confounds")),
)

# %% [markdown]
# The combination's AUC differs from that of Ho-FCN_Tops by {glue:text}`over_tops`, and from that of
# the repaired HF-BrainGNN by {glue:text}`over_hf`. The model that sees no scan reaches
# {glue:text}`confounds`. If that is above 0.5, part of any imaging score may be the same confounds,
# seen through the scanner.

# %% tags=["remove-input"]
show_beside_reference(result, "beyond")

# %% [markdown]
# ## Leave one site out
#
# Random folds put people from every scanner in the training set. A method in use meets a new
# scanner. So hold out one site at a time, bundling sites of fewer than 20 people. The AUC then
# counts only pairs of a patient and a control from the *same* site, since otherwise a method could
# gain by recognising sites that have more patients.
#
# The methods that refit a shared topology for every site are left out, to keep this page quick. To
# add one, run `fcnlab evaluate COHORT --method ho-fcn-tops --cv site --out results`.

# %% tags=["hide-input"]
try:
    make_splits(run.cohort, "site")
except InputError as reason:
    across = None
    note(f"There is no cross-site comparison for this cohort. {reason}")
else:
    across = run.evaluate(possible(CROSS_SITE_METHODS), cv="site")
    show_scores(
        across,
        "Leave-one-site-out. The AUC is within sites.",
        ("accuracy", "balanced_accuracy", "auc"),
    )

# %% tags=["hide-input"]
if across:
    gains = paired_differences(across.predictions).query("method == 'recommended'")
    metric = "Within-site AUC of recommended, minus that of the row"
    show(
        plotting.intervals(
            gains.assign(metric=metric, other=gains.other.map(across.label)),
            {metric: 0},
            rows="other",
        ),
        "The lead of the recommended method on unseen sites, with paired 95% intervals.",
    )

# %% tags=["remove-input"]
show_beside_reference(across, "sites")

# %% [markdown]
# The reference run had only the sites that its caption lists. A download of `abide` has more, about
# 1,035 people in all, so your scores will differ.
#
# ```{warning}
# `recommended` was chosen from many variants on most of the reference run's sites, NYU among them,
# so its scores on `abide` and `abide-nyu` are optimistic. Its target was a within-site AUC 0.04
# above `tangent`. On the sites set aside beforehand and scored once, it **missed that target** and
# did no better than `tangent`; {doc}`../recommended` has the figures. On the simulator it profits
# from favouring strong edges, which is where the effect was planted. Run both methods on your data,
# and report both.
# ```
#
# ## A permutation test
#
# Could the whole procedure reach its score by luck? Shuffle the diagnoses within each site, run the
# cross-validation again, and see where the true score falls. We test `ridge`, which is quick enough
# to refit many times.

# %%
test = permutation_test(run.cohort, "ridge", run.pick(19, 199), **run.options)
as_good = np.sum(test.null >= test.observed)
assert test.p_value == (1 + as_good) / (1 + len(test.null))

# %% tags=["remove-input"]
show(
    plotting.against_shuffles(test.observed, test.null, "AUC of ridge"),
    f"The true AUC among those of {len(test.null)} shuffles ({profile} profile).",
)

# %% tags=["remove-cell"]
glue(p=f"{test.p_value:.3f}", floor=f"{1 / (1 + len(test.null)):.3f}")

# %% [markdown]
# Here $p$ = {glue:text}`p`; with this many shuffles it cannot be below {glue:text}`floor`.
#
# ## Would more people help?

# %%
shares = run.pick((0.3, 0.6, 1), (0.2, 0.4, 0.6, 0.8, 1))
sizes = sorted({len(run.sample(int(share * len(run.cohort)))) for share in shares})
curve = learning_curve(
    run.cohort, ["ridge", "recommended"], sizes, **run.options
).query("metric == 'auc'")

# %% tags=["hide-input"]
figure, axis = plotting.panels(height=2.8)
for (name, part), style in zip(curve.groupby("method"), ["o-", "s--"], strict=True):
    axis.plot(part.people, part.estimate, style, label=result.label(name))
    axis.fill_between(part.people, part.low, part.high, alpha=0.15)
axis.axhline(0.5, color="0.4", linestyle=":", linewidth=1)
axis.set(xlabel="People in the cohort", ylabel="AUC")
axis.legend()
show(
    figure,
    "A learning curve: 5-fold AUC on random parts of the cohort, with 95% intervals. A curve that still rises is limited by data.",
)

# %% [markdown]
# ## Take-aways
#
# - On your own data, run `tangent`, `recommended` and `confounds` first. A new method has to beat
#   them.
# - Sites that helped to develop a method cannot test it. That holds for ours too.
#
# ## Exercises
#
# **1.** One site has 80% patients and another 20%. A "classifier" outputs only the site. What is
# its AUC over all pairs, and within sites?

# %% tags=["solution"]
site, label = np.repeat([1, 0], 10), np.array([1] * 8 + [0] * 2 + [1] * 2 + [0] * 8)
wins = (np.sign(site[label == 1, None] - site[label == 0]) + 1) / 2
print(
    "all pairs:",
    wins.mean(),
    " within sites:",
    wins[site[label == 1, None] == site[label == 0]].mean(),
)

# %% [markdown]
# **2.** Do the scores of `recommended` follow head motion among the controls, where there is no
# diagnosis to follow?

# %% tags=["solution"]
if "mean_fd" in run.cohort.participants:
    scores = (
        result.predictions.query("method == 'recommended' and label == 0")
        .groupby("participant_id")
        .score.mean()
    )
    motion = run.cohort.participants.set_index("participant_id").mean_fd
    print(f"rank correlation: {scores.corr(motion, method='spearman'):.2f}")
    print("Well above zero, a control who moves more looks more like a patient.")
else:
    print("This cohort has no mean_fd column.")
