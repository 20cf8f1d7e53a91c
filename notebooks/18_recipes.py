# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Using the library
#
# **How do I call all this from my own code?**
#
# Five short recipes, run on the cohort named below. {doc}`../api` describes every argument.
# *Assumes:* scikit-learn. *Time:* 10 minutes.

# %% tags=["hide-input"]
import tempfile

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import fcnlab
from fcnlab.classifiers.edge_svm import edge_svm
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation, paired_differences
from fcnlab.gnn import HFBrainGNNClassifier
from fcnlab.networks import Correlation, Edges, SparseRepresentation
from fcnlab.notebook import start

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %% tags=["remove-input"]
run = start(cohort, profile, device, seed)

# %% [markdown]
# ## Fit a named method and score new people
#
# `fcnlab.load_cohort` takes `"simulated"`, `"abide-nyu"`, `"abide"` or a folder. This page has
# already loaded one; a part of it keeps things quick.

# %%
people = run.sample(60)

model = fcnlab.make_method("ridge", atlas=people.atlas, seed=0)
model.fit(people.series[4:], people.labels[4:])
model.decision_function(people.series[:4]).shape  # above zero means patient

# %% [markdown]
# ## Compare your own estimator on shared folds
#
# Any scikit-learn classifier of a list of (time, regions) arrays will do.

# %%
mine = make_pipeline(Correlation(), Edges(), LogisticRegression())
result = fcnlab.evaluate(people, {"ridge": model, "mine": mine}, cv="2x5")
print(result.table(("accuracy", "auc")))
print(paired_differences(result.predictions).round(3))

# %% [markdown]
# ## Tune a network estimator

# %%
pipeline = make_pipeline(SparseRepresentation(device=device), Edges(), edge_svm())
search = GridSearchCV(pipeline, {"sparserepresentation__lam": [2**-1, 2**-3]}, cv=3)
search.fit(people.series, people.labels).best_params_

# %% [markdown]
# ## Train HF-BrainGNN on matrices

# %%
atlas = people.atlas.subset(people.atlas.cerebral)
matrices = Correlation(people.atlas.cerebral).transform(people.series)

network = HFBrainGNNClassifier(atlas=atlas, max_epochs=5, device=device)
network.fit(matrices, people.labels)
network.predict_proba(matrices).shape, network.explain(matrices).focus.shape

# %% [markdown]
# ## Save a run and read it back

# %%
with tempfile.TemporaryDirectory() as folder:
    result.save(folder)
    assert Evaluation.load(folder).metrics.equals(result.metrics)

# %% [markdown]
# ## Take-aways
#
# - Everything is a scikit-learn estimator, so `Pipeline`, `clone` and `GridSearchCV` work as usual.
# - Hand `evaluate` the whole pipeline, from signals on. It then refits every step in every fold.
#
# ## Exercises
#
# **1.** Give `mine` the paper's classifier in place of logistic regression, and compare the two on
# the same folds.

# %% tags=["solution"]
with_svm = make_pipeline(Correlation(), Edges(), edge_svm())
both = run.evaluate({"logistic": mine, "t-test and SVM": with_svm}, "1x5", people)
print(both.table(("accuracy", "auc")))

# %% [markdown]
# **2.** `HFBrainGNNClassifier` takes matrices, and a named method takes signals. What happens if
# you mix them up?

# %% tags=["solution"]
try:
    model.fit(Correlation().transform(people.series), people.labels)
except InputError as error:
    print(error)
