# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Ablations
#
# **Which parts of HF-BrainGNN earn their place?**
#
# An *ablation* takes one part out of a model and measures what is lost. You will regenerate the
# paper's Fig. 4, then add our repairs one at a time and take its parts away one at a time.
# *Assumes:* {doc}`11_training`. *Time:* 15 minutes.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns

from fcnlab import plotting
from fcnlab.evaluation import format_interval, paired_differences
from fcnlab.gnn import edge_gate, regional_affinity
from fcnlab.networks import to_edges
from fcnlab.notebook import glue, show, show_beside_reference, show_scores, start
from fcnlab.studies import ABLATIONS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The loss weights, and the convolution
#
# The paper varies $\lambda_2$ at two values of $\lambda_1$, then $\lambda_1$ at $\lambda_2 = 0.1$.
# At each point it compares FAR-Conv with Standard-Conv, which has one kernel for all regions and,
# in our reading, no gate. As in the paper, these are *validation* accuracies, from one 5-fold run.

# %% tags=["hide-input"]
lam1s = run.pick([0, 0.1, 0.5], [0, 0.01, 0.05, 0.1, 0.2, 0.5])
lam2s = run.pick([0.1, 1.0], [0, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0])
points = sorted(
    {(a, b) for a in (0, 0.1) for b in lam2s} | {(a, 0.1) for a in lam1s}
)

rows = []
for layer, region_kernels in {"FAR-Conv": True, "Standard-Conv": False}.items():
    for lam1, lam2 in points:
        variant = run.variant(
            lam1=float(lam1), lam2=float(lam2), region_kernels=region_kernels
        )
        folds = run.evaluate({layer: variant}, cv="1x5").details[layer]
        rows += [(layer, lam1, lam2, fold["validation_accuracy"]) for fold in folds]
validation = pd.DataFrame(rows, columns=["layer", "λ₁", "λ₂", "accuracy"])

# %% tags=["hide-input"]
figure, axes = plotting.panels(3, sharey=True)
for axis, letter, (fixed, value, varied) in zip(
    axes,
    "abc",
    [("λ₁", 0, "λ₂"), ("λ₁", 0.1, "λ₂"), ("λ₂", 0.1, "λ₁")],
    strict=True,
):
    sns.pointplot(
        validation[validation[fixed] == value],
        x=varied,
        y="accuracy",
        hue="layer",
        errorbar="sd",
        markers=["o", "s"],
        linestyles=["-", "--"],
        dodge=0.15,
        linewidth=1.2,
        legend=letter == "a",
        ax=axis,
    )
    axis.set(title=f"({letter}) {fixed} = {value}", ylabel="Validation accuracy")
    axis.tick_params(axis="x", labelsize=7.5)
axes[0].legend(title=None)
show(
    figure,
    f"Fig. 4: FAR-Conv against Standard-Conv across loss weights ({profile} profile). Bars are one standard deviation over five folds.",
)

# %% tags=["remove-cell"]
means = validation.pivot_table("accuracy", ["λ₁", "λ₂"], "layer")
glue(
    far_ahead=int((means["FAR-Conv"] > means["Standard-Conv"]).sum()),
    points=len(means),
    spread=validation.groupby(["layer", "λ₁", "λ₂"]).accuracy.std().mean(),
)

# %% [markdown]
# FAR-Conv is ahead at {glue:text}`far_ahead` of {glue:text}`points` points; the paper reports it
# ahead at all of them. A typical point varies by {glue:text}`spread` from fold to fold. Nothing in
# this book is chosen from this figure: each fold's validation people are test people in other
# folds.
#
# ## Why repair it?
#
# {doc}`09_far_conv` and {doc}`11_training` found four places where an equation, as we read it, may
# not do what the paper intends.
#
# | Equation | As published | Our repair |
# | --- | --- | --- |
# | 3 | All regions get nearly the same kernel. | Sharper kernels: divide the distances by 0.1. |
# | 4 | Every gate is open. | Standardise the affinities. |
# | 5 | The sum over neighbours drowns the region's own features. | Take their mean. |
# | 19 | The consistency loss outweighs the diagnosis. | Divide it by the number of regions. |
#
# The plainest is the gate, which is meant to weaken edges between unlike regions.

# %%
affinity = regional_affinity(run.cerebrum)
gates = {
    "As published": edge_gate(affinity),
    "Repaired": edge_gate(affinity, standardise=True),
}

# %% tags=["remove-input"]
show(
    plotting.matrices(gates, "Gate", limit=1),
    "The edge gate for every pair of regions. As published it runs from {:.4f} to {:.4f}, so it is all one colour.".format(
        *np.quantile(to_edges(gates["As published"]), [0, 1])
    ),
)

# %% [markdown]
# ## One change at a time
#
# All variants get the same folds and seed, and no search. That lets us compare two of them person
# by person: the luck of who was recruited largely cancels in such a *paired* difference. Nothing
# about the repairs is tuned here.

# %%
result = run.evaluate(
    {name: run.variant(**changes) for name, changes in ABLATIONS.items()}
)

# %% tags=["remove-input"]
show_scores(
    result,
    "Each repair alone, all four together, and the repaired model less one part.",
    ("accuracy", "auc"),
)

# %% tags=["hide-input"]
differences = paired_differences(result.predictions).set_index(["method", "other"])
pairs = [
    (name, "repaired" if name.startswith("repaired,") else "as published")
    for name in list(ABLATIONS)[1:]
]
changes = differences.loc[pairs].reset_index().assign(metric="Change in AUC")
show(
    plotting.intervals(changes, {"Change in AUC": 0}),
    f"The effect of each change, with its paired 95% interval ({profile} profile). The first five rows are "
    "against the published model, and the last five against the repaired one.",
)

# %% tags=["remove-cell"]
glue(
    repairs=format_interval(
        differences.loc["repaired", "as published"], signed=True
    ),
    no_edges=format_interval(
        differences.loc["repaired, no edges", "repaired"], signed=True
    ),
    clear=int(((changes.low > 0) | (changes.high < 0)).sum()),
)

# %% [markdown]
# The four repairs together change the AUC by {glue:text}`repairs`. Removing every edge, so that no
# message is passed, changes it by {glue:text}`no_edges`; if that interval rules out a real loss,
# the network does not need its graph. Of the ten intervals, {glue:text}`clear` exclude zero. They
# reflect the choice of people but not that of the seed (exercise 1), and with ten of them, one may
# exclude zero by luck.

# %% tags=["remove-input"]
show_beside_reference(result, "ablations")

# %% [markdown]
# ## Take-aways
#
# - An ablation needs an interval, and a paired one.
# - The cheapest control for a graph network is the same network without the graph.
#
# ## Exercises
#
# **1.** Change nothing but the seed. How far does the AUC move?

# %% tags=["solution"]
reseeded = run.variant().set_params(classifier__seed=seed + 1)
both = run.evaluate({"this seed": run.variant(), "next seed": reseeded}, cv="1x5")
print(both.table(("auc",)))

# %% [markdown]
# **2.** How large a change could this cohort detect? Take the typical half-width of the intervals
# above.

# %% tags=["solution"]
print(
    f"Changes in AUC below about {((changes.high - changes.low) / 2).median():.2f} cannot be told from none."
)
