# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sensitivity and discriminative edges
#
# **How much do the settings matter, and which edges carry the difference?**
#
# You will regenerate the paper's Figs. 4, 5 and 8, each beside the control that it needs.
# *Assumes:* [Classification](07_classification.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import seaborn as sns

from fcnlab import plotting
from fcnlab.biomarkers import discriminative_edges, selection_frequency
from fcnlab.evaluation import (
    embedding_sweep,
    format_interval,
    permutation_p,
    shuffled_best_cells,
    sweep,
)
from fcnlab.notebook import (
    Exercise,
    download,
    glue,
    note,
    reference,
    show,
    show_claims,
    show_html,
    show_table,
    start,
)
from fcnlab.notebook.claims import claims_table, setting_claims

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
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

# %% jupyter={"source_hidden": true} tags=["tops-fig-4"]
mark = f"{len(run.loo_cohort)} people; {profile} profile, transductive"
figure, axis = plotting.panels()
sns.lineplot(curves, markers=True, ax=axis)
axis.set(xlabel="Embedding size m", ylabel="Leave-one-out score")
show(
    figure,
    f"Fig. 4: accuracy, sensitivity and specificity against the embedding size. Scored on {mark}.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Accuracy runs from {lowest} to {highest} and peaks at $m$ = {best_m}. For scale,
    the accuracy of a coin tossed for each of these people has a standard deviation
    of {noise}, and leave-one-out scatters more than that, because its fits all
    select much the same edges and so are lucky or unlucky together. The paper chose
    $m = 80$ from such a curve, made with all its test labels; we keep its choice
    fixed, so that ours sees none, unless your cohort shares people with the
    paper's.
    """,
    best_m=curves.Accuracy.idxmax(),
    lowest=curves.Accuracy.min(),
    highest=curves.Accuracy.max(),
    noise=0.5 / np.sqrt(len(run.loo_cohort)),
)

# %% [markdown]
# ## The lambdas
#
# Now fix $m$, and score every pair of lambdas, a *cell* of the grid, by plain leave-one-out.

# %%
settings = run.method("ho-fcn-tops").features
cells = sweep(run.loo_cohort, settings)
grid = cells.pivot_table("correct", "first", "second")  # accuracy by λ₁ and λ₂

nested = run.evaluate(["ho-fcn-tops"], cv="loo").score("ho-fcn-tops", "accuracy")

# %% jupyter={"source_hidden": true} tags=["tops-fig-5"]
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
right.plot(["Nested"], nested.estimate, "o")
right.set(ylabel="Accuracy", xlim=(-0.5, 2.5))
show(
    figure,
    f"Fig. 5: leave-one-out accuracy over the lambda grid, beside the nested estimate. A setting that empties every network is left out. Scored on {mark}.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The best of the {cells} cells has an accuracy of {best_cell}. The nested
    estimate, which pays for having to find a good cell, is {nested}. The two tie if
    every fold chooses the same cell, but only the second keeps the test person's
    label out of the choice, and it is noisy: inner and outer loops share nearly all
    their people, so a lucky cell tends to be lucky in both, and it has no interval.
    The paper reports both: 0.9343 for its best cell and 0.8905 in its Table 2.
    """,
    cells=grid.count().sum(),
    best_cell=f"{np.nanmax(grid):.3f}",
    nested=format_interval(nested),
)

# %% [markdown]
# How good does a best cell look when there is nothing to find? The networks never saw a label, so
# we can keep them, shuffle the diagnoses (within each site, if there are several) and search the
# whole grid again: a [permutation test](../book/glossary.md#permutation-test).

# %%
lucky = shuffled_best_cells(run.loo_cohort, settings, run.pick(19, 99), seed)
best_cell = np.nanmax(grid)
p_best = permutation_p(best_cell, lucky)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show(
    plotting.against_shuffles(best_cell, lucky, "Accuracy of the best cell"),
    f"The best cell of the grid, beside the best cells of {len(lucky)} shuffles of the labels. Scored on {mark}.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    On shuffled labels the best cell averages {lucky_mean} and reaches {lucky_most}.
    The $p$ of the true best cell is one plus the shuffles that do as well, over one
    plus all shuffles: {p_best}. It cannot be below {p_floor}.
    """,
    lucky_mean=lucky.mean(),
    lucky_most=lucky.max(),
    p_best=float(p_best),
    p_floor=1 / (1 + len(lucky)),
)

# %% [markdown]
# ## Do the settings matter
#
# The paper reads three lessons from its two figures. A curve of leave-one-out scores has no
# interval, so we test each under k-fold cross-validation, on the same networks. One setting is
# varied while the others stay at the paper's best.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_claims(claims_table(setting_claims(run)))

# %% [markdown]
# ## Discriminative edges
#
# The paper tests every edge of everyone's network, finds 36 with $p < 0.0005$, and draws the best
# ten. How many would pass with no group difference? Edges are sparse and depend on one another, so
# we do not multiply; we shuffle the labels, again within sites, and count.

# %%
edges, by_chance = discriminative_edges(run.cohort, seed, device)
k_fold = run.evaluate(["ho-fcn-tops"])
frequency = selection_frequency(k_fold, "ho-fcn-tops", len(edges))
edges["selected"] = frequency[edges.index]

passing = int((edges.p < 0.0005).sum())
p_count = permutation_p(passing, by_chance)
top = edges[edges.p < 1].head(10)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
names = {
    "region_1": "Region",
    "region_2": "Other region",
    "t": "t",
    "q": "FDR q",
    "selected": "Share of folds selecting it",
}
ranked = top[list(names)].rename(columns=names).set_axis(range(1, len(top) + 1))
show_table(
    ranked,
    "The most discriminative edges at the paper's best lambdas, ranked by t, which is negative where patients are lower. q is the share of false findings to expect if you accept a row and all above it. These edges are mostly zeros, so it comes from shuffles and not from the t distribution. Each fold chooses its own lambdas.",
)
download(edges[list(names)], "ho_fcn_tops_edges.csv")
if top.empty:
    note("Every network is empty at this setting, so there is no edge to rank.")

# %% jupyter={"source_hidden": true} tags=["remove-input", "tops-fig-8"]
drawn = top.assign(weight=top.t)
show(
    plotting.edge_circle(drawn, run.cohort.atlas),
    "Fig. 8: the ten most discriminative edges on a circle. Thickness grows with t squared; blue is lower in patients, orange higher.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_html(
    plotting.brain_3d(drawn, run.cohort.atlas),
    "The same edges in three dimensions: blue is lower in patients and red higher. The list gives each numbered region's name and network. Drag to turn the brain; in a downloaded notebook, run the cell first.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show(
    plotting.against_shuffles(passing, by_chance, "Edges with p < 0.0005"),
    f"The number of edges that pass, beside the numbers under {len(by_chance)} shuffles of the labels.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The number of edges that pass is {passing}; shuffled labels give {by_chance} on
    average ($p$ = {p_count}). The number that survive a
    [false discovery rate](../book/glossary.md#false-discovery-rate) of 5% is
    {surviving}. There is always a top ten, so the circle would look as convincing
    on pure noise. The count and the $q$ column say whether to believe it.
    """,
    passing=passing,
    by_chance=f"{by_chance.mean():.1f}",
    p_count=f"{p_count:.3f}",
    surviving=int((edges.q < 0.05).sum()),
)


