# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sensitivity and discriminative edges
#
# **How much do the settings matter, and which edges carry the difference?**
#
# You will regenerate the paper's Figs. 4, 5 and 8, each beside the control that it needs.
# *Assumes:* {doc}`07_classification`. *Time:* 20 minutes.

# %% tags=["hide-input"]
import numpy as np
import seaborn as sns

from fcnlab import plotting
from fcnlab.biomarkers import discriminative_edges, selection_frequency
from fcnlab.evaluation import (
    embedding_sweep,
    format_interval,
    shuffled_best_cells,
    sweep,
)
from fcnlab.notebook import (
    download,
    glue,
    note,
    show,
    show_beside_reference,
    show_html,
    show_scores,
    show_table,
    start,
)

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The embedding size
#
# For each $m$, run plain leave-one-out at each pair of lambdas and average the results (the quick
# profile uses the paper's best pair alone). The paper tries 40 to 110 of 116 dimensions; on another
# atlas we take the same shares.

# %%
sizes = embedding_sweep(run.loo_cohort, run.embedding_grid())

by_class = sizes.pivot_table("correct", "m", "label")
curves = by_class.set_axis(["Specificity", "Sensitivity"], axis=1)
curves.insert(0, "Accuracy", sizes.groupby("m").correct.mean())

# %% tags=["hide-input"]
mark = f"{len(run.loo_cohort)} people; {profile} profile, transductive"
figure, axis = plotting.panels()
sns.lineplot(curves, markers=True, ax=axis)
axis.set(xlabel="Embedding size m", ylabel="Leave-one-out score")
show(
    figure,
    f"Fig. 4: accuracy, sensitivity and specificity against the embedding size. Scored on {mark}.",
)

# %% tags=["remove-cell"]
glue(
    best_m=curves.Accuracy.idxmax(),
    lowest=curves.Accuracy.min(),
    highest=curves.Accuracy.max(),
    noise=0.5 / np.sqrt(len(run.loo_cohort)),
)

# %% [markdown]
# Accuracy runs from {glue:text}`lowest` to {glue:text}`highest` and peaks at $m$ =
# {glue:text}`best_m`. For scale, the accuracy of a coin tossed for each of these people has a
# standard deviation of {glue:text}`noise`, and leave-one-out scatters more than that, because its
# fits all select much the same edges and so are lucky or unlucky together. The paper chose $m = 80$
# from such a curve, made with all its test labels; we keep its choice fixed, so that ours sees
# none, unless your cohort shares people with the paper's.
#
# ## The lambdas
#
# Now fix $m$, and score every pair of lambdas, a *cell* of the grid, by plain leave-one-out.

# %%
settings = run.method("ho-fcn-tops").features
cells = sweep(run.loo_cohort, settings)
grid = cells.pivot_table("correct", "first", "second")  # accuracy by λ₁ and λ₂

nested = run.evaluate(["ho-fcn-tops"], cv="loo").score("ho-fcn-tops", "accuracy")

# %% tags=["hide-input"]
figure, (left, right) = plotting.panels(2, height=3.4, width_ratios=[2, 1])
powers = grid.rename(index=np.log2, columns=np.log2).rename(index=int, columns=int)
sns.heatmap(
    powers.iloc[::-1],
    annot=True,
    fmt=".2f",
    cmap="viridis",
    cbar_kws={"label": "Accuracy"},
    ax=left,
)
left.set(xlabel="log₂ λ₂", ylabel="log₂ λ₁")
right.plot(
    ["Mean\ncell", "Best\ncell"],
    [np.nanmean(grid), np.nanmax(grid)],
    "s",
    color="0.4",
)
right.errorbar(
    ["Nested"],
    nested.estimate,
    [[nested.estimate - nested.low], [nested.high - nested.estimate]],
    fmt="o",
)
right.set(ylabel="Accuracy", xlim=(-0.5, 2.5))
show(
    figure,
    f"Fig. 5: leave-one-out accuracy over the lambda grid, beside the nested estimate and its 95% interval. A setting that empties every network is left out. Scored on {mark}.",
)

# %% tags=["remove-cell"]
glue(
    cells=grid.count().sum(),
    best_cell=f"{np.nanmax(grid):.3f}",
    nested=format_interval(nested),
)

# %% [markdown]
# The best of the {glue:text}`cells` cells has an accuracy of {glue:text}`best_cell`. The nested
# estimate, which pays for having to find a good cell, is {glue:text}`nested`. Only the second keeps
# the test person's label out of the choice, and it is noisy: inner and outer loops share nearly all
# their people, so a lucky cell tends to be lucky in both, by more than the interval suggests. The
# paper reports both: 0.9343 for its best cell and 0.8905 in its Table 2.
#
# How good does a best cell look when there is nothing to find? The networks never saw a label, so
# we can keep them, shuffle the diagnoses (within each site, if there are several) and search the
# whole grid again: a {term}`permutation test`.

# %%
lucky = shuffled_best_cells(run.loo_cohort, settings, run.pick(19, 99), seed)
best_cell = np.nanmax(grid)
p_best = (1 + np.sum(lucky >= best_cell - 1e-9)) / (1 + len(lucky))

