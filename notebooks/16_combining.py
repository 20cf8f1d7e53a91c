# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Combining the two, and crossing sites
#
# **What should you use on your own data, and will it work at another hospital?**
#
# You will join the two papers' methods, set them against the field's simple baselines, and try four
# controls on the quicker of them. *Assumes:*
# [Sensitivity and discriminative edges](08_sensitivity.ipynb) and [Baselines](13_baselines.ipynb).
# *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np

from fcnlab import plotting
from fcnlab.errors import InputError
from fcnlab.evaluation import (
    format_interval,
    learning_curve,
    make_splits,
    permutation_test,
)
from fcnlab.notebook import (
    Exercise,
    glue,
    note,
    reference,
    show,
    show_beside_reference,
    show_scores,
    show_table,
    start,
    stored,
)
from fcnlab.notebook.studies import BEYOND_METHODS, CROSS_SITE_METHODS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)


# %% [markdown]
# ## Four more methods
#
# - **`ho-hf-braingnn`.** One paper has a better graph, it says, and the other a better way to read one. This gives the
#   repaired HF-BrainGNN the strongest 20% of the Ho-FCN_Tops network as its edges. The shared
#   topology is fitted inside each fold.
#
# - **`tangent`.** Neither paper compares with the method that did best in a large benchmark of simple pipelines
#   ([Dadi et al. 2019](../book/bibliography.md#Dadi-2019)). It describes each person's network by how it departs from the group's mean, and fits a linear model. [A later chapter](16c_instead.ipynb) derives it.
#
# - **`recommended`.** Our attempt to beat that, with a result that is mixed (see below). It takes four
#   views of a scan: correlations with all frequencies made about equally strong, correlations of
#   the slowest frequencies (both treated as in `tangent`), which regions lead which, and each
#   region's amplitude. It fits a ridge model to each, and weights each by how well it predicts
#   held-out training people.
#
# - **`confounds`.** A control that never sees a scan: only site, age, sex, scan length, [head motion](../book/glossary.md#head-motion) and any
#   covariates that the cohort declares, or whichever of them are known.


# %%
result = run.evaluate(run.possible(BEYOND_METHODS))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(
    result,
    "The combination, its two parents and the simple methods.",
    ("accuracy", "sensitivity", "specificity", "auc"),
)
if not run.cohort.has_signals:
    note(
        "This cohort has only correlation matrices. The tangent method needs signals, and the recommended one has just one of its views."
    )
