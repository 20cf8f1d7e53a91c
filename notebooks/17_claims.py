# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The claims, one by one
#
# **After all that, which of the papers' claims hold here?**
#
# You will see each empirical claim beside this run's measurement and a verdict that the code
# derives from it. *Assumes:* [Sensitivity and discriminative edges](08_sensitivity.ipynb) and
# [Severity and connections](14b_connections.ipynb). *Time:* 15 minutes.

# %% jupyter={"source_hidden": true}
import pandas as pd

from fcnlab import plotting
from fcnlab.notebook import (
    Exercise,
    glue,
    reference,
    reported,
    show,
    show_claims,
    show_table,
    start,
)
from fcnlab.notebook.claims import HF_CLAIMS, TOPS_CLAIMS, claims_table
from fcnlab.notebook.verdicts import judge

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)


# %% [markdown]
# ## The rules
#
# Each claim gets one test, the same here as in the chapter that its row links to. The tests are of
# two kinds.
#
# **A lead over a rival** is measured under k-fold
# [cross-validation](../book/glossary.md#cross-validation), with the 95%
# [interval](../book/glossary.md#interval) of the paired difference. It is *supported* if the
# interval lies above the bar, *contradicted* if it lies below, and *inconclusive* otherwise. A
# claim of many wins is supported only if all are. One loss would contradict it, and among 35
# comparisons one is easily lost by luck, so that loss must hold at the level 1 − 0.05 / 35. The row
# shows the comparison that decides.
#
# **A count or a leave-one-out score** has no interval. It is *supported* if a
# [permutation test](../book/glossary.md#permutation-test) gives $p \le 0.05$, and *inconclusive*
# otherwise.

# %% jupyter={"source_hidden": true}
cases = [
    ("supported", 0.08, 0.02, 0.14),
    ("inconclusive", 0.04, -0.05, 0.13),
    ("contradicted", -0.1, -0.18, -0.02),
]
leads = pd.DataFrame(cases, columns=["method", "estimate", "low", "high"]).assign(
    metric="Lead over the rival"
)
show(
    plotting.intervals(leads, {"Lead over the rival": 0}),
    "Three invented leads. The verdict depends on where the whole interval lies, not on its dot.",
)

# %%
# Three leads, as lower 95% bounds and as upper bounds that allow for there being three.
assert judge([0.01, 0.03, 0.02], [0.15, 0.20, 0.18], bar=0) == "supported"
assert judge([0.01, -0.04, 0.02], [0.15, 0.10, 0.18], bar=0) == "inconclusive"
assert judge([0.01, -0.20, 0.02], [0.15, -0.01, 0.18], bar=0) == "contradicted"

# %% [markdown]
# *Inconclusive* does not mean false: in a cohort of this size, leads of several points are out of
# reach. A claim about MCI itself is *not testable* unless the patients' group is named as MCI, and
# no verdict on simulated people or on autism confirms or refutes a result on ADNI. The reference
# run is the full [profile](../book/glossary.md#profile) on ABIDE's NYU site. The quick profile has
# one repeat and fewer settings, so its intervals are wider and its verdicts can differ.
# [These rules were tried](../docs/coverage.md) on shuffled labels.
#
# ## Ho-FCN_Tops
#
# The last two rows are our own checks, not claims of the paper.

# %%
tops = claims_table(claim for test in TOPS_CLAIMS for claim in test(run))
show_claims(tops, linked=True)

# %% [markdown]
# ## HF-BrainGNN

# %%
hf = claims_table(claim for test in HF_CLAIMS for claim in test(run))
show_claims(hf, linked=True)


# %% jupyter={"source_hidden": true} tags=["remove-input"]
def tally(verdicts):
    kinds = "supported", "contradicted", "inconclusive"
    return ", ".join(f"{(verdicts == kind).sum()} {kind}" for kind in kinds)


