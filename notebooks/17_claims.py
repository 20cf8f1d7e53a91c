# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The claims, one by one
#
# **After all that, which of the papers' claims hold here?**
#
# You will see each empirical claim beside this run's measurement and a verdict that the code
# derives from it. *Assumes:* {doc}`08_sensitivity` and {doc}`14_biomarkers`. *Time:* 15 minutes.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy import stats

from fcnlab import biomarkers
from fcnlab.evaluation import (
    embedding_sweep,
    format_interval,
    mean_interval,
    paired_differences,
    shuffled_best_cells,
    sweep,
)
from fcnlab.notebook import glue, reported, show_table, start
from fcnlab.studies import GRAPH_METHODS, NETWORK_METHODS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The rule
#
# Each claim becomes a quantity that should exceed a bar, usually a difference that should exceed
# zero. It is *supported here* if its whole 95% interval does, and *not supported here* otherwise:
# contradicted if the interval lies wholly below the bar, and inconclusive if it straddles it. A
# claim of many wins at once is judged by the least sure of them, and is rarely better than
# inconclusive in a small cohort. A claim about MCI itself is *not testable* unless the patients'
# group is named as MCI.
#
# Most intervals cover the choice of people and not the luck of training; those for top tens and
# shuffles cover chance alone. So both kinds of clear verdict are somewhat too confident. No verdict
# on simulated people or on autism confirms or refutes a result on ADNI. The quick {term}`profile`
# tries two values of each lambda and trains briefly, so its verdicts can differ from those of the
# papers' full protocols.


# %%
def claim(text, quantity, measured, bar=0.0, testable=True):
    if measured is None or not testable:
        verdict = "not testable on this cohort"
    elif measured.low > bar:
        verdict = "supported here"
    else:
        why = "contradicted" if measured.high < bar else "inconclusive"
        verdict = f"not supported here ({why})"
    shown = "–" if measured is None else format_interval(measured)
    return text, quantity, shown, verdict


patients = run.cohort.participants.group[run.cohort.labels == 1]
is_mci = patients.str.contains("mci", case=False).all()


# %% tags=["hide-input"]
def lead(result, method, others, metric="accuracy"):
    """The paired difference from whichever of the others the method leads least surely."""
    table = paired_differences(result.predictions, metric)
    table = table[(table.method == method) & table.other.isin(others)]
    return table.loc[table.low.idxmin()]


def least(intervals):
    return min(intervals, key=lambda interval: interval.low)


def spread(values):
    """The mean and the middle 95% of many draws."""
    return span(values.mean(), *np.quantile(values, [0.025, 0.975]))


def share(hits):
    """The share of a few trials, with its exact binomial interval."""
    return span(
        hits.mean(), *stats.binomtest(hits.sum(), len(hits)).proportion_ci()
    )


def span(estimate, low, high):
    return pd.Series({"estimate": estimate, "low": low, "high": high})


def show_claims(claims, caption):
    table = pd.DataFrame(
        claims, columns=["Claim", "Quantity", "This run", "Verdict"]
    )
    show_table(
        table,
        f"{caption} Cohort {run.cohort.name}, {profile} profile.",
        index=False,
    )
    kinds = "^supported", "contradicted", "inconclusive"
    counts = [table.Verdict.str.contains(kind).sum() for kind in kinds]
    return "{} supported, {} contradicted and {} inconclusive".format(*counts)


# %% [markdown]
# ## Ho-FCN_Tops

# %% tags=["hide-input"]
networks = run.evaluate(NETWORK_METHODS, cv="loo")
settings = run.method("ho-fcn-tops").features
cells = sweep(run.loo_cohort, settings)
by_size = embedding_sweep(run.loo_cohort, run.embedding_grid()).pivot_table(
    "correct", "person", "m"
)
by_first, by_second = (
    cells.pivot_table("correct", "person", lam) for lam in ("first", "second")
)
paper_size = min(by_size, key=lambda m: abs(m / len(run.cohort.atlas) - 80 / 116))
edges, by_chance = biomarkers.discriminative_edges(run.cohort, seed, device)
excess = (edges.p < 0.0005).sum() - by_chance
in_memory_system = (edges.region_1 + edges.region_2).str.contains(
    "Hippocamp|Temporal"
)
is_aal = "Hippocampus_L" in run.cohort.atlas.names
tops_accuracy, all_metrics = (
    networks.score("ho-fcn-tops", "accuracy"),
    set(networks.metrics.metric) - {"auc"},
)