# %% jupyter={"source_hidden": true} tags=["remove-input"]
luck = reference("luck.json")
claims = reference("claims.csv").set_index("claim")
best = claims.loc["The best cell of its grid beats chance"]
count = claims.loc["More edges reach p < 0.0005 than chance gives"]
glue(
    """
    ## What the reference run showed

    On ABIDE the grid's cells average {mean_cell} and the best reaches {best_cell}.
    That sounds like a large gain, but on shuffled labels the best cell averages
    {lucky}, so the true one has only $p$ = {searched}. Of the paper's three lessons about
    the settings, the one that holds under k-fold cross-validation is that the
    largest λ₁ beats the smallest. And the number of edges that pass is {passing},
    where shuffled labels average {by_chance}.

    So a few bright cells in a grid need a test before they are read as advice, and
    this run's ten edges are only the top of a list.
    [The next chapter](08b_leave_one_out.ipynb) finds where the bright cells come
    from.
    """,
    mean_cell=luck["mean cell"],
    best_cell=luck["best cell"],
    lucky=best.by_chance,
    searched=best.p,
    passing=int(count.observed),
    by_chance=count.by_chance,
)


# %% jupyter={"source_hidden": true} tags=["remove-input"]
whole = reference("cells.csv").pivot_table("accuracy", "first", "second")
whole = whole.rename(index=np.log2, columns=np.log2).rename(
    index=round, columns=round
)
figure, axis = plotting.panels(height=3.4)
sns.heatmap(
    whole.iloc[::-1],
    annot=True,
    fmt=".2f",
    cmap="viridis",
    cbar_kws={"label": "Accuracy"},
    ax=axis,
)
axis.set(xlabel="log₂ λ₂", ylabel="log₂ λ₁")
show(
    figure,
    "The reference run's whole grid on ABIDE, under leave-one-out. Neighbouring cells differ widely, which a real effect of λ would hardly explain.",
)

# %% [markdown]
# ## Take-aways
#
# - The best cell of a grid describes the grid, not the method. Compare it with the best cell on shuffled labels.
# - Give every list of biomarkers the count expected by chance.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """The shuffles above need not agree: an edge that is zero in nearly everyone
    cannot reach a small p, or reaches it on one outlier."""
    return 0.0005 * len(edges)


@Exercise
def exercise_2():
    """Any other cell is no better than what searching this grid yields from
    nothing."""
    return np.sum(grid.to_numpy() > lucky.mean())


@Exercise
def exercise_3():
    """Calling everything up to a q of 0.05 a finding, you expect at most one
    finding in twenty to be false."""
    scaled = some_p * 4 / np.arange(1, 5)
    return np.minimum.accumulate(scaled[::-1])[::-1]


# %% [markdown]
# **1.** How many edges would reach $p < 0.0005$ by chance, if all were independent and normally
# distributed?

# %% tags=["exercise"]
answer = ...  # edges has a row for each
exercise_1.check(answer, within=0.06)

# %% [markdown]
# **2.** How many cells of the grid beat the *average* best cell on shuffled labels?

# %% tags=["exercise"]
answer = ...  # use grid and lucky
exercise_2.check(answer)


# %% [markdown]
# **3. Build.** Write the false discovery rate. Sort $m$ p-values, multiply the $k$-th smallest by
# $m / k$, and replace each by the least of itself and those after it.


# %% tags=["exercise"]
def q_values(sorted_p):
    return ...  # np.minimum.accumulate helps


some_p = np.array([0.001, 0.02, 0.025, 0.5])
answer = q_values(some_p)
exercise_3.check(answer, within=0.001)
