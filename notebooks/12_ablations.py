# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Ablations
#
# **Which parts of HF-BrainGNN earn their place?**
#
# An *ablation* takes one part out of a model and measures what is lost. You will regenerate the
# paper's Fig. 4, take the model's parts away one at a time, and add our repairs one at a time.
# *Assumes:* [Integration, losses and training](11_training.ipynb). *Time:* 15 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import seaborn as sns

from fcnlab import plotting
from fcnlab.evaluation import format_interval
from fcnlab.gnn import edge_gate, regional_affinity
from fcnlab.networks import to_edges
from fcnlab.notebook import (
    Exercise,
    glue,
    show,
    show_beside_reference,
    show_claims,
    show_scores,
    start,
    stored,
)
from fcnlab.notebook.claims import claims_table, part_claims
from fcnlab.notebook.studies import ABLATIONS, SINGLE_REPAIRS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The loss weights, and the convolution
#
# The paper varies $\lambda_2$ at two values of $\lambda_1$, then $\lambda_1$ at $\lambda_2 = 0.1$.
# At each point it compares FAR-Conv with Standard-Conv, which has one kernel for all regions and,
# in our reading, no gate. As in the paper, these are *validation* accuracies, from one 5-fold run.

# %%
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

# %% jupyter={"source_hidden": true} tags=["hf-fig-4"]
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

# %% jupyter={"source_hidden": true} tags=["remove-input"]
means = validation.pivot_table("accuracy", ["λ₁", "λ₂"], "layer")
glue(
    """
    FAR-Conv is ahead at {far_ahead} of {points} points; the paper reports it ahead
    at all of them. A typical point varies by {spread} from fold to fold. Nothing in
    this book is chosen from this figure: each fold's validation people are test
    people in other folds.
    """,
    far_ahead=int((means["FAR-Conv"] > means["Standard-Conv"]).sum()),
    points=len(means),
    spread=validation.groupby(["layer", "λ₁", "λ₂"]).accuracy.std().mean(),
)

# %% [markdown]
# ## The published model less one part
#
# Now on the test folds. All variants get the same folds and seed, and no search. That lets us
# compare two of them person by person: the luck of who was recruited largely cancels in such a
# *paired* difference.

# %%
result = run.evaluate(
    {name: run.variant(**changes) for name, changes in ABLATIONS.items()}
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_claims(claims_table(part_claims(run)))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
differences = result.differences().set_index(["method", "other"])


def change(name, against="as published"):
    return format_interval(differences.loc[name, against], signed=True)


glue(
    """
    The paper also describes its graph in two ways. Section 2.1 makes every edge 1,
    which we follow; section 3.4 weighs each by its correlation, sign included. The
    second reading changes the AUC by {weighted}.
    """,
    weighted=change("signed edge weights"),
)

# %% [markdown]
# ## Why repair it?
#
# [FAR-Conv](09_far_conv.ipynb) and [Integration, losses and training](11_training.ipynb) found four
# places where an equation, as we read it, may not do what the paper intends.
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

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show(
    plotting.matrices(gates, "Gate", limit=1, atlas=run.cerebrum),
    "The edge gate for every pair of regions. As published it runs from {:.4f} to {:.4f}, so it is all one colour.".format(
        *np.quantile(to_edges(gates["As published"]), [0, 1])
    ),
)

# %% [markdown]
# ## One change at a time
#
# Nothing about the repairs is tuned here: all four were fixed before any was scored.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_scores(
    result,
    "The published model less each part, with each repair alone and with all four, and the repaired model less each part.",
    ("accuracy", "auc"),
)

# %% jupyter={"source_hidden": true}
pairs = [
    (name, "repaired" if name.startswith("repaired,") else "as published")
    for name in list(ABLATIONS)[1:]
]
changes = differences.loc[pairs].reset_index().assign(metric="Change in AUC")
show(
    plotting.intervals(changes, {"Change in AUC": 0}),
    f"The effect of each change, with its paired 95% interval ({profile} profile). The last five rows are against the repaired model, and the others against the published one.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
alone = changes.set_index("method").estimate[list(SINGLE_REPAIRS)]
glue(
    """
    The four repairs together change the AUC by {repairs}. A repair can also hurt,
    since the equations are tied to one another. Those that lower the AUC when made
    alone: {lower}.

    Removing every edge from the repaired model, so that no message is passed,
    changes the AUC by {no_edges}. Only if that interval lies below zero has the
    graph been shown to help. Of the {count} intervals, {clear} exclude zero; with
    so many, one may do so by luck. All are for this seed's first weights (exercise
    1).
    """,
    repairs=change("repaired"),
    lower="; ".join(
        f"{name}, by {change(name)} to {result.score(name).estimate:.2f}"
        for name in alone.index[alone < 0]
    )
    or "none",
    no_edges=change("repaired, no edges", "repaired"),
    count=len(changes),
    clear=int(((changes.low > 0) | (changes.high < 0)).sum()),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_beside_reference(result, "ablations")


# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    ## What the reference run showed

    On ABIDE the published model, without its search, has an AUC of {published}. No
    part can be seen to help a model that is at chance, and none is. No single
    repair lifts it clear of chance either; all four together reach {repaired}. That
    is what one expects if several things block learning at once.

    Then take every edge away from the repaired model: {no_edges}. Each node's
    features are already its correlations with all others, so the graph tells it
    nothing new. Our guess at what the repairs buy is that a region's own row
    survives, and is read by a kernel of its own.

    So these scans give no reason to prefer any of the paper's parts, or a graph at
    all. With intervals this wide, they would not have shown a gain of a few points
    either.
    """,
    published=stored("ablations", "as published"),
    repaired=stored("ablations", "repaired"),
    no_edges=stored("ablations", "repaired, no edges"),
)


# %% [markdown]
# ## Take-aways
#
# - An ablation needs an interval, and a paired one.
# - The cheapest control for a graph network is the same network without the graph.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """Set it beside the changes above. An effect no larger than this says little
    about the design."""
    return both.score("next").estimate - both.score("this").estimate


@Exercise
def exercise_2():
    """A smaller change in AUC cannot be told from none."""
    return ((changes.high - changes.low) / 2).median()


@Exercise
def exercise_3():
    """Few true edges survive. A network that does as well on such a graph was not shown to need the true edges."""
    return (ring[np.ix_(order, order)] * ring).sum() / ring.sum()


# %% [markdown]
# **1.** Change nothing but the seed. By how much does the AUC change?

# %% tags=["exercise"]
reseeded = run.variant().set_params(classifier__seed=seed + 1)
both = run.evaluate({"this": run.variant(), "next": reseeded}, cv="1x5")
answer = ...  # next minus this
exercise_1.check(answer)

# %% [markdown]
# **2.** How large a change could this cohort detect? Take the median half-width of the intervals
# above.

# %% tags=["exercise"]
answer = ...  # changes has low and high
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Another control is a graph that is as dense, but wrong. Write `rewire(graph,
# order)`, which renumbers the nodes of an adjacency matrix and leaves the features where they are.
# What share of this ring's edges are still edges afterwards?


# %% tags=["exercise"]
def rewire(graph, order):
    return graph


ring = np.roll(np.eye(12), 1, axis=0) + np.roll(np.eye(12), -1, axis=0)
order = np.random.default_rng(0).permutation(12)
answer = ...
exercise_3.check(answer)
