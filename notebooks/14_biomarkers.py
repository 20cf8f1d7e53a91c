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
# You will regenerate the paper's Table 4 and Figs. 5 to 8 from test folds only, then test the
# procedure where the answer is known. *Assumes:* [DF-Pool](10_df_pool.ipynb). *Time:* 25 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats
from sklearn.model_selection import train_test_split

from fcnlab import biomarkers, plotting
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import shuffle_labels
from fcnlab.networks import Correlation, to_edges
from fcnlab.notebook import (
    Exercise,
    Run,
    download,
    glue,
    note,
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
    regions, mean focus and $D$ have a rank correlation of {agreement}. Keep in mind
    that the model being explained has an AUC of {auc}: a model at chance has a top
    ten too.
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
show(figure, "Fig. 6: each fold's top five regions by the same rule, in blue.")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Two folds share {shared} of their five regions on average, where random choices
    would share {by_chance}. Agreement is necessary but not enough. The folds share
    most of their training people and their first weights, and would also agree on
    regions that simply stand out in every brain. So change the seed, and nothing
    else.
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
# ## Focus and the clinical score
#
# The paper finds $r = -0.63$ between a person's focus on the top five regions and their
# [MMSE](../book/glossary.md#MMSE). But patients have lower MMSE to begin with, so anything that
# differs between the groups correlates with it. The test of a link to severity is the correlation
# *within* each group. ABIDE has no MMSE; there we use the Social Responsiveness Scale (SRS). We
# take the five regions of highest focus over everyone, not those of Table 4, so that no label
# enters the choice.

# %%
focus = biomarkers.focus_by_person(result, "hf-braingnn", run.cohort)
correlations = biomarkers.clinical_correlations(focus, run.cohort)

# %% jupyter={"source_hidden": true} tags=["hf-fig-7"]
if correlations.empty:
    note(
        "This cohort has no clinical score (mmse or srs) in both groups, so Fig. 7 cannot be drawn."
    )
else:
    score = correlations.score.iloc[0]
    groups = np.where(run.cohort.labels, "patients", "controls")
    points = pd.DataFrame(
        {"score": run.cohort.participants[score], "focus": focus, "group": groups}
    ).dropna()
    figure, axis = plotting.panels()
    for (group, part), colour, marker in zip(
        points.groupby("group"), plotting.COLOURS, "os", strict=False
    ):
        if run.cohort.private:  # means of at least five people, in place of people
            part = part.sort_values("score").drop(columns="group")
            part = part.groupby(
                np.arange(len(part)) * min(len(part) // 5, 6) // len(part)
            ).mean()
        sns.regplot(
            part,
            x="score",
            y="focus",
            ci=None,
            color=colour,
            marker=marker,
            label=group,
            scatter_kws={"s": 14},
            ax=axis,
        )
    axis.set(xlabel=score.upper(), ylabel="Focus on the top five regions")
    axis.legend()
    dots = "the mean of at least five people" if run.cohort.private else "a person"
    show(
        figure,
        f"Fig. 7: test-fold focus against {score.upper()}, with a line fitted in each group. Each dot is {dots}.",
    )
    columns = {
        "people": "People",
        "estimate": "r",
        "low": "95% from",
        "high": "to",
        "p": "p",
    }
    show_table(
        correlations[list(columns)].rename(columns=columns),
        "The correlation over everyone, and within each group.",
    )

# %% [markdown]
# ## Connections
#
# The paper names twelve connections among its ten regions and finds all of them weaker in patients.
# For us they are a hypothesis fixed in advance, so we can test them on everyone, unless your cohort
# shares people with the paper's. [Cohen's d](../book/glossary.md#Cohen's-d) is the difference of
# the group means in standard deviations, and $q$ is the
# [false discovery rate](../book/glossary.md#false-discovery-rate)
# ([Benjamini and Hochberg 1995](../book/bibliography.md#Benjamini-1995)).

# %%
named = biomarkers.reported_edges(run.cohort)


# %% jupyter={"source_hidden": true} tags=["hf-fig-8"]
def show_effects(edges, caption):

    label = (
        edges.region_1
        + " – "
        + edges.region_2
        + edges.q_named.map(", q = {:.2g}".format)
    )
    metric = "Cohen's d, patients − controls"
    table = edges.assign(edge=label, metric=metric, estimate=edges.d)
    show(
        plotting.intervals(table, {metric: 0}, rows="edge"),
        f"{caption} Bars are 95% intervals; q is corrected over the connections shown.",
    )


if named.empty:
    note(
        "This atlas does not have AAL's regions, so the paper's twelve connections cannot be located."
    )
else:
    show_effects(named, "Fig. 8: the paper's named connections in this cohort.")
    download(named.drop(columns=["first", "second"]), "named_connections.csv")
if run.cohort.truth:
    note(
        "These are the very connections that the simulator weakens. Finding them here is no evidence about MCI."
    )

# %% [markdown]
# The paper chose its connections and tested them on the same people, which flatters them. To do the
# same for our own regions fairly, split the cohort. One half trains a model and picks its ten
# regions and the twelve most different connections among them. The other half tests those.

# %%
halves = train_test_split(
    np.arange(len(run.cohort)),
    test_size=0.5,
    stratify=run.cohort.labels,
    random_state=seed,
)
choosing, testing = (run.cohort.subset(half) for half in halves)

model = run.variant().fit(choosing.series, choosing.labels)
of_choosing, of_testing = (
    model.features_.transform(half.series) for half in (choosing, testing)
)
seen = model.classifier_.explain(of_choosing)
scores = {
    "mean_focus": seen.focus[choosing.labels == 1].mean(0),
    "selected": seen.selected.mean(0),
}
core = biomarkers.core_regions(pd.DataFrame(scores)).index

# %% [markdown]
# Only now does the second half come in.

# %%
candidates = biomarkers.edge_table(
    to_edges(of_choosing), choosing.labels, run.cerebrum
)
ours = candidates[
    candidates["first"].isin(core) & candidates["second"].isin(core)
].head(12)
retested = biomarkers.edge_table(
    to_edges(of_testing), testing.labels, run.cerebrum
).loc[ours.index]
retested["q_named"] = stats.false_discovery_control(retested.p)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
show_effects(
    retested,
    "Connections among our own core regions, tested on the half that did not choose them.",
)
download(retested.drop(columns=["first", "second"]), "core_connections.csv")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    Their mean effect is {d_chosen} in the half that chose them, and
    {d_retested}, counted in the same direction, in the other.
    """,
    d_chosen=ours.d.abs().mean(),
    d_retested=(retested.d * np.sign(ours.d)).mean(),
)

# %% [markdown]
# ## Are the biomarkers real?
#
# In the simulator, ten regions touch a planted connection. How many of a method's top ten are among
# them? We compare the model with a t-test on edges, and with the same model trained on shuffled
# labels, which knows nothing about the groups.

# %% jupyter={"source_hidden": true}
simulated = Run(simulate_cohort(), profile, device, seed)
cohorts = {
    "true labels": simulated.cohort,
    "shuffled labels": shuffle_labels(simulated.cohort, seed),
}
rankings = {}
for name, labels in [
    ("hf-braingnn", "true labels"),
    ("hf-braingnn-repaired", "true labels"),
    ("hf-braingnn", "shuffled labels"),
]:
    fitted = simulated.evaluate([name], "1x5", cohorts[labels])
    table = biomarkers.region_table(fitted, name, simulated.cerebrum)
    rankings[f"{name}, {labels}: paper's rule"] = biomarkers.core_regions(
        table
    ).index
    rankings[f"{name}, {labels}: D"] = table.sort_values(
        "difference", ascending=False
    ).index

matrices = Correlation(simulated.cohort.atlas.cerebral).transform(
    simulated.cohort.series
)
edges = biomarkers.edge_table(
    to_edges(matrices), simulated.cohort.labels, simulated.cerebrum
)
rankings["t-test on edges"] = pd.unique(
    edges[["first", "second"]].to_numpy().ravel()
)
found = pd.Series(
    {
        name: np.isin(order[:10], simulated.cohort.truth.regions).sum()
        for name, order in rankings.items()
    }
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
    By the paper's rule, the published model finds {by_focus} of the ten,
    and by $D$ it finds {by_d}. Trained on shuffled labels, the same rule finds
    {shuffled}. The t-test finds {by_t}. Whatever the shuffled model finds is
    owed to chance or to those regions' place in the network.
    """,
    by_focus=found.iloc[0],
    by_d=found.iloc[1],
    shuffled=found.iloc[4],
    by_t=found.iloc[6],
)


# %% [markdown]
# ## Take-aways
#
# - High attention is not a group difference.
# - Choose on some people and test on others.
# - Run the explanation on shuffled labels before you interpret it.
#
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """It knows nothing of severity, yet correlates strongly over everyone. Only
    the correlations within groups give it away."""
    return biomarkers.clinical_correlations(made_up, simulated.cohort).estimate


@Exercise
def exercise_2():
    """With all twelve below 0.05, a correction over those twelve would pass them
    all."""
    t = 0.32 / np.sqrt(1 / 104 + 1 / 114)
    return 2 * stats.t.sf(t, 216)


# %% [markdown]
# **1.** Make up a "biomarker" that is the diagnosis plus noise. What is its correlation with the
# simulated MMSE over everyone, among controls and among patients?

# %% tags=["exercise"]
noise = np.random.default_rng(seed).normal(0, 0.3, len(simulated.cohort))
made_up = pd.Series(simulated.cohort.labels + noise)
answer = ..., ..., ...
exercise_1.check(answer)

# %% [markdown]
# **2.** The paper's smallest effect is $d = 0.32$, with 104 and 114 people. What two-sided p-value
# does that imply? It calls four of the twelve not significant after FDR correction.

# %% tags=["exercise"]
answer = ...
exercise_2.check(answer, within=0.002)