# %% tags=["remove-input"]
show(
    plotting.against_shuffles(best_cell, lucky, "Accuracy of the best cell"),
    f"The best cell of the grid, beside the best cells of {len(lucky)} shuffles of the labels. Scored on {mark}.",
)

# %% tags=["remove-cell"]
glue(
    lucky_mean=lucky.mean(),
    lucky_most=lucky.max(),
    p_best=p_best,
    p_floor=1 / (1 + len(lucky)),
)

# %% [markdown]
# On shuffled labels the best cell averages {glue:text}`lucky_mean` and reaches
# {glue:text}`lucky_most`. That gives the true best cell $p$ = {glue:text}`p_best`, where this many
# shuffles cannot give less than {glue:text}`p_floor`.
#
# All of these scores let the test person's signals into the shared topology. Under k-fold
# cross-validation the topology, too, comes from the training people alone:

# %%
inductive = run.evaluate(["ho-fcn-tops"])

# %% tags=["remove-input"]
show_scores(
    inductive,
    "Ho-FCN_Tops with every step inside the fold.",
    ("accuracy", "sensitivity", "specificity", "auc"),
)
show_beside_reference(inductive, "beyond")

# %% [markdown]
# Compare these with the leave-one-out scores, above all for the reference run. Three things changed
# at once: the topology no longer sees the test people, each model trains on fewer people, and other
# splits bring other luck. A gap cannot be blamed on the first alone.
#
# ## Discriminative edges
#
# The paper tests every edge of everyone's network, finds 36 with $p < 0.0005$, and draws the best
# ten. How many would pass with no group difference? Edges are sparse and depend on one another, so
# we do not multiply; we shuffle the labels, again within sites, and count.

# %%
edges, by_chance = discriminative_edges(run.cohort, seed, device)
frequency = selection_frequency(inductive, "ho-fcn-tops", len(edges))
edges["selected"] = frequency[edges.index]

passing = int((edges.p < 0.0005).sum())
p_count = (1 + np.sum(by_chance >= passing)) / (1 + len(by_chance))
top = edges[edges.p < 1].head(10)

# %% tags=["remove-input"]
names = {
    "region_1": "Region",
    "region_2": "Other region",
    "t": "t",
    "p": "p",
    "q": "FDR q",
    "selected": "Share of folds selecting it",
}
ranked = top[list(names)].rename(columns=names).set_axis(range(1, len(top) + 1))
show_table(
    ranked,
    "The most discriminative edges at the paper's best lambdas, ranked by p. A negative t is a lower weight in patients. Each fold chooses its own lambdas.",
)
download(edges[list(names)], "ho_fcn_tops_edges.csv")
if top.empty:
    note("Every network is empty at this setting, so there is no edge to rank.")

# %% tags=["remove-input"]
drawn = top.assign(weight=top.t)
show(
    plotting.edge_circle(drawn, run.cohort.atlas),
    "Fig. 8: the ten most discriminative edges on a circle. Thickness grows with t squared; blue is lower in patients, orange higher.",
)

# %% tags=["remove-input"]
show_html(
    plotting.brain_3d(drawn, run.cohort.atlas),
    "The same edges in three dimensions, coloured by t. Drag to turn the brain.",
)

# %% tags=["remove-input"]
show(
    plotting.against_shuffles(passing, by_chance, "Edges with p < 0.0005"),
    f"The number of edges that pass, beside the numbers under {len(by_chance)} shuffles of the labels.",
)

# %% tags=["remove-cell"]
glue(
    passing=passing,
    by_chance=f"{by_chance.mean():.1f}",
    p_count=f"{p_count:.3f}",
    surviving=int((edges.q < 0.05).sum()),
)

# %% [markdown]
# The number of edges that pass is {glue:text}`passing`; shuffled labels give {glue:text}`by_chance`
# on average ($p$ = {glue:text}`p_count`). The number that survive a {term}`false discovery rate` of
# 5% is {glue:text}`surviving`. There is always a top ten, so the circle would look as convincing
# on pure noise. The count and the $q$ column say whether to believe it.
#
# ## Take-aways
#
# - The best cell of a grid describes the grid. The nested estimate describes the method, noisily:
#   check it with k-fold.
# - Give every list of biomarkers the count expected by chance.
#
# ## Exercises
#
# **1.** How many edges would pass by chance if all were independent and normally distributed?
# Compare with the shuffles.

# %% tags=["solution"]
print(
    f"{0.0005 * len(edges):.1f} expected; shuffles give {by_chance.mean():.1f} ± {by_chance.std():.1f}"
)

# %% [markdown]
# **2.** Choose the best cell on half of the people and look up its accuracy on the other half.
# Repeat.

# %% tags=["solution"]
correct = cells.pivot_table("correct", "person", ["first", "second"]).to_numpy(
    float
)
rng, looked_up = np.random.default_rng(seed), []
for _ in range(500):
    choosing, checking = (
        half.mean(axis=0) for half in np.array_split(rng.permutation(correct), 2)
    )
    looked_up.append((choosing.max(), checking[choosing.argmax()]))
print(
    "{:.3f} where it was chosen, {:.3f} on the other half".format(
        *np.mean(looked_up, axis=0)
    )
)