# %% tags=["hide-input"]
tops_claims = [
    claim(
        "It identifies MCI with 89% accuracy",
        "Accuracy; the bar is 10 points below the paper's",
        tops_accuracy,
        0.8905 - 0.1,
        is_mci,
    ),
    claim(
        "It beats PC and SR",
        "Least sure lead in accuracy",
        lead(networks, "ho-fcn-tops", ["pc", "sr"]),
    ),
    claim(
        "It beats all five baselines on all seven metrics",
        "Least sure lead",
        least(
            lead(networks, "ho-fcn-tops", NETWORK_METHODS, metric)
            for metric in sorted(all_metrics)
        ),
    ),
    claim(
        "The embedding beats plain second-order SR",
        "Least sure lead of COPE and Tops over SR+SR and GSR+SR",
        least(
            lead(networks, method, ["sr-sr", "gsr-sr"])
            for method in ("ho-fcn-cope", "ho-fcn-tops")
        ),
    ),
    claim(
        "The shared topology helps",
        "Lead in accuracy over COPE",
        lead(networks, "ho-fcn-tops", ["ho-fcn-cope"]),
    ),
    claim(
        "Accuracy peaks at m = 80 of 116",
        "Least sure lead over another size",
        least(
            mean_interval(by_size[paper_size] - by_size[m])
            for m in by_size
            if m != paper_size
        ),
    ),
    claim(
        "A larger λ₁ is better",
        "Accuracy, largest minus smallest",
        mean_interval(by_first.iloc[:, -1] - by_first.iloc[:, 0]),
    ),
    claim(
        "A smaller λ₂ is better",
        "Accuracy, smallest minus largest",
        mean_interval(by_second.iloc[:, 0] - by_second.iloc[:, -1]),
    ),
    claim(
        "Some edges discriminate at p < 0.0005",
        "Count beyond that of shuffled labels",
        spread(excess),
    ),
    claim(
        "The top edges involve the hippocampus and temporal lobe",
        "Share of the top ten; the bar is their share of all edges",
        share(in_memory_system.head(10)) if is_aal else None,
        in_memory_system.mean(),
        is_mci,
    ),
]
tops_count = show_claims(
    tops_claims,
    "The claims of Ho-FCN_Tops, under its transductive leave-one-out protocol.",
)

# %% [markdown]
# Leave-one-out fits are lucky or unlucky together ({doc}`08_sensitivity`), so we add two checks of
# our own. A lead that fails them may be one lucky setting, whatever the rows above say.

# %% tags=["hide-input"]
inductive = run.evaluate(["pc", "sr", "ho-fcn-tops"])
best_cell = cells.groupby(["first", "second"]).correct.mean().max()
lucky = shuffled_best_cells(run.loo_cohort, settings, run.pick(19, 99), seed)
checks = [
    claim(
        "It beats PC and SR with every step inside the fold",
        "Least sure lead in accuracy, under k-fold cross-validation",
        lead(inductive, "ho-fcn-tops", ["pc", "sr"]),
    ),
    claim(
        "Its best setting is better than luck",
        "Accuracy beyond the best setting's on shuffled labels",
        spread(best_cell - lucky),
    ),
]
_ = show_claims(checks, "Our two checks, which are not claims of the paper.")

# %% [markdown]
# ## HF-BrainGNN

# %% tags=["hide-input"]
graphs = run.evaluate(GRAPH_METHODS)
removals = {
    "FAR-Conv beats Standard-Conv": {"region_kernels": False},
    "DF-Pool helps": {"differential": False},
    "Hierarchical integration helps": {"integrate": False},
    "The separation loss helps": {"lam1": 0.0},
    "The consistency loss helps": {"lam2": 0.0},
}
variants = {"whole": {}} | removals
parts = run.evaluate({name: run.variant(**each) for name, each in variants.items()})
flat, gnns = GRAPH_METHODS[:4], GRAPH_METHODS[4:]

regions = biomarkers.region_table(graphs, "hf-braingnn", run.cerebrum)
reseeded = run.variant().set_params(classifier__seed=seed + 1)
seeds = run.evaluate({"this": run.variant(), "next": reseeded}, cv="1x5")
this, other = (
    biomarkers.top_regions_by_fold(seeds, name) for name in seeds.details
)
beyond_chance = (this.T.astype(int) @ other)[~np.eye(5, dtype=bool)] - 25 / len(
    this
)
clinical = biomarkers.clinical_correlations(
    biomarkers.focus_by_person(graphs, "hf-braingnn", run.cohort), run.cohort
)
with_mmse = None
if not clinical.empty and clinical.score.iloc[0] == "mmse":
    r = clinical.loc["everyone"]
    with_mmse = span(-r.estimate, -r.high, -r.low)
