# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Biomarkers
#
# **When the network points at a region, should we believe it?**
#
# You will regenerate the paper's Table 4 and Figs. 5 and 6 from test folds only, then test the
# procedure where the answer is known. *Assumes:* [DF-Pool](10_df_pool.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}

import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

from fcnlab import biomarkers, plotting
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import shuffle_labels
from fcnlab.networks import Correlation, to_edges
from fcnlab.notebook import (
    Exercise,
    Run,
    download,
    glue,
    reference,
    reported,
    show,
    show_claims,
    show_table,
    start,
)
from fcnlab.notebook.claims import claims_table, region_claims

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The top ten regions
#
# A *biomarker* is a measurement that tracks a disease. The paper offers its network's favourite
# regions as such. It takes the quarter of the regions that pooling keeps, and ranks them by their
# mean focus score in test patients. Three quantities could be called a region's importance, and
# they need not agree: that *mean focus*; the group difference $D$; and how often the region is
# *selected*, surviving both poolings. A region can have the highest focus in patients and controls
# alike.

# %%
result = run.evaluate(["hf-braingnn"])
regions = biomarkers.region_table(result, "hf-braingnn", run.cerebrum)
top = biomarkers.core_regions(regions)

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-table-4"]
names = {
    "region": "Region",
    "network": "Network",
    "mean_focus": "Mean focus",
    "difference": "D",
    "selected": "Selected",
}
show_table(
    top.rename(columns=names).set_axis(range(1, len(top) + 1)),
    f"Table 4: of the quarter of regions selected most often, the ten of highest mean focus in test patients ({profile} profile).",
)
download(regions, "hf_braingnn_regions.csv")