glue(
    """
    On a cohort with MCI, the MMSE row tests the claim as the paper makes it, over
    everyone. Any group difference can pass that;
    [Severity and connections](14b_connections.ipynb) has the stricter test within
    groups.

    Of the papers' claims that this run can test, Ho-FCN_Tops has {tops};
    HF-BrainGNN has {hf}.
    """,
    tops=tally(tops.verdict[:-2]),
    hf=tally(hf.verdict),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
verdicts = reference("claims.csv").set_index("claim").verdict
glue(
    """
    ## What the reference run showed

    Of its {rows} rows, our own two checks among them, the reference run has
    {counts}; the rest are about MCI itself. Supported: {supported}. Contradicted:
    {contradicted}.

    Most verdicts are open, for two reasons. With 175 people a lead must be near ten
    points to show. And both methods are close to chance on these scans, where no
    part of them can be seen to help. So the run gives no ground for choosing either
    method over a linear model, and cannot say that they fail on the data they were
    made for.
    """,
    rows=len(verdicts),
    counts=tally(verdicts),
    **{
        kind: "; ".join(verdicts.index[verdicts == kind]) or "none"
        for kind in ("supported", "contradicted")
    },
)

# %% [markdown]
# ## One check that needs no cohort
#
# Accuracy is not free to vary once sensitivity and specificity are known. With $P$ patients and $N$
# controls,
#
# $$\mathrm{ACC} = \frac{P \cdot \mathrm{SEN} + N \cdot \mathrm{SPE}}{P + N},$$
#
# and $F_1$ follows too. Apply that to the figures reported in HF-BrainGNN's Table 3.

# %%
table, P, N = reported.HF_TABLE_3, reported.HF_PATIENTS, reported.HF_CONTROLS
tp, tn = P * table.sensitivity, N * table.specificity

implied = pd.DataFrame(
    {"accuracy": (tp + tn) / (P + N), "f1": 2 * tp / (tp + P + N - tn)}
)
gap = 100 * (table.accuracy - implied.accuracy)
rates = table[["sensitivity", "specificity"]]
outside = ~table.accuracy.between(rates.min(axis=1), rates.max(axis=1))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
check = {
    "ACC reported": table.accuracy,
    "ACC implied": implied.accuracy,
    "F1 reported": table.f1,
    "F1 implied": implied.f1,
}
show_table(
    pd.DataFrame(check).map("{:.2%}".format),
    "Figures reported in HF-BrainGNN's Table 3, beside those implied by its own sensitivity, specificity and group sizes.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    For HF-BrainGNN itself the gap in accuracy is {own_gap} points, which averaging
    over folds of unequal make-up could explain. For {large} of the baselines it
    exceeds three points, and reaches {largest}. For {outside}, the accuracy lies
    outside the range between sensitivity and specificity, which no ratio of
    patients to controls allows in one set of predictions. We cannot tell why. Most
    of the gaps favour the baselines, not the paper's method. What follows is only
    that the table's columns cannot all describe the same predictions on these 218
    people.
    """,
    own_gap=f"{gap['hf-braingnn']:.1f}",
    large=int((gap.abs() > 3).sum()),
    largest=f"{gap.abs().max():.1f}",
    outside=", ".join(table.index[outside]),
)


# %% [markdown]
# ## Take-aways
#
# - A verdict is a statement about this cohort and this reading of the paper.
# - Save predictions and derive every metric from them. Then a table cannot disagree with itself.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """Its figures are consistent: 60 patients and 62 controls were right."""
    return (0.8824 * 68 + 0.8986 * 69) / 137


@Exercise
def exercise_2():
    """A row listed reports less area than its own two rates allow."""
    return list(table.index[table.auc < table.sensitivity * table.specificity])


@Exercise
def exercise_3():
    """One doubt withholds support, and one clear loss contradicts, however large
    the other wins are."""
    return [
        "supported"
        if min(lows) > 0
        else "contradicted"
        if min(highs) < 0
        else "inconclusive"
        for lows, highs in claims
    ]


# %% [markdown]
# **1.** Ho-FCN_Tops reports a sensitivity of 0.8824 and a specificity of 0.8986 for 68 patients and
# 69 controls. What accuracy follows? It reports 0.8905.

# %% tags=["exercise"]
answer = ...
exercise_1.check(answer, within=0.0006)

# %% [markdown]
# **2.** A ROC curve through the point of a given sensitivity and specificity has an area of at
# least their product. Which rows of Table 3 report less?

# %% tags=["exercise"]
answer = [...]  # the methods' names
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Write the rule for a claim of many wins, from each lead's lower and upper bound.
# Give its verdicts on the two claims below.


# %% tags=["exercise"]
def verdict(lows, highs):
    return ...


claims = [([0.01, -0.02], [0.2, 0.1]), ([0.05, -0.2], [0.3, -0.01])]
answer = [verdict(lows, highs) for lows, highs in claims]
exercise_3.check(answer)
