# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Baselines
#
# **Is HF-BrainGNN better than ten other classifiers on the same folds?**
#
# You will regenerate the paper's Table 3, and see why the usual test for "better" is too generous.
# *Assumes:* {doc}`11_training`. *Time:* 20 minutes.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

from fcnlab import plotting
from fcnlab.evaluation import fold_t_tests, format_interval, roc_curves
from fcnlab.notebook import (
    glue,
    reported,
    show,
    show_beside_reference,
    show_scores,
    show_table,
    start,
)
from fcnlab.studies import GRAPH_METHODS

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## The field
#
# | Name | What sets it apart |
# | --- | --- |
# | `ridge`, `svm`, `random-forest` | A linear model, an SVM with a curved (Gaussian) boundary and 100 trees on the vector of edges. |
# | `dnn` | Two dense layers on the same vector. |
# | `gcn` {cite:p}`kipf2017` | Averages over neighbours, with one kernel for all regions. |
# | `gat` {cite:p}`velickovic2018` | Learns how much to attend to each neighbour. |
# | `braingnn` {cite:p}`li2021` | Learns a kernel per region, and pools with three extra losses. HF-BrainGNN's nearest relative. |
# | `mvs-gcn` {cite:p}`wen2022` | Thresholds the correlations three times and merges regions into a few supernodes. |
# | `population-gcn` {cite:p}`parisot2018` | Its nodes are *people*, joined by similar scans, sex and site. |
# | `hi-gcn` {cite:p}`jiang2020` | A network over each person's regions feeds one over the people. |
#
# The last two put the test people into their graph, without labels, so they are
# {term}`transductive`. They never read a clinical score. BrainGNN and Hi-GCN are our
# reconstructions. The library's tests show that every network learns an easy simulated effect, so a
# score near chance here is not that of a network that cannot learn.
#
# All methods share the folds and, for the networks, the trainer. Under the full profile each tries
# four settings on the validation part of each fold. `ridge`, `svm` and `random-forest` are then
# refitted on the whole training fold, while a network learns from four fifths of it and stops on
# the rest: a small handicap that comes with early stopping.

# %% tags=["remove-input"]
show_table(
    run.cohort_table(), "Table 2: the cohort. Counts, or mean ± standard deviation."
)

# %% [markdown]
# ## Table 3

# %%
result = run.evaluate(GRAPH_METHODS)

# %% tags=["remove-input"]
show_scores(
    result,
    "Table 3: eleven classifiers.",
    ("accuracy", "sensitivity", "specificity", "auc", "f1"),
)

# %% tags=["remove-cell"]
auc = result.metrics.query("metric == 'auc'").set_index("method").estimate
glue(
    hf=format_interval(result.score("hf-braingnn")),
    rank=int(auc.rank(ascending=False, method="min")["hf-braingnn"]),
    leader=auc.idxmax(),
    leading=f"{auc.max():.3f}",
)

# %% [markdown]
# HF-BrainGNN's {term}`AUC` is {glue:text}`hf`, which puts it in place {glue:text}`rank` of 11. The
# highest is that of {glue:text}`leader`, {glue:text}`leading`.

# %% tags=["remove-input"]
table_3 = reported.HF_TABLE_3.to_dict()
show_beside_reference(result, "graphs", table_3["accuracy"], table_3["auc"])

# %% tags=["remove-input"]
curves = roc_curves(result.predictions)
show(
    plotting.roc(curves.assign(method=curves.method.map(result.label))),
    "ROC curves from the test folds. Each traces a method's sensitivity and specificity as the line between patient and control is moved, and the area under it is the AUC. The grey diagonal is chance.",
)

# %% [markdown]
# ## How the networks learn
#
# A validation loss that rises while the training loss falls is a network memorising its training
# people.

# %% tags=["hide-input"]
histories = {
    name: [f["history"] for f in folds]
    for name, folds in result.details.items()
    if "history" in folds[0]
}
figure, axes = plotting.panels(4, 2, height=4.2)
for axis, (name, folds) in zip(axes.flat, histories.items(), strict=True):
    for history in folds[:5]:
        axis.plot(
            history.epoch,
            history.train_loss / history.train_loss[0],
            "--",
            color=plotting.COLOURS[0],
            linewidth=0.8,
        )
        axis.plot(
            history.epoch,
            history.validation_loss / history.validation_loss[0],
            color=plotting.COLOURS[1],
            linewidth=0.8,
        )
    axis.set(title=name)