named, weakening = biomarkers.reported_edges(run.cohort), None
if len(named):
    d, error = (
        -named.d.max(),
        1.96 * np.sqrt(np.sum(1 / np.bincount(run.cohort.labels))),
    )
    weakening = span(d, d - error, d + error)

# %% tags=["hide-input"]
hf_claims = [
    claim(
        "It identifies early MCI with 87% accuracy",
        "Accuracy; the bar is 10 points below the paper's",
        graphs.score("hf-braingnn", "accuracy"),
        0.8678 - 0.1,
        is_mci,
    ),
    claim(
        "It beats all ten baselines",
        "Least sure lead in accuracy",
        lead(graphs, "hf-braingnn", GRAPH_METHODS),
    ),
    claim(
        "It beats Hi-GCN",
        "Lead in accuracy over our reconstruction, a population model",
        lead(graphs, "hf-braingnn", ["hi-gcn"]),
    ),
    claim(
        "Graph networks beat flat models",
        "Least sure lead in accuracy",
        least(lead(graphs, name, flat) for name in gnns),
    ),
    *(
        claim(text, "Accuracy lost without it", lead(parts, "whole", [text]))
        for text in removals
    ),
    claim(
        "Its top regions recur across folds",
        "Overlap beyond chance between folds with different seeds",
        spread(beyond_chance),
    ),
    claim(
        "They are the hippocampus and default mode hubs",
        "Share of the paper's ten in our ten; supported above chance",
        share(biomarkers.core_regions(regions).region.isin(reported.HF_REGIONS))
        if is_aal
        else None,
        10 / len(regions),
        is_mci,
    ),
    claim(
        "Focus rises as MMSE falls",
        "Minus the correlation, over everyone",
        with_mmse,
        testable=is_mci,
    ),
    claim(
        "Twelve named connections are weaker in patients",
        "The smallest weakening, as Cohen's d",
        weakening,
        testable=is_mci,
    ),
]
hf_count = show_claims(hf_claims, "The claims of HF-BrainGNN.")

# %% tags=["remove-cell"]
glue(tops=tops_count, hf=hf_count)

# %% [markdown]
# The MMSE row tests the claim as the paper makes it, over everyone. Any group difference can pass
# that; {doc}`14_biomarkers` has the stricter test within groups.
#
# Of the claims that this cohort can test, Ho-FCN_Tops has {glue:text}`tops`; HF-BrainGNN has
# {glue:text}`hf`.
#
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

# %% tags=["remove-input"]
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

# %% tags=["remove-cell"]
glue(
    own_gap=f"{gap['hf-braingnn']:.1f}",
    large=int((gap.abs() > 3).sum()),
    largest=f"{gap.abs().max():.1f}",
    outside=", ".join(table.index[outside]),
)

# %% [markdown]
# For HF-BrainGNN itself the gap in accuracy is {glue:text}`own_gap` points, which averaging over
# folds of unequal make-up could explain. For {glue:text}`large` of the baselines it exceeds three
# points, and reaches {glue:text}`largest`. For {glue:text}`outside`, the accuracy lies outside the
# range between sensitivity and specificity, which no ratio of patients to controls allows in one
# set of predictions. We cannot tell why. Most of the gaps favour the baselines, not the paper's
# method. What follows is only that the table's columns cannot all describe the same predictions on
# these 218 people.
#
# ## Take-aways
#
# - "Not supported here" is a statement about this cohort and this reading of the paper.
# - Save predictions and derive every metric from them. Then a table cannot disagree with itself.
#
# ## Exercises
#
# **1.** Ho-FCN_Tops reports accuracy 0.8905, sensitivity 0.8824 and specificity 0.8986 for 68
# patients and 69 controls. Are they consistent?

# %% tags=["solution"]
hits = 0.8824 * 68, 0.8986 * 69
print(
    f"{hits[0]:.1f} patients and {hits[1]:.1f} controls correct, an accuracy of {sum(hits) / 137:.4f}. Yes."
)

# %% [markdown]
# **2.** A ROC curve through the point of a given sensitivity and specificity has an area of at
# least their product. Check Table 3.

# %% tags=["solution"]
floor = (table.sensitivity * table.specificity).round(3)
print(table.assign(floor=floor).query("auc < floor")[["auc", "floor"]])
print("A row listed reports less area than its own two rates allow.")