known = run.cohort.confounds.columns
note(
    f"The confounds model knows {', '.join(known)}."
    if "confounds" in result.details
    else "People differ in none of those five here, so the confounds model is left out."
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
differences = result.differences().set_index(["method", "other"])
glue(
    """
    The combination's AUC differs from that of Ho-FCN_Tops by {over_tops}, and from
    that of the repaired HF-BrainGNN by {over_hf}. The model that sees no scan
    reaches {confounds}. If that whole interval lies above 0.5, part of any imaging
    score may be the same confounds, seen through the scanner.
    """,
    over_tops=format_interval(
        differences.loc["ho-hf-braingnn", "ho-fcn-tops"], signed=True
    ),
    over_hf=format_interval(
        differences.loc["ho-hf-braingnn", "hf-braingnn-repaired"], signed=True
    ),
    confounds=format_interval(result.score("confounds"))
    if "confounds" in result.details
    else "no score on this cohort",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_beside_reference(result, "beyond")

# %% [markdown]
# ## Leave one site out
#
# Random folds put people from every scanner in the training set. A method in use meets a new
# scanner. So hold out one site at a time, bundling sites of fewer than 20 people. The AUC then
# counts only pairs of a patient and a control from the *same* site, since otherwise a method could
# gain by recognising sites that have more patients. Accuracy has no such protection, and
# uneven sites can move it either way, so judge these runs by the AUC.
#
# The methods that refit a shared topology for every site are left out, to keep this page quick. To
# add one, run `fcnlab evaluate COHORT --method ho-fcn-tops --cv site --out results`.

# %%
try:
    make_splits(run.cohort, "site")
except InputError as reason:
    across = None
    note(f"There is no cross-site comparison for this cohort. {reason}")
else:
    across = run.evaluate(run.possible(CROSS_SITE_METHODS), cv="site")
    show_scores(
        across,
        f"{across.design.sentence} The AUC is within sites.",
        ("accuracy", "balanced_accuracy", "auc"),
    )
    across = None if across.concealed else across  # too few people to draw

# %% jupyter={"source_hidden": true}
if across:
    gains = across.differences().query("method == 'recommended'")
    metric = "Within-site AUC of recommended, minus that of the row"
    show(
        plotting.intervals(
            gains.assign(metric=metric, other=gains.other.map(across.label)),
            {metric: 0},
            rows="other",
        ),
        "The lead of the recommended method on unseen sites, with paired 95% intervals.",
    )

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_beside_reference(across, "sites")

# %% [markdown]
# ## A test that could fail
#
# We chose `recommended` from many variants on eight of ABIDE's sites, NYU among them, so its scores
# above are optimistic on `abide` and `abide-nyu`. On the simulator it profits from favouring strong
# edges, which is where the effect was planted. Only sites that played no part in its making can
# test it. Its target there was a within-site AUC 0.04 above `tangent`.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
unseen = reference("unseen.csv")
unseen["AUC"] = unseen.apply(format_interval, axis=1)
show_table(
    unseen.pivot_table("AUC", "quantity", "sites", "first", sort=False).rename_axis(
        index=None, columns=None
    ),
    "The reference run: within-site AUC on ABIDE sites that had no part in developing the method, each scored once.",
)

# %% [markdown]
# It missed the target on the sites that we first set aside, and beat `tangent` on those that came
# later. Pooled, it is not shown to beat either rival.
# [The recommended classifier](../book/recommended.md) weighs the two. Run all three methods on your
# data, and report all three.
#
# ## A permutation test
#
# Could the whole procedure reach its score by luck? Shuffle the diagnoses within each site, run the
# cross-validation again, and see where the true score falls. We test `ridge`, which is quick enough
# to refit many times. `fcnlab evaluate --permutations N` does the same for any method and protocol.

# %%
test = permutation_test(run.cohort, "ridge", run.pick(19, 199), **run.options)
as_good = np.sum(test.null >= test.observed - 1e-9)
assert np.isclose(test.p_value, (1 + as_good) / (1 + len(test.null)))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show(
    plotting.against_shuffles(test.observed, test.null, "AUC of ridge"),
    f"The true AUC among those of {len(test.null)} shuffles ({profile} profile).",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Here $p$ = {p}; with this many shuffles it cannot be below {floor}.
    """,
    p=f"{test.p_value:.3f}",
    floor=f"{1 / (1 + len(test.null)):.3f}",
)

# %% [markdown]
# ## Would more people help?

# %%
shares = run.pick((0.3, 0.6, 1), (0.2, 0.4, 0.6, 0.8, 1))
sizes = sorted({len(run.sample(int(share * len(run.cohort)))) for share in shares})
curve = learning_curve(
    run.cohort, ["ridge", "recommended"], sizes, **run.options
).query("metric == 'auc'")

# %% jupyter={"source_hidden": true}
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


# %% jupyter={"source_hidden": true} tags=["remove-input"]
simple = "ridge", "tangent", "confounds"
glue(
    """
    ## What the reference run showed

    On NYU, joining the two papers gives an AUC of {combined}, where the repaired
    HF-BrainGNN alone has {repaired}. That network was not shown to gain from either
    graph. The simple methods score highest, with {ridge} for ridge and {tangent}
    for the tangent embedding. Yet age, sex and head motion alone give {confounds},
    and no imaging method is shown to beat that there.

    Across all of ABIDE, with each site held out in turn, ridge has {ridge_sites}
    and the tangent embedding {tangent_sites}, against {confounds_sites} without a
    scan. So start with a simple method, and always print the no-scan model
    beside it. [The next chapter](16b_confounds.ipynb) shows what to do about it.
    """,
    combined=stored("beyond", "ho-hf-braingnn"),
    repaired=stored("beyond", "hf-braingnn-repaired"),
    **{name: stored("beyond", name) for name in simple},
    **{f"{name}_sites": stored("sites", name) for name in simple},
)


# %% [markdown]
# ## Take-aways
#
# - On your own data, run `tangent`, `recommended` and `confounds` first. A new method has to beat
#   them.
# - Sites that helped to develop a method cannot test it. That holds for ours too.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """Knowing the site looks like knowing the diagnosis, until pairs are taken
    within a site."""
    wins = (np.sign(site[label == 1, None] - site[label == 0]) + 1) / 2
    return wins.mean(), wins[site[label == 1, None] == site[label == 0]].mean()


@Exercise
def exercise_2():
    """The further it lies above zero, the more a control who moves looks like a
    patient."""
    return scores.corr(motion, method="spearman")


@Exercise
def exercise_3():
    """Averaging needs no fitting, so it cannot leak. Choosing which methods to
    average from this table would."""
    total = both.ridge.rank() + both.recommended.rank()
    ill, well = (total.xs(k, level="label").to_numpy() for k in (1, 0))
    return np.mean((np.sign(ill[:, None] - well) + 1) / 2)


# %% [markdown]
# **1.** One site has 80% patients and another 20%. A "classifier" outputs only the site. What is
# its AUC over all pairs, and within sites? A tie counts one half.

# %% tags=["exercise"]
site = np.repeat([1, 0], 10)
label = np.array([1] * 8 + [0] * 2 + [1] * 2 + [0] * 8)
answer = ..., ...
exercise_1.check(answer)

# %% [markdown]
# **2.** Do the scores of `recommended` follow head motion among the controls, where there is no
# diagnosis to follow? Give the rank correlation, which is NaN in a cohort without `mean_fd`.

# %% tags=["exercise"]
rows = result.predictions.query("method == 'recommended' and label == 0")
scores = rows.groupby("participant_id").score.mean()
table = run.cohort.participants.set_index("participant_id")
motion = table.reindex(columns=["mean_fd"]).mean_fd
answer = ...
exercise_2.check(answer)

# %% [markdown]
# **3. Build.** Combine two methods yourself. Rank everyone's score under `ridge` and under
# `recommended`, and add the two ranks. What is the AUC of that sum, in the first repeat?

# %% tags=["exercise"]
first = result.predictions.query("repeat == 0")
both = first.pivot_table("score", ["participant_id", "label"], "method")
answer = ...  # the labels are in both.index
exercise_3.check(answer)