figure.legend(
    axis.lines[:2], ["training", "validation"], loc="outside upper right", ncols=2
)
figure.supxlabel("Epoch", size="medium")
figure.supylabel("Loss, relative to the first epoch", size="medium")
show(
    figure,
    f"Learning curves of the eight networks in five folds ({profile} profile). The training loss includes each network's own extra terms.",
)

# %% [markdown]
# ## Is the difference real?
#
# The paper supports its lead with a paired t-test over folds. That test assumes independent folds,
# but any two training sets share most of their people. {cite:t}`nadeau2003` correct for this by
# adding the ratio of test to training size to the variance term. With five folds that ratio is 1/4.
# Let two methods differ in accuracy by $d$ in each of $J$ folds, with mean $\bar d$ and variance
# $s_d^2$:
#
# $$t_{\text{plain}} = \frac{\bar d}{\sqrt{s_d^2 / J}}, \qquad
# t_{\text{corrected}} = \frac{\bar d}{\sqrt{(1/J + n_{\text{test}}/n_{\text{train}})\, s_d^2}}.$$

# %%
correct = result.predictions.assign(
    correct=lambda rows: rows.label == rows.predicted
)
accuracy = correct.pivot_table("correct", ["repeat", "fold"], "method")
d = accuracy["hf-braingnn"] - accuracy["hi-gcn"]

tests = fold_t_tests(result.predictions, "hf-braingnn").set_index("other")
if d.var() > 0:
    t = d.mean() / np.sqrt((1 / len(d) + 1 / 4) * d.var())
    assert np.isclose(
        tests.p_corrected["hi-gcn"], 2 * stats.t.sf(abs(t), len(d) - 1)
    )

# %% tags=["remove-input"]
shown = tests.set_axis(
    ["Difference in accuracy", "p, plain", "p, corrected"], axis=1
)
show_table(
    shown.rename(index=result.label).rename_axis(None),
    f"HF-BrainGNN minus each baseline, over {len(d)} folds. No correction is made for there being ten tests.",
)

# %% tags=["remove-cell"]
glue(
    plain=int((tests.p_plain < 0.05).sum()),
    corrected=int((tests.p_corrected < 0.05).sum()),
)

# %% [markdown]
# At $p < 0.05$, in either direction, the plain test passes {glue:text}`plain` of the ten
# differences and the corrected test {glue:text}`corrected`.
#
# ```{admonition} Departure from the paper
# The paper gives no sizes for its baselines, so they are ours; {doc}`../departures` lists them. It
# counts Hi-GCN as a model of single people, whereas we follow Hi-GCN's own code, which has a
# population graph. Flat models see each edge once (4,005 features on AAL90, not 8,100). Our
# intervals resample people; a standard deviation over repeats of the same people is much narrower
# and answers another question.
# ```
#
# ## Take-aways
#
# - Put a linear model in every comparison.
# - Repeating a cross-validation does not add people.
#
# ## Exercises
#
# **1.** Two methods differ by 0.02 with a standard deviation of 0.06 over folds. What do the two
# tests say as 5-fold cross-validation is repeated more and more?

# %% tags=["solution"]
folds = 5 * np.array([1, 5, 20, 100])
p_values = {
    name: 2 * stats.t.sf(0.02 / (0.06 * np.sqrt(1 / folds + ratio)), folds - 1)
    for name, ratio in {"plain": 0, "corrected": 1 / 4}.items()
}
print(pd.DataFrame(p_values, pd.Index(folds, name="folds")).round(4))
print("The plain p falls to zero with no new people; the corrected one levels off.")

# %% [markdown]
# **2.** How much does one method's accuracy vary from fold to fold?

# %% tags=["solution"]
figure, axis = plotting.panels(height=3.4)
sns.boxplot(
    accuracy.rename(columns=result.label),
    orient="h",
    color=plotting.COLOURS[0],
    fill=False,
    ax=axis,
)
axis.set(xlabel="Accuracy in one test fold", ylabel=None)
show(figure, "The spread of accuracy over test folds.")