# %% jupyter={"source_hidden": true} tags=["remove-input", "hf-fig-5"]
show(
    plotting.brain_regions(top.mean_focus, run.cerebrum),
    "Fig. 5a: those ten regions on the brain, coloured by mean focus.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
scaled = {
    title: regions[column].sort_index() / (regions[column].max() or 1)
    for column, title in list(names.items())[2:]
}
show(
    plotting.brain_values(scaled, run.cerebrum, "Share of its highest value", 1),
    "The three quantities for every region. If they meant the same thing, the three brains would look alike.",
)

# %% jupyter={"source_hidden": true}
figure, axes = plotting.panels(3, sharey=True)
for axis, column in zip(
    axes, ["mean_focus", "difference", "selected"], strict=True
):
    axis.barh(top.region, top[column])
    axis.axvline(regions[column].mean(), color="0.2", linestyle="--", linewidth=1)
    axis.set(xlabel=names[column], ylim=(len(top) - 0.4, -0.6))
    axis.locator_params(axis="x", nbins=3)
show(
    figure,
    "Fig. 5b: the three quantities for the ten regions. Dashed lines are the means over all regions.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The number of these ten that are in the paper's list is {in_paper}. Over all
    regions, mean focus and $D$ have a
    [rank correlation](../book/glossary.md#rank-correlation) of {agreement}. Keep in
    mind that the model being explained has an AUC of {auc}: a model at chance has a
    top ten too.
    """,
    auc=result.score("hf-braingnn").estimate,
    in_paper=int(top.region.isin(reported.HF_REGIONS).sum())
    if regions.region.isin(reported.HF_REGIONS).any()
    else "unknown on this atlas",
    agreement=regions.mean_focus.corr(regions.difference, method="spearman"),
)

# %% [markdown]
# ## Do the folds agree

# %%
chosen = biomarkers.top_regions_by_fold(result, "hf-braingnn")[:, :5]  # one repeat
shared, by_chance = biomarkers.fold_overlap(chosen)

# %% jupyter={"source_hidden": true} tags=["hf-fig-6"]
picked = pd.DataFrame(chosen, run.cerebrum.names, range(1, 6))[chosen.any(axis=1)]
figure, axis = plotting.panels(height=0.8 + 0.19 * len(picked))
sns.heatmap(
    picked.astype(int),
    cmap=["0.95", plotting.COLOURS[0]],
    vmin=0,
    vmax=1,
    cbar=False,
    linewidths=1,
    yticklabels=True,
    ax=axis,
)
axis.set(xlabel="Fold")
axis.tick_params(axis="y", rotation=0)
show(figure, "Fig. 6: each fold's top five regions by the same rule, in blue.")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Two folds' lists of five have on average {shared} regions in common, where
    random lists would have {by_chance}. Agreement is necessary but not enough. The
    folds share most of their training people and their first weights, and would
    also agree on regions that simply stand out in every brain. So change the seed,
    and nothing else.
    """,
    shared=f"{shared.mean():.1f}",
    by_chance=by_chance,
)

# %%
reseeded = run.variant().set_params(classifier__seed=seed + 1)
both = run.evaluate({"this": run.variant(), "next": reseeded}, cv="1x5")
tens = [
    biomarkers.core_regions(biomarkers.region_table(both, name, run.cerebrum))
    for name in both.details
]

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    The two seeds agree on {across_seeds} of their top ten regions.
    """,
    across_seeds=int(tens[0].region.isin(tens[1].region).sum()),
)

# %% [markdown]
# The fair comparison is with networks that were trained on shuffled labels, and so know nothing of
# the disease. That retrains the model many times, which only the full
# [profile](../book/glossary.md#profile) does.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_claims(claims_table(region_claims(run)))

# %% [markdown]
# ## Are the biomarkers real?
#
# In the simulator, ten regions touch a planted connection. How many of a method's top ten are among
# them? We compare the model with a t-test on edges, and with the same model trained on shuffled
# labels, which knows nothing about the groups.

# %%
simulated = Run(simulate_cohort(), profile, device, seed)
people, shuffled = simulated.cohort, shuffle_labels(simulated.cohort, seed)

rankings = {}
for name, labels, who in [
    ("hf-braingnn", "true labels", people),
    ("hf-braingnn-repaired", "true labels", people),
    ("hf-braingnn", "shuffled labels", shuffled),
]:
    fitted = simulated.evaluate([name], "1x5", who)
    table = biomarkers.region_table(fitted, name, simulated.cerebrum)
    rankings[f"{name}, {labels}: paper's rule"] = biomarkers.core_regions(
        table
    ).index
    rankings[f"{name}, {labels}: D"] = table.nlargest(10, "difference").index

edges = to_edges(Correlation(people.atlas.cerebral).transform(people.series))
best = biomarkers.edge_table(edges, people.labels, simulated.cerebrum)
rankings["t-test on edges"] = pd.unique(
    best[["first", "second"]].to_numpy().ravel()
)
found = pd.Series(rankings).map(
    lambda top: np.isin(top[:10], people.truth.regions).sum()
)

# %% jupyter={"source_hidden": true}
figure, axis = plotting.panels(height=2.8)
axis.bar_label(axis.barh(found.index, found), padding=3)
axis.axvline(10 * 10 / 90, color="0.2", linestyle="--", linewidth=1)
axis.set(
    xlabel="Planted regions among the top ten",
    xlim=(0, 10.6),
    ylim=(len(found) - 0.4, -0.6),
)
show(
    figure,
    f"Recovery of the planted regions in the simulated cohort, whichever cohort the rest of this page uses ({profile} profile). The dashed line is chance.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    By the paper's rule, the published model finds {by_focus} of the ten, and by $D$
    it finds {by_d}. Trained on shuffled labels, it finds {shuffled} and
    {shuffled_d}: so many can arise with no knowledge of the groups, from chance or
    from those regions' place in the network. A plain
    [t-test](../book/glossary.md#t-test) on the edges finds {by_t}.
    """,
    by_focus=found.iloc[0],
    by_d=found.iloc[1],
    shuffled=found.iloc[4],
    shuffled_d=found.iloc[5],
    by_t=found.iloc[6],
)


# %% jupyter={"source_hidden": true} tags=["remove-input"]
row = (
    reference("claims.csv")
    .set_index("claim")
    .loc["Its top regions recur across folds"]
)
glue(
    """
    ## What the reference run showed

    On ABIDE, the number of top-five regions that two folds share is no higher than
    for networks that were trained on shuffled labels: {shared}, against {shuffled}.
    What agreement there is comes from the same first weights and the same anatomy,
    which are there whatever the labels mean.

    This model was at chance there, so its favourite regions say nothing about
    autism. In general, ask first whether a model predicts, then whether its list
    differs from that of a model of shuffled labels, and only then what the regions
    do.
    """,
    shared=row.observed,
    shuffled=row.by_chance,
)


# %% [markdown]
# ## Take-aways
#
# - High focus is not a group difference.
# - Run the explanation on shuffled labels before you interpret it.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """About one list in twelve shares three regions with the paper's by luck
    alone, and real lists are not even random."""
    return stats.hypergeom.sf(2, 90, 10, 10)


@Exercise
def exercise_2():
    """It is the number in the text above. Alone it proves nothing: compare it with
    the same number on shuffled labels."""
    pairs = chosen.T.astype(int) @ chosen
    return pairs[np.triu_indices(len(pairs), 1)].mean()


# %% [markdown]
# **1.** Ten regions are drawn at random from 90. What is the chance that at least three are among
# the paper's ten?

# %% tags=["exercise"]
answer = ...  # stats.hypergeom, or simulate it
exercise_1.check(answer, within=0.01)


# %% [markdown]
# **2. Build.** Write the overlap between folds. `chosen` has a row for each region and a column for
# each fold. Count the regions that each pair of different folds shares, and take the mean.


# %% tags=["exercise"]
def mean_overlap(chosen):
    return ...


answer = mean_overlap(chosen)
exercise_2.check(answer)
