# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Severity and connections
#
# **Does the network's focus follow the illness, and are the named connections weaker?**
#
# You will regenerate the paper's Figs. 7 and 8, and see two ways in which a finding can be built
# into its own test. *Assumes:* [Biomarkers](14_biomarkers.ipynb). *Time:* 20 minutes.

# %% jupyter={"source_hidden": true}
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats
from sklearn.model_selection import train_test_split

from fcnlab import biomarkers, plotting
from fcnlab.data import simulate_cohort
from fcnlab.data.disclosure import is_few
from fcnlab.networks import to_edges
from fcnlab.notebook import (
    Exercise,
    download,
    glue,
    note,
    reference,
    show,
    show_table,
    start,
)

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% jupyter={"source_hidden": true} tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Focus and the clinical score
#
# The paper finds $r = -0.63$ between a person's focus on the top five regions and their
# [MMSE](../book/glossary.md#MMSE). But patients have lower MMSE to begin with, so anything that
# differs between the groups correlates with it. The test of a link to severity is the correlation
# *within* each group. ABIDE has no MMSE; there we use the Social Responsiveness Scale (SRS). We
# take the five regions of highest focus over everyone, not those of [Table 4](14_biomarkers.ipynb),
# so that no label enters the choice.

# %% jupyter={"source_hidden": true}
rng, ill = np.random.default_rng(0), np.arange(160) % 2
drawn = pd.DataFrame(
    {
        "MMSE": rng.normal(28.5 - 3 * ill, 0.9),
        "Marker": rng.normal(ill, 0.35),
        "group": np.where(ill, "patients", "controls"),
    }
)
figure, axis = plotting.panels(height=2.8)
sns.regplot(
    drawn,
    x="MMSE",
    y="Marker",
    ci=None,
    scatter=False,
    color="0.3",
    line_kws={"linestyle": "--"},
    ax=axis,
)
for group, part in drawn.groupby("group"):
    sns.regplot(
        part,
        x="MMSE",
        y="Marker",
        ci=None,
        label=group,
        scatter_kws={"s": 10},
        ax=axis,
    )
axis.legend()
show(
    figure,
    "An invented marker that knows only the diagnosis. Over everyone it follows the score steeply (dashed), and within each group not at all.",
)

# %%
result = run.evaluate(["hf-braingnn"])
focus = biomarkers.focus_by_person(result, "hf-braingnn", run.cohort)
correlations = biomarkers.clinical_correlations(focus, run.cohort)

# %% jupyter={"source_hidden": true} tags=["hf-fig-7"]
if correlations.empty:
    note(
        "This cohort has no clinical score (mmse or srs) in both groups, so Fig. 7 cannot be drawn."
    )
else:
    score = correlations.score.iloc[0]
    groups = np.where(run.cohort.labels, *run.cohort.group_names.values())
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
    if run.cohort.private:  # it would tell how few lack a score
        del columns["people"]
    show_table(
        correlations[list(columns)].rename(
            columns=columns, index=run.cohort.group_names
        ),
        "The correlation over everyone, and within each group. Over everyone the variance is doubled, because the focus was trained on the diagnosis; p is how often luck would give so large an r.",
    )

# %% [markdown]
# ## The twelve connections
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
def show_effects(edges, caption, earlier=None):
    label = (
        edges.region_1
        + " – "
        + edges.region_2
        + edges.q_named.map(", q = {:.2g}".format)
    )
    metric = f"Cohen's d, {' − '.join(run.cohort.group_names.values())}"
    table = edges.assign(edge=label, metric=metric, estimate=edges.d)
    figure = plotting.intervals(table, {metric: 0}, rows="edge")
    if earlier is not None:
        figure.axes[0].plot(
            earlier, label, "o", color=plotting.COLOURS[3], fillstyle="none"
        )
    show(
        figure,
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

# %% jupyter={"source_hidden": true} tags=["remove-input"]
if not named.empty:
    show(
        plotting.brain_edges(named.assign(weight=named.d), run.cohort.atlas),
        "The same twelve on the brain. Blue lines are weaker in this cohort's patients, and red ones stronger.",
    )

# %% [markdown]
# ## Choose here, test there
#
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
smallest = min(np.bincount(half.labels).min() for half in (choosing, testing))
if is_few(smallest, run.cohort.private):
    note("Half of a group is fewer than five people here, so this is not shown.")
else:
    show_effects(
        retested,
        "Connections among our own core regions, tested on the half that did not choose them. Hollow dots are the half that did.",
        earlier=ours.d,
    )
    download(retested.drop(columns=["first", "second"]), "core_connections.csv")
    glue(
        """
        Their mean effect is {d_chosen} in the half that chose them, and
        {d_retested}, counted in the same direction, in the other.
        """,
        d_chosen=ours.d.abs().mean(),
        d_retested=(retested.d * np.sign(ours.d)).mean(),
    )

# %% jupyter={"source_hidden": true} tags=["remove-input"]
glue(
    """
    ## What the reference run showed

    On ABIDE, focus correlates with the clinical score at {everyone} over everyone,
    at {controls} among controls and at {patients} among patients. All three
    intervals include zero, as one would expect of a network that is at chance. Of
    the paper's twelve connections, {lower} are weaker in patients, about what a
    coin would give, and {passing} pass the correction.

    That is no mark against the paper, whose connections are about memory and not
    about autism. What carries over is the method: a correlation over everyone, or a
    test on the people who chose the edges, would have proved nothing even if it had
    been large.
    """,
    **{key: value or "none" for key, value in reference("clinical.json").items()},
)


# %% [markdown]
# ## Take-aways
#
# - Anything that differs between the groups correlates with a score that differs between them.
# - Choose on some people and test on others.

# %% [markdown]
# ## Exercises


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
# The solutions. Each check below shows its own on request.
@Exercise
def exercise_1():
    """It knows nothing of severity, yet correlates strongly over everyone. Only
    the correlations within groups give it away."""
    return biomarkers.clinical_correlations(made_up, simulated).estimate


@Exercise
def exercise_2():
    """With all twelve below 0.05, a correction over those twelve would pass them
    all."""
    t = 0.32 / np.sqrt(1 / 104 + 1 / 114)
    return 2 * stats.t.sf(t, 216)


@Exercise
def exercise_3():
    """The winners won by luck, and the luck does not come along to new people."""
    winners = np.argsort(studies[0])[-10:]
    return studies[:, winners].mean(axis=1)


# %% [markdown]
# **1.** Make up a "biomarker" that is the diagnosis plus noise. What is its correlation with the
# simulated MMSE over everyone, among controls and among patients?

# %% tags=["exercise"]
simulated = simulate_cohort()
noise = np.random.default_rng(seed).normal(0, 0.3, len(simulated))
made_up = pd.Series(simulated.labels + noise)
answer = ..., ..., ...
exercise_1.check(answer)

# %% [markdown]
# **2.** The paper's smallest effect is $d = 0.32$, with 104 and 114 people. What two-sided p-value
# does that imply? It calls four of the twelve not significant after FDR correction.

# %% tags=["exercise"]
answer = ...
exercise_2.check(answer, within=0.002)

# %% [markdown]
# **3. Build.** Measure the *winner's curse*. The array holds two independent studies of 1,000
# edges, as effect sizes, where every true effect is 0.1. Pick the ten largest in the first. What is
# their mean there, and in the second?

# %% tags=["exercise"]
studies = np.random.default_rng(0).normal(0.1, 0.2, (2, 1000))
answer = ..., ...
exercise_3.check(answer)
